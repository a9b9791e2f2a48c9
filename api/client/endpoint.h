/* An agent as its clients know it: where it is, and what proves each side to the other. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/vector.h"

enum {
    ENDPOINT_NAME_BYTES = 300,
    ENDPOINT_URL_BYTES = 1024,
    ENDPOINTS_MAX = 256
};

/* Each string may be NULL. */
struct client_credentials {
    const char *token;
    const char *ca_file;
    bool trusts_system;  /* the system's authorities, beside those in `ca_file` */
    bool trusts_anybody; /* only for a request that carries no token */
    const char *certificate, *key;
};

/* One thread at a time uses it. */
struct endpoint {
    char name[ENDPOINT_NAME_BYTES]; /* as in messages and events: HOST:PORT */
    char url[ENDPOINT_URL_BYTES];   /* with no final slash */
    char address[64];               /* one of the host's several, or empty */
    char socket_path[64];           /* of a local agent, or empty */
    const struct client_credentials *credentials;

    void *connections;    /* kept open between requests; see transfer_forget */
    char wrong_field[64]; /* what the last error's place points at */
};

struct endpoints VECTOR(struct endpoint);

/* Adds the agents at `url`, which may lack its scheme and port: one for each address of its host.
 * One that is in the list already is left out. */
MUST_USE bool endpoints_add(struct endpoints *list, const char *url,
                            const struct client_credentials *credentials, struct error *err);
