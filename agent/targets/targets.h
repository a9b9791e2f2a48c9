/* The .NET processes within reach, and the targets among them. Any thread may call.
 * `wanted` is an id, a pid, a name or "default". */
#pragma once

#include "agent/targets/target.h"

/* Borrowed until targets_close. */
struct targets_options {
    const char *const *folders; /* none for the default search */
    size_t folder_count;
    struct reader library;
    struct redaction_words redaction;
    struct symbol_options symbols;
};

struct targets;

MUST_USE struct targets *targets_open(const struct targets_options *options, struct error *err);
/* Breaks every link, which removes all probes, and makes waiting and later attaches fail. */
void targets_cancel(struct targets *targets);
void targets_close(struct targets *targets); /* accepts NULL; no target may still be held */

/* As discovery_run, but a target is listed even while it does not answer. Attaches nothing. */
MUST_USE bool targets_discover(struct targets *targets, struct discovery *found, struct error *err);
MUST_USE bool targets_find(struct targets *targets, const char *wanted,
                           struct dotnet_process *process, struct error *err);

struct profiler_presence targets_presence(struct targets *targets,
                                          const struct dotnet_process *process);

/* Attaches on first use. The caller releases the result. */
MUST_USE struct target *targets_attach(struct targets *targets, const char *wanted,
                                       struct error *err);

/* The same for a source that needs no profiler, so the result may have no link. It tries to attach
 * only to a process that is out of sight, whose limits nothing else can tell. */
MUST_USE struct target *targets_reach(struct targets *targets, const char *wanted,
                                      struct error *err);

/* The target with this id, or NULL. Attaches nothing. The caller releases the result. */
struct target *targets_hold(struct targets *targets, const char *id);
/* Calls `visit` for each target, with no lock held. */
void targets_visit(struct targets *targets, void (*visit)(struct target *, void *), void *context);
