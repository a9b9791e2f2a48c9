/* Figures that a profiler gives at any time, with no capture. A process that is paused or busy
 * holds these up for a moment only, and then they are false. Any thread may call. */
#pragma once

#include "agent/targets/target.h"
#include "profiler/shared/wire/features.h"

#include <jansson.h>

MUST_USE bool readings_vitals(struct target *target, struct vitals *vitals);
/* The same with no profiler, where /proc shows us the process and its files. */
MUST_USE bool readings_vitals_in_sight(const struct dotnet_process *process, struct vitals *vitals);
/* Without the figures that are unknown, and the limits that are not set. */
json_t *readings_vitals_json(const struct vitals *vitals);

struct totals {
    bool has_gc;
    struct gc_totals gc;
    struct writer exceptions; /* as in MESSAGE_READ_TOTALS */
};

/* The caller frees `exceptions` either way. */
MUST_USE bool readings_totals(struct target *target, struct totals *totals);
