/* A CPU profile's report, as text. */
#pragma once

#include "agent/recording/kind.h"
#include "agent/stacks/weight.h"

extern const struct weight cpu_weights[];

report_writer cpu_report_write_text;
