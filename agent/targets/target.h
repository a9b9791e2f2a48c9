/* A process whose profiler this agent controls. Any thread but its link's may call. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/sources/profiler/link.h"

#include <stdatomic.h>

struct target {
    /* These never change. */
    struct dotnet_process process;
    uint64_t capabilities;
    struct profiler_presence presence;
    const struct redaction_words *redaction;
    int cancel_fd;     /* readable once the agent will wait for no process */
    struct link *link; /* NULL in one from target_open_unattached, which has no catalog either */

    /* Private. */
    struct catalog *catalog;
    pthread_mutex_t catalog_lock;
    atomic_uint references;
};

/* Attaches, or adopts the profiler that is resident. `options` must outlive the target. */
MUST_USE struct target *target_open(const struct dotnet_process *process,
                                    const struct connection_options *options, struct error *err);
/* For a source that needs no profiler. */
MUST_USE struct target *target_open_unattached(const struct dotnet_process *process,
                                               const struct connection_options *options,
                                               struct error *err);
struct target *target_hold(struct target *target);
void target_release(struct target *target); /* accepts NULL */

/* Ends its captures and has the runtime unload the profiler. The link is broken afterwards. */
MUST_USE bool target_detach(struct target *target, struct error *err);

/* The catalog serves one thread at a time. Giving it back frees the metadata that was read. */
struct catalog *target_borrow_catalog(struct target *target);
void target_return_catalog(struct target *target);
