/* The API's server. It runs on threads of its own, one for each connection, which inherit the
 * signal mask of the thread that starts it. */
#pragma once

#include "agent/agent.h"
#include "api/security/credentials.h"

enum {
    SERVER_TEND_MS = 500
};

struct server;

/* It listens on copies of the two sockets, and borrows the rest until server_stop. `https_fd`
 * needs `credentials`. `local_fd` is a Unix socket with plain HTTP, on which our own user and root
 * have full access. Either socket may be -1. */
MUST_USE struct server *server_start(struct agent *agent, struct credentials *credentials,
                                     int https_fd, int local_fd, struct error *err);

/* Reloads changed credentials and closes overdue connections. Call it from one thread, every
 * SERVER_TEND_MS. */
void server_tend(struct server *server);

/* Call agent_shut_down first: that ends the streams, and this gives them a moment to say so.
 * Accepts NULL. */
void server_stop(struct server *server);
