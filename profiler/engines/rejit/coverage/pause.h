/* The search thread's short stops of the app, and its budget. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdbool.h>
#include <stdint.h>

struct budget {
    int64_t deadline_ns;
    int64_t grace_ns;       /* how long to wait for calls in old code to return */
    _Atomic bool cancelled; /* any thread may set it */
};

bool budget_is_spent(const struct budget *budget);
/* Sleeps that long, or until it is spent. */
void budget_nap(const struct budget *budget, int64_t nap_ms);

/* False if the runtime could not be suspended within the budget. */
MUST_USE bool pause_begin(const struct budget *budget);
/* Whether it is time to let the app run, and to do the rest in another pause. */
bool pause_is_long(void);
void pause_end(void);
