/* `clrprobe doctor`. */
#pragma once

#include "agent/cli/invocation.h"

/* Prints what stands in the way of finding and attaching to processes, and fails if anything does.
 * It leaves no profiler loaded, and may run beside an agent. */
MUST_USE bool doctor_run(const struct invocation *invocation, struct error *err);
