/* A CAPTURE_LOADS tells the agent of each assembly that the app loads, so that a pending capture
 * can arm its methods. Its request and its reply are empty, and its counters have one row.
 *
 * One that starts while the app waits at its start (see MESSAGE_LET_START) also makes the loading
 * thread wait, until the agent has raised the counters' `settled` to the number of that load. */
#pragma once

#include "profiler/shared/wire/counters.h"

/* The agent leaves these two counters out of a capture's `stats`. */
#define LOADS_COUNTER COUNTER_TIMED
/* The loads after which the app went on before the agent had settled them. */
#define LOADS_UNAWAITED_COUNTER COUNTER_FAILURES

enum {
    LOADS_START_WAIT_MS = 5000,
    LOADS_WAIT_MS = 2000, /* for each assembly */
};
