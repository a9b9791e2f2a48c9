#include "api/http/transport.h"

#include "api/routes/response.h"
#include "profiler/shared/base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    DRAIN_PAUSE_MS = 500,
    DRAIN_MAX_MS = 5000
};

static int wait_for_input(gnutls_transport_ptr_t context, unsigned timeout_ms)
{
    const struct transport *transport = context;
    struct pollfd input = {.fd = transport->fd, .events = POLLIN};
    return poll(&input, 1, timeout_ms == GNUTLS_INDEFINITE_TIMEOUT ? -1 : (int)timeout_ms);
}

void transport_drain(struct transport *transport)
{
    int64_t deadline_ns = clock_deadline_ns(DRAIN_MAX_MS);
    char discarded[16384];
    while (clock_monotonic_ns() < deadline_ns && wait_for_input(transport, DRAIN_PAUSE_MS) > 0 &&
           recv(transport->fd, discarded, sizeof discarded, MSG_DONTWAIT) > 0)
        continue;
}

static void refuse_plain_http(struct transport *transport)
{
    struct error err;
    error_set(&err, ERR_INVALID,
              "this port speaks only HTTPS; use https:// in place of http://. A token that was in "
              "this request has travelled unencrypted");
    struct response problem = {0};
    response_problem(&problem, &err);
    struct writer reply = {0};
    writer_format(&reply,
                  "HTTP/1.1 400 Bad Request\r\nContent-Type: " MEDIA_PROBLEM "\r\n"
                  "Content-Length: %zu\r\nConnection: close\r\n\r\n",
                  problem.body.size);
    writer_bytes(&reply, problem.body.data, problem.body.size);
    send(transport->fd, reply.data, reply.size, MSG_NOSIGNAL | MSG_DONTWAIT);
    writer_free(&reply);
    response_clear(&problem);
    shutdown(transport->fd, SHUT_WR);
    transport_drain(transport);
}

/* TLS begins with the byte 22, and HTTP with a method's name. */
static ssize_t receive(gnutls_transport_ptr_t context, void *bytes, size_t size)
{
    struct transport *transport = context;
    ssize_t got = recv(transport->fd, bytes, size, 0);
    if (got <= 0 || transport->is_tls)
        return got;
    transport->is_tls = !isalpha(*(const uint8_t *)bytes);
    if (transport->is_tls)
        return got;
    refuse_plain_http(transport);
    errno = ECONNRESET;
    return -1;
}

void transport_install(struct transport *transport, gnutls_session_t session, int fd)
{
    *transport = (struct transport){.fd = fd};
    gnutls_transport_ptr_t input, output;
    gnutls_transport_get_ptr2(session, &input, &output);
    gnutls_transport_set_ptr2(session, transport, output);
    gnutls_transport_set_pull_function(session, receive);
    gnutls_transport_set_pull_timeout_function(session, wait_for_input);
}
