/* Decides who may use a route. Any thread may call. */
#pragma once

#include "api/security/credentials.h"

#include <pthread.h>

/* What a route asks of its caller. */
enum access {
    ACCESS_NOBODY,   /* zero, so that a forgotten field fails closed */
    ACCESS_LIVENESS, /* nothing at all */
    ACCESS_PUBLIC,   /* no token, but a client certificate where those are required */
    ACCESS_METRICS,
    ACCESS_READ,
    ACCESS_INSPECT, /* reads a process, attaching on first use, which takes the full token */
    ACCESS_CONTROL  /* changes something, and is audited */
};

enum {
    GATE_WRONG_TOKENS_PER_MINUTE = 100
};

struct caller {
    char address[64];
    gnutls_session_t session; /* NULL on the local socket */
    bool is_own_user;         /* there: the agent's user, or root */

    /* Filled by access_control_admit. */
    char subject[TLS_NAME_BYTES]; /* of its certificate, or empty */
    enum scope scope;
};

struct access_control {
    struct credentials *credentials;

    pthread_mutex_t lock; /* for what follows */
    int64_t minute_end_ns;
    uint64_t wrong_tokens;
};

#define GATE_WITH(credentials_)                                                                    \
    ((struct access_control){.credentials = (credentials_), .lock = PTHREAD_MUTEX_INITIALIZER})

/* `authorization` is that header's value, or NULL. Past the limit on wrong tokens, another wrong
 * one is ERR_BUSY; a right one always passes, so nobody can lock the real user out. */
MUST_USE bool access_control_admit(struct access_control *access_control, struct caller *caller,
                                   const char *authorization, enum access needed,
                                   struct error *err);
