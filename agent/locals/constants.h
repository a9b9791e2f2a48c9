/* A `const` in a method has no storage. Its value is in the PDB. */
#pragma once

#include "agent/locals/body.h"
#include "profiler/shared/secrets/secret_names.h"

/* Appends it as the profiler would have sent a local of this name. False if it cannot be read. */
bool constants_encode(struct writer *out, const struct body *body, const char *name,
                      struct reader signature, const struct secret_names *rules);
