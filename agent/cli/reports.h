/* Prints the reports that a command's agents have given: as one sum where the kind has one, and
 * otherwise one after another. */
#pragma once

#include "agent/cli/agents.h"

/* Each answer's body is a report in JSON, or empty. */
MUST_USE bool reports_print(const struct question *question, enum output_format format,
                            struct error *err);
