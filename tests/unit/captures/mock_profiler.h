/* Plays the profiler of a process that has loaded the app `calls`, so that a test can write any
 * record to the ring, and be as slow or as wrong as it likes. One at a time. */
#pragma once

#include "agent/targets/target.h"
#include "profiler/shared/wire/counters.h"
#include "profiler/shared/wire/records.h"
#include "profiler/shared/wire/ring.h"

struct mock_profiler {
    struct target *target; /* the agent's side */
    struct ring *ring;
    struct counters counters; /* of the latest capture */
    atomic_uchar slot;        /* likewise */
    atomic_int stops;         /* that were answered */

    /* For the test to set. */
    atomic_bool paused;                               /* nothing is answered meanwhile */
    void (*before_reply)(struct mock_profiler *mock); /* to a start, on the mock's thread */

    struct dotnet_process process;
    struct connection_options options;
    struct shared_memory memory;
    int listener;
    pthread_t thread;
};

/* Listens in `folder`, and has the agent's side connect. */
void mock_profiler_start(struct mock_profiler *mock, const char *folder, int reply_timeout_ms);
void mock_profiler_stop(struct mock_profiler *mock);

/* For the latest capture. */
void mock_profiler_record(struct mock_profiler *mock, uint8_t type, const void *bytes, size_t size);
void mock_profiler_end(struct mock_profiler *mock, enum capture_end reason);
