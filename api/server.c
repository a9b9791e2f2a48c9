#include "api/server.h"

#include "api/http/exchange.h"
#include "api/http/sender.h"
#include "profiler/shared/base/clock.h"

#include <fcntl.h>
#include <gnutls/abstract.h>
#include <stdlib.h>

enum {
    STALL_TIMEOUT_S = 60, /* for a client that neither sends nor reads */
    STOP_GRACE_MS = 500,
    THREAD_STACK_BYTES = 1 << 20 /* handlers recurse over JSON as deep as jansson allows */
};
_Static_assert(STALL_TIMEOUT_S > 2 * SENDER_KEEP_ALIVE_S, "a quiet stream must not time out");

/* GnuTLS's defaults would allow TLS 1.0 and 1.1. */
static const char tls_priorities[] =
    "SECURE128:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:"
    "+CHACHA20-POLY1305:-RSA:%SERVER_PRECEDENCE";

struct server {
    struct MHD_Daemon *https, *local;
    struct services services;
};

static void on_connection(void *services, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *client = client_open(services, connection);
    else
        client_close(*client);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body, size_t *body_size, void **request_context)
{
    (void)context, (void)version;
    struct exchange *exchange = *request_context;
    if (exchange) {
        size_t size = *body_size;
        *body_size = 0;
        return size > 0 ? exchange_take_body(exchange, body, size) : exchange_answer(exchange);
    }
    struct client *client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    *request_context = exchange = client ? exchange_open(client) : NULL;
    return exchange ? exchange_take_headers(exchange, method, path) : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **exchange,
                         enum MHD_RequestTerminationCode reason)
{
    (void)context, (void)connection;
    if (*exchange)
        exchange_close(*exchange, reason == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    *exchange = NULL;
}

/* libmicrohttpd insists on a certificate or this callback, but each client brings its own keys. */
static int no_certificate(gnutls_session_t session, const gnutls_datum_t *authorities,
                          int authority_count, const gnutls_pk_algorithm_t *algorithms,
                          int algorithm_count, gnutls_pcert_st **chain, unsigned *chain_length,
                          gnutls_privkey_t *key)
{
    (void)session, (void)authorities, (void)authority_count, (void)algorithms;
    (void)algorithm_count, (void)chain, (void)chain_length, (void)key;
    return -1;
}

/* A decoded zero would cut the text short, and "/a%00b" would pass for "/a". */
static size_t unescape(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context;
    (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

/* Never epoll: with it, libmicrohttpd 0.9.75 spins during a slow TLS handshake. A local client may
 * stall for as long as it likes, as a command does whose output is in a pager. */
static struct MHD_Daemon *start_daemon(struct server *server, int listen_fd, bool is_https)
{
    struct MHD_OptionItem https_options[] = {
        {MHD_OPTION_HTTPS_CERT_CALLBACK, 0, no_certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)tls_priorities},
        {MHD_OPTION_CONNECTION_TIMEOUT, STALL_TIMEOUT_S, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    int copy = fcntl(listen_fd, F_DUPFD_CLOEXEC, 0); /* libmicrohttpd closes it */
    // clang-format off
    return copy < 0 ? NULL : MHD_start_daemon(
        (is_https ? MHD_USE_TLS : 0) | MHD_USE_POLL_INTERNAL_THREAD |
            MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
        0, NULL, NULL, on_request, NULL,
        MHD_OPTION_LISTEN_SOCKET, copy,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTIONS_MAX,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, &server->services,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,
        is_https ? MHD_OPTION_ARRAY : MHD_OPTION_END, https_options,
        MHD_OPTION_END);
    // clang-format on
}

struct server *server_start(struct agent *agent, struct credentials *credentials, int https_fd,
                            int local_fd, struct error *err)
{
    struct server *server = calloc(1, sizeof *server);
    if (!server) {
        error_out_of_memory(err);
        return NULL;
    }
    server->services =
        (struct services){agent, GATE_WITH(credentials), CONNECTIONS_EMPTY, clock_wall_ns()};
    if ((https_fd < 0 || (server->https = start_daemon(server, https_fd, true))) &&
        (local_fd < 0 || (server->local = start_daemon(server, local_fd, false))))
        return server;
    error_set(err, ERR_INTERNAL,
              "cannot start the API's server; check the limits on threads and open files");
    server_stop(server);
    return NULL;
}

void server_tend(struct server *server)
{
    connections_expire(&server->services.connections, clock_monotonic_ns());
    if (server->https)
        credentials_reload(server->services.access_control.credentials);
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    connections_wait_idle(&server->services.connections, clock_deadline_ns(STOP_GRACE_MS));
    MHD_stop_daemon(server->https);
    MHD_stop_daemon(server->local);
    free(server);
}
