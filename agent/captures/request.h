/* A request for a capture, checked and with its defaults filled in. It has no HTTP in it. */
#pragma once

#include "agent/recording/kind.h"

enum {
    REQUEST_MAX_DURATION_S = 24 * 3600
};

#define REQUEST_PROCESS_ABOUT "An id, a pid or a name. It may be left out if there is one process."

/* The tables of a kind's request. It points into itself. */
struct request_fields {
    struct field common[5]; /* `kind` is the first */
    const struct field *tables[KIND_MAX_TABLES + 2];
};

void capture_request_fields(const struct kind *kind, struct request_fields *out);

struct capture_request {
    const struct kind *kind;
    const char *process;
    uint32_t duration_ms;
    json_t *given;          /* a copy of what was sent */
    json_t *values;         /* for fields_number and the like */
    json_t *earlier_report; /* of the capture that it names, once that has been looked up */

    /* A rule sets these after parsing. */
    struct capture_owner owner;
    json_t *trigger;   /* what fired the rule, or NULL */
    bool is_successor; /* it is about to take the place of another capture */
};

/* Fails with ERR_INVALID. Free `request` either way. */
MUST_USE bool capture_request_parse(struct capture_request *request, const json_t *given,
                                    struct error *err);
void capture_request_free(struct capture_request *request);

/* The OpenAPI schemas `CaptureRequest` and one for each kind, by name. NULL when out of memory. */
json_t *capture_request_schemas(void);
