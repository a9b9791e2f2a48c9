/* What a handler gets. It lives, on one thread, until its response has been sent. */
#pragma once

#include "agent/agent.h"
#include "api/security/bearer_tokens.h"

enum {
    REQUEST_MAX_BODY_BYTES = 1 << 20,
    REQUEST_MAX_PARAMETERS = 6,
    REQUEST_SUBJECT_BYTES = 512
};

struct request {
    struct agent *agent;
    int64_t agent_started_ns;
    enum scope scope;                    /* of its token */
    char subject[REQUEST_SUBJECT_BYTES]; /* the path's variable: a process, a capture or a rule */
    char last_part[64]; /* of the path, for a route that has a second variable there */
    struct parameter {
        const char *name, *value;
    } parameters[REQUEST_MAX_PARAMETERS];
    size_t parameter_count;
    struct writer body;
};

/* Takes a query parameter if it is one of `known`, which ends at a NULL or when it is full.
 * `value` is NULL for a bare name. Both strings are borrowed. */
MUST_USE bool request_add_parameter(struct request *request,
                                    const char *const known[REQUEST_MAX_PARAMETERS],
                                    const char *name, const char *value, struct error *err);

/* NULL when it is absent. */
const char *request_text(const struct request *request, const char *name);

/* These leave *value as it is when the parameter is absent. */
MUST_USE bool request_flag(const struct request *request, const char *name, bool *value,
                           struct error *err);
MUST_USE bool request_number(const struct request *request, const char *name, uint64_t least,
                             uint64_t most, uint64_t *value, struct error *err);
MUST_USE bool request_format(const struct request *request, enum output_format *value,
                             struct error *err);

/* The body as a JSON object, which is the caller's. */
json_t *request_json(const struct request *request, struct error *err);
