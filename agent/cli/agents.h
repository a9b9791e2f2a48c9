/* Puts a command's question to all its agents at once: those of --agent, or else that of the data
 * folder. One that fails is named at once, and the rest go on. */
#pragma once

#include "agent/cli/invocation.h"
#include "api/client/transfer.h"

/* One agent's part. Its own thread fills it. */
struct answer {
    struct endpoint *endpoint;
    json_t *document;   /* a capture or a listing, or NULL */
    struct writer body; /* a report, or empty */
    bool has_failed;
    struct error failure;
};

struct question {
    const struct invocation *invocation;
    /* Runs for each agent, on a thread of its own. */
    bool (*ask)(const struct question *question, struct answer *answer, struct error *err);
    /* Optional: runs when all have ended, unless none has a document. */
    bool (*present)(const struct question *question, struct error *err);
    void *context;
    bool needs_one_agent;
    bool may_be_absent; /* an agent's 404 is no failure if another has the thing */

    /* Filled by agents_ask. */
    struct answer *answers;
    size_t count;
};

MUST_USE bool agents_ask(struct question *question, struct error *err);

/* Starts a line of text with "[AGENT] ", if there are several. */
void agents_write_mark(struct writer *out, const struct question *question,
                       const struct answer *answer);
/* [{agent, error}] for those that have failed. */
json_t *agents_failures(const struct question *question);
