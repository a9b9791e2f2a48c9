/* The open connections. Each has a thread, so their number is capped. One counts as busy only while
 * it serves a request with a valid token; all others are idle, however much they send, and a new
 * connection pushes out the one that has been idle longest. So strangers can never use up the cap,
 * and neither can one scope's clients. Any thread may call. */
#pragma once

#include "agent/support/waiting.h"
#include "api/security/bearer_tokens.h"

enum {
    CONNECTIONS_MAX = 768,
    CONNECTIONS_MAX_IDLE = 256,
    CONNECTIONS_IDLE_S = 30 /* for the handshake and a request's headers, and between requests */
};

struct connection {
    int fd;
    enum {
        CONNECTION_FREE,
        CONNECTION_IDLE,
        CONNECTION_BUSY,
        CONNECTION_EVICTED
    } state;
    int64_t idle_since_ns;
    enum scope scope; /* while it is busy */
};

struct connections {
    struct monitor monitor; /* guards the rest */
    unsigned busy[SCOPE_COUNT];
    struct connection slots[CONNECTIONS_MAX];
};

#define CONNECTIONS_EMPTY ((struct connections){.monitor = MONITOR_INITIALIZER})

/* NULL when full. Remove a connection before its socket is closed. */
struct connection *connections_add(struct connections *all, int fd);
void connections_remove(struct connections *all, struct connection *connection);

/* Fails with ERR_BUSY when that scope has too many requests open. Those that wait for a capture
 * get only part of the allowance, so that there is always room to stop one. */
MUST_USE bool connections_begin_request(struct connections *all, struct connection *connection,
                                        enum scope scope, bool waits, struct error *err);
/* For every request, begun or not. */
void connections_end_request(struct connections *all, struct connection *connection);

/* Closes those that have been idle for too long at `now_ns`. */
void connections_expire(struct connections *all, int64_t now_ns);

/* Returns when none is busy, or at the deadline. */
void connections_wait_idle(struct connections *all, int64_t deadline_ns);
