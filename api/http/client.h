/* One accepted connection, and what it needs of the server to serve requests. */
#pragma once

#include "agent/agent.h"
#include "api/http/connections.h"
#include "api/http/transport.h"
#include "api/security/access_control.h"

#include <microhttpd.h>

/* What all clients share. */
struct services {
    struct agent *agent;
    struct access_control access_control;
    struct connections connections;
    int64_t started_ns; /* by the wall clock */
};

struct client {
    struct services *services;
    struct MHD_Connection *http;
    struct connection *connection;
    struct transport transport;
    struct tls_keys *tls_keys; /* of its handshake */
    struct caller caller;
};

/* Call before the handshake. NULL when there is no room; the handshake then fails. */
struct client *client_open(struct services *services, struct MHD_Connection *http);
void client_close(struct client *client); /* accepts NULL */
