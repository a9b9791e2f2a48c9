/* What a handler gives back. A zeroed one is empty; it belongs to one thread. */
#pragma once

#include "agent/agent.h"

#define MEDIA_BYTES "application/octet-stream"
#define MEDIA_JSON "application/json"
#define MEDIA_NDJSON "application/x-ndjson"
#define MEDIA_PROBLEM "application/problem+json"
#define MEDIA_TEXT "text/plain; charset=utf-8"

enum {
    RESPONSE_ID_BYTES = 64
};

struct response {
    unsigned status;
    const char *media_type; /* NULL when there is no body */
    struct writer body;
    struct stream *rest; /* of the body, or NULL */

    char capture_id[RESPONSE_ID_BYTES];    /* of a capture that the request made */
    char location[RESPONSE_ID_BYTES + 16]; /* of what it made, or empty */
    bool stop_capture_if_cut;              /* when the client does not take the whole response */
    char allow[32];                        /* the methods that a 405 offers */
    json_t *audit; /* what the audit line adds to the method and the path, or NULL */
};

/* A 200 with a copy of `bytes`. */
MUST_USE bool response_bytes(struct response *response, const char *media_type, struct reader bytes,
                             struct error *err);

/* Takes `json`. When that is NULL it fails, and leaves err as the maker of `json` set it. */
MUST_USE bool response_json(struct response *response, unsigned status, json_t *json,
                            struct error *err);

/* A 200 that takes `stream`; NULL is treated as above. The first piece is read at once, so that
 * an early failure can still be told as a problem. */
MUST_USE bool response_stream(struct response *response, const char *media_type,
                              struct stream *stream, struct error *err);

/* Replaces the body with its next piece from `rest`, which is closed at its end. */
enum stream_status response_advance(struct response *response, struct error *err);

/* Replaces the status and body with an RFC 9457 problem: a 405 if `allow` is set, or else as the
 * error's kind says. */
void response_problem(struct response *response, const struct error *err);

/* Frees the body and the stream. */
void response_clear(struct response *response);
