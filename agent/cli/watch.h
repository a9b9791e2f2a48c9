/* One capture on one agent, as a command watches it: its events on standard output, and what there
 * is to say about it on standard error. It belongs to that agent's thread. */
#pragma once

#include "agent/cli/agents.h"

#include <pthread.h>

/* What the watches of one command share, for its line of progress. */
struct progress {
    uint32_t duration_ms;
    pthread_mutex_t lock; /* guards the rest */
    int64_t end_ns;
    uint64_t seen, recorded;
};

/* Set the first five members. The capture, as last seen, is the answer's document. */
struct watch {
    const struct question *question;
    struct answer *answer;
    enum output_format format;
    bool prints_events;
    bool is_quiet; /* as before a report in text, which has its own heading */

    char id[64];
    bool has_heading;
    size_t warnings_shown;
    uint64_t seen, recorded; /* its part of the progress */
};

/* Starts a capture, and follows it to its end. An interrupt stops it. If the command dies, the
 * agent sees the connection close and stops it too. */
MUST_USE bool watch_run(struct watch *watch, const char *request, struct progress *progress,
                        struct error *err);
/* For a capture that exists. */
MUST_USE bool watch_open(struct watch *watch, const char *id, bool stops_it, struct error *err);

MUST_USE bool watch_print_stored_events(struct watch *watch, struct error *err);
MUST_USE bool watch_print_export(struct watch *watch, struct error *err);
/* As JSON, into the answer's body. */
MUST_USE bool watch_fetch_report(struct watch *watch, struct error *err);

/* Says how it ended: always to a person, and otherwise only if something is amiss. */
void watch_tell_outcome(struct watch *watch);
