/* The counters that every capture has. Most are System.Runtime's EventCounters, which the runtime
 * sends together from a thread of its own. The shares of the container's limits need its vitals. */
#pragma once

#include "agent/kinds/counters/series.h"
#include "agent/sources/eventpipe/nettrace.h"
#include "profiler/shared/wire/features.h"

#define RUNTIME_PROVIDER "System.Runtime"

/* Zeroed but for `series`, it is ready. */
struct runtime_counters {
    struct series *series;

    /* Private. */
    uint32_t seen; /* a bit for each counter of this round */
    double cpu_percent, rss_bytes;
    bool has_had_round;
    int64_t begun_ns;
    struct vitals vitals; /* the last that could be read, */
    int64_t vitals_ns;    /* and when; or 0 */
};

/* NULL, with near matches in err, if there is no such counter. */
const char *runtime_counters_unit(const char *name, struct error *err);

void runtime_counters_write_provider(struct writer *request, int64_t interval_s);
/* Defines them, before any other counter. */
void runtime_counters_begin(struct runtime_counters *self);

/* If the event completes a round of counters, returns the seconds that it covers, and else 0.
 * `processors` is how many the app may run on. */
double runtime_counters_take(struct runtime_counters *self, const struct nettrace_event *event,
                             uint32_t processors);
