/* Finds what a profiler that is loaded at start-up gets no client data for. */
#pragma once

#include "profiler/shared/base/macros.h"
#include "profiler/shared/wire/attach.h"

#include <stdbool.h>

/* False if no agent could ever find this process, so that the profiler should decline. */
MUST_USE bool startup_learn_settings(struct attach_data *data);
