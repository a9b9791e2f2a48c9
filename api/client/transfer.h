/* One request to an agent, whose reply can be read as it comes. An agent may rightly be silent for
 * long, so a silent one is asked for /healthz, and the request fails if that gets no answer.
 * A problem that the agent reports becomes the error, with its `detail` and its place. */
#pragma once

#include "api/client/endpoint.h"
#include "profiler/shared/base/writer.h"

#include <curl/curl.h>
#include <jansson.h>

enum {
    TRANSFER_ANSWER_MS = 5000
};

/* A zeroed one may be closed. */
struct transfer {
    struct writer body; /* of a successful reply, so far. The caller may take bytes out */
    bool has_begun;     /* the reply is a success, and its headers have come */
    bool has_ended;
    char capture_id[64]; /* from the reply's Location, or empty */

    struct endpoint *endpoint;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *connect_to;
    struct writer problem;
    char cause[CURL_ERROR_SIZE];
    int64_t silent_ns, asked_ns; /* our own stalls, as behind a pager, are no part of these */
};

/* A POST if there is a `body`, which is borrowed. Close the transfer either way. */
MUST_USE bool transfer_open(struct transfer *transfer, struct endpoint *endpoint, const char *path,
                            const char *body, struct error *err);
/* Returns once something has come, or after `wait_ms`. */
MUST_USE bool transfer_advance(struct transfer *transfer, int wait_ms, struct error *err);
void transfer_close(struct transfer *transfer);

/* A whole request. The first replaces `reply`, and the second returns an object or NULL. */
MUST_USE bool transfer_fetch(struct endpoint *endpoint, const char *path, const char *body,
                             struct writer *reply, struct error *err);
json_t *transfer_fetch_json(struct endpoint *endpoint, const char *path, const char *body,
                            struct error *err);
MUST_USE bool transfer_delete(struct endpoint *endpoint, const char *path, struct error *err);

/* True if GET /healthz succeeds within TRANSFER_ANSWER_MS. */
MUST_USE bool transfer_check_health(struct endpoint *endpoint, struct error *err);

/* Closes the connections that earlier transfers have left open. */
void transfer_forget(struct endpoint *endpoint);

/* Appends text as one part of a path, or as a parameter's value. */
void transfer_escape(struct writer *out, const char *text);
