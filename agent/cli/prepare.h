/* `clrprobe prepare DIR`: what an app needs in order to load the profiler as it starts. */
#pragma once

#include "agent/cli/invocation.h"

MUST_USE bool prepare_run(const struct invocation *invocation, struct error *err);
