/* Reaches the profiler in a process, by the socket that it keeps beside the runtime's.
 * Any thread may call. */
#pragma once

#include "agent/processes/discovery.h"
#include "agent/symbols/symbol_options.h"
#include "profiler/shared/wire/messages.h"
#include "profiler/shared/wire/shared_memory.h"

struct connection_options {
    struct reader library;
    struct redaction_words redaction;
    struct symbol_options symbols;
    int reply_timeout_ms;
    int cancel_fd; /* ends every wait by becoming readable */
};

/* How a profiler stands in its process, as it says in its greeting. */
struct profiler_presence {
    uint8_t mode; /* enum profiler_mode, or 0 if there is none */
    char chained[CHAINED_TEXT_BYTES], chain_failure[CHAINED_TEXT_BYTES];
};

struct connection {
    int socket;
    struct shared_memory ring; /* a struct ring */
    uint64_t capabilities;
    struct profiler_presence presence;
};

/* Takes control of the resident profiler, attaching one first if there is none. */
MUST_USE bool connection_open(struct connection *connection, const struct dotnet_process *process,
                              const struct connection_options *options, struct error *err);
/* The profiler then ends every capture and removes its probes. May be called twice. */
void connection_close(struct connection *connection);

/* Changes nothing. */
struct profiler_presence connection_peek(const struct dotnet_process *process);

/* An app that is killed leaves its profiler's socket behind. These remove such files, and only
 * when nothing listens on them: a process's own, or all those in a folder. */
void connection_remove_socket(const struct dotnet_process *process);
void connection_remove_stale_sockets(const char *folder);
