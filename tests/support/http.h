/* An HTTPS client that verifies the server's certificate, and can read a reply as it arrives. */
#pragma once

#include "profiler/shared/base/writer.h"

#include <curl/curl.h>

struct http_request {
    const char *method, *url;
    const char *certificate_path; /* the only one trusted */
    const char *token, *body;     /* may be NULL */
    CURLSH *connections;          /* NULL for a new connection */
};

struct http_reply {
    long status;
    const char *request; /* for messages */

    CURLM *multi;
    CURL *easy;
    struct writer headers, body;
    size_t read_bytes;
    bool has_headers, ended;
};

/* Keeps connections open from one request to the next, which saves their handshakes. */
CURLSH *http_share_connections(void);

/* Returns once the status and headers have come. */
struct http_reply *http_open(const struct http_request *request);
/* NULL if there is no such header. */
const char *http_header(struct http_reply *reply, const char *name);
/* The next line that isn't blank, or NULL at the end of the body. */
const char *http_read_line(struct http_reply *reply);
/* The rest of the body. */
const char *http_read_all(struct http_reply *reply);
/* Leaves, as a user does with Ctrl-C. */
void http_hang_up(struct http_reply *reply);
