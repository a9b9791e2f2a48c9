#include "api/http/sender.h"

#include "agent/support/log.h"
#include "api/routes/page.h"
#include "profiler/shared/base/clock.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>

enum {
    BLOCK_BYTES = 16 << 10 /* one TLS record */
};

/* libmicrohttpd holds the headers back for a body that may be long in coming. Setting this option
 * sends what is held. */
static void flush_socket(int socket)
{
    int on = 1;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

/* False when the client has left, which POLLRDHUP tells without our writing anything. */
static bool wait_for_more(struct sender *sender, int64_t keep_alive_ns)
{
    flush_socket(sender->socket);
    struct pollfd watched[] = {{.fd = sender->socket, .events = POLLRDHUP},
                               {.fd = stream_wake_fd(sender->response->rest), .events = POLLIN}};
    if (poll(watched, COUNT_OF(watched), clock_ms_until(keep_alive_ns)) < 0)
        return errno == EINTR;
    if (clock_monotonic_ns() >= keep_alive_ns)
        stream_write_filler(sender->response->rest, &sender->response->body);
    return !watched[0].revents;
}

/* Gets at least one byte into the body, unless the stream ends. */
static bool refill(struct sender *sender)
{
    struct response *response = sender->response;
    int64_t keep_alive_ns = clock_deadline_ns(SENDER_KEEP_ALIVE_S * 1000);
    sender->sent_bytes = 0;
    writer_rewind(&response->body, 0);
    while (response->rest && response->body.size == 0) {
        struct error err;
        enum stream_status status = response_advance(response, &err);
        if (status == STREAM_FAILED) {
            log_line("a response was cut short: %s", err.detail);
            return false;
        }
        if (status == STREAM_WAIT && response->body.size == 0 &&
            !wait_for_more(sender, keep_alive_ns))
            return false;
    }
    return true;
}

/* Never returns 0, on which libmicrohttpd would spin. */
static ssize_t read_body(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct sender *sender = context;
    const struct writer *body = &sender->response->body;
    if (sender->sent_bytes == body->size && !refill(sender))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (body->size == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    size_t size = MIN_OF(room, body->size - sender->sent_bytes);
    memcpy(out, body->data + sender->sent_bytes, size);
    sender->sent_bytes += size;
    return (ssize_t)size;
}

static bool add_headers(struct MHD_Response *reply, const struct response *response)
{
    const struct {
        const char *name, *value;
    } headers[] = {
        {"Content-Type", response->media_type},
        {"Location", response->location[0] ? response->location : NULL},
        {"Allow", response->status == MHD_HTTP_METHOD_NOT_ALLOWED ? response->allow : NULL},
        {"WWW-Authenticate", response->status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
        {"Retry-After", response->status == MHD_HTTP_TOO_MANY_REQUESTS ? "5" : NULL},
        /* so that each further guess at a token costs a handshake */
        {"Connection", response->status == MHD_HTTP_TOO_MANY_REQUESTS ? "close" : NULL},
        {"X-Accel-Buffering", response->rest ? "no" : NULL}, /* or nginx holds events back */
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", PAGE_SECURITY_POLICY},
        {"Referrer-Policy", "no-referrer"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (headers[i].value && !MHD_add_response_header(reply, headers[i].name, headers[i].value))
            return false;
    return true;
}

enum MHD_Result sender_start(struct sender *sender, struct MHD_Connection *connection, int socket,
                             struct response *response)
{
    *sender = (struct sender){.response = response, .socket = socket};
    struct MHD_Response *reply =
        response->rest ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_body,
                                                           sender, NULL)
                       : MHD_create_response_from_buffer(response->body.size, response->body.data,
                                                         MHD_RESPMEM_PERSISTENT);
    if (!reply)
        return MHD_NO;
    enum MHD_Result result = add_headers(reply, response)
                                 ? MHD_queue_response(connection, response->status, reply)
                                 : MHD_NO;
    MHD_destroy_response(reply);
    return result;
}
