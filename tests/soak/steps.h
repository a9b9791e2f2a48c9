/* What the soak does to the shop: random captures, and the other requests that users make
 * meanwhile. A seed fixes the choices, but not how they fall among the shop's threads. */
#pragma once

#include "tests/support/e2e.h"

struct steps_options {
    unsigned seed;
    const char *only; /* a pattern for the names of the requests in steps.c */
    bool has_elt, has_history;
};

struct steps_totals {
    long captures, methods_armed, kills;
    long traces, requests; /* captures of these kinds, which probe the framework too */
};

void steps_begin(struct shop *shop, const struct steps_options *options);
/* They are in force until steps_end_captures, if `only` matches "rules". */
void steps_add_rules(void);
/* Takes one random step, then pauses for a moment. */
void steps_take(bool may_kill_agent);
/* With SIGKILL, and starts another on the same results. */
void steps_kill_agent(void);
/* Leaves the profiler attached, with nothing turned on but history. */
void steps_end_captures(void);
/* From now on, only kinds that probe no method are started. False if none of those is chosen. */
bool steps_stop_probing(void);

struct sidecar *steps_sidecar(void);
struct steps_totals steps_totals(void);
/* How often each request was made and refused. Fails if one was never accepted. */
void steps_report(void);
