/* A further slot in the profiler, for a kind that learns what to probe only as it runs. The kind's
 * own thread takes its records, and none of them is stored or counted by itself. */
#pragma once

#include "agent/recording/recording.h"

/* A zeroed one is closed. */
struct side_capture {
    bool is_open, is_armed;
    struct error error; /* why it has closed by itself, if it has */
    struct tally tally;
    struct feed feed;
    struct feed_batch batch;
};

/* Of `start`, only the kind, the duration, the rows and the request are needed. */
MUST_USE bool side_capture_open(struct side_capture *side, struct target *target,
                                struct source_start start, struct error *err);

/* Replaces side->batch with what has arrived, and never waits. Once that tells of the end, the
 * capture is no longer open. */
void side_capture_take(struct side_capture *side);
void side_capture_ask_to_stop(struct side_capture *side);

/* Stops it and waits for that. Accepts a closed one. */
void side_capture_free(struct side_capture *side);
