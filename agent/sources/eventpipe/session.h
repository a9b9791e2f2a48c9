/* An EventPipe session over the diagnostics socket. Its thread copies the stream into a capture's
 * feed, so the runtime never waits for the disk. */
#pragma once

#include "agent/processes/discovery.h"
#include "agent/sources/feed.h"

enum {
    /* The one type of record: the next bytes of a nettrace stream. It is not on the wire. */
    SESSION_RECORD_BYTES = 0xff
};

/* A source_start's request is one or more of these. */
void session_write_provider(struct writer *request, const char *name, uint64_t keywords,
                            const char *arguments);

/* Returns once the runtime has answered. The wait ends early when `cancel_fd` is readable. */
MUST_USE bool session_start(const struct dotnet_process *process, int cancel_fd,
                            const struct source_start *start, struct error *err);
