#include "api/http/exchange.h"

#include "agent/support/log.h"
#include "api/http/sender.h"
#include "api/routes/routes.h"
#include "api/security/audit.h"
#include "profiler/shared/base/clock.h"

#include <stdlib.h>

enum {
    MAX_BODY_MS = 30000,
    MAX_DISCARD_MS = 5000
};

struct exchange {
    struct client *client;
    const struct route *route;
    struct request request;
    struct response response;
    struct sender sender;

    bool failed, answered, body_unread, audited;
    struct error err;
    int64_t body_deadline_ns;
    char action[REQUEST_SUBJECT_BYTES]; /* the method and the path, for the audit */
};

struct exchange *exchange_open(struct client *client)
{
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (exchange) {
        exchange->client = client;
        exchange->request.agent = client->services->agent;
        exchange->request.agent_started_ns = client->services->started_ns;
        exchange->body_deadline_ns = clock_deadline_ns(MAX_BODY_MS);
    }
    return exchange;
}

static const char *header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->client->http, MHD_HEADER_KIND, name);
}

static bool too_large(struct error *err)
{
    return error_set(err, ERR_TOO_LARGE, "the body is larger than the limit of 1 MiB (%d bytes)",
                     REQUEST_MAX_BODY_BYTES);
}

static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    struct exchange *exchange = context;
    if (*name || value) /* a stray "&" is no parameter */
        exchange->failed = !request_add_parameter(&exchange->request, exchange->route->parameters,
                                                  name, value, &exchange->err);
    return exchange->failed ? MHD_NO : MHD_YES;
}

/* The token is checked first, even where there is no route, so strangers learn nothing else. */
static bool admit(struct exchange *exchange, const char *method, const char *path)
{
    struct client *client = exchange->client;
    struct request *request = &exchange->request;
    exchange->route = routes_find(method, path, request, &exchange->response, &exchange->err);
    enum access needed = exchange->route ? exchange->route->access : ACCESS_METRICS;
    bool allowed = access_control_admit(&client->services->access_control, &client->caller,
                                        header(exchange, "Authorization"), needed, &exchange->err);
    request->scope = client->caller.scope;
    exchange->audited = needed == ACCESS_CONTROL && request->scope != SCOPE_NONE;
    if (!allowed)
        exchange->response.allow[0] = '\0';
    if (!allowed || !exchange->route)
        return false;

    MHD_get_connection_values(client->http, MHD_GET_ARGUMENT_KIND, take_parameter, exchange);
    if (exchange->failed)
        return false;
    bool waits = request_text(request, "follow") || request_text(request, "wait");
    return request->scope == SCOPE_NONE ||
           connections_begin_request(&client->services->connections, client->connection,
                                     request->scope, waits, &exchange->err);
}

enum MHD_Result exchange_take_headers(struct exchange *exchange, const char *method,
                                      const char *path)
{
    snprintf(exchange->action, sizeof exchange->action, "%s %s", method, path);
    const char *length = header(exchange, "Content-Length");
    uint64_t declared_bytes = length ? strtoull(length, NULL, 10) : 0;
    exchange->failed = !admit(exchange, method, path) ||
                       (declared_bytes > REQUEST_MAX_BODY_BYTES && !too_large(&exchange->err));

    /* Answering now spares us the body, but costs the connection. No public route needs a body. */
    bool has_body = declared_bytes > 0 || header(exchange, "Transfer-Encoding");
    exchange->body_unread = has_body && (exchange->failed || exchange->request.scope == SCOPE_NONE);
    return exchange->body_unread ? exchange_answer(exchange) : MHD_YES;
}

/* A chunked body shows its size only as it comes, and libmicrohttpd takes no response in the middle
 * of one. So the rest of one that is too large is discarded, for a while. */
enum MHD_Result exchange_take_body(struct exchange *exchange, const char *bytes, size_t size)
{
    struct writer *body = &exchange->request.body;
    if (clock_monotonic_ns() >= exchange->body_deadline_ns)
        return MHD_NO;
    if (exchange->failed)
        return MHD_YES;
    if (size > REQUEST_MAX_BODY_BYTES - body->size) {
        exchange->failed = !too_large(&exchange->err);
        exchange->body_deadline_ns = clock_deadline_ns(MAX_DISCARD_MS);
    } else {
        writer_bytes(body, bytes, size);
    }
    return body->failed ? MHD_NO : MHD_YES;
}

/* The process is then named by its id, so that the handler can't meet another. */
static bool check_first_use(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    bool wants_attach = true;
    if (!request_flag(request, "attach", &wants_attach, &exchange->err))
        return false;
    json_t *process = agent_get_process(request->agent, request->subject, &exchange->err);
    const char *id, *name, *mode;
    bool ok = process && (json_unpack(process, "{s:s, s:s, s:s}", "id", &id, "name", &name, "mode",
                                      &mode) == 0 ||
                          error_out_of_memory(&exchange->err));
    if (ok)
        snprintf(request->subject, sizeof request->subject, "%s", id);
    if (ok && strcmp(mode, "none") == 0 && !wants_attach) {
        ok = error_set(&exchange->err, ERR_UNSUPPORTED, "clrprobe is not attached to %s", name);
    } else if (ok && strcmp(mode, "none") == 0) {
        exchange->audited = request->scope == SCOPE_FULL;
        ok = request->scope == SCOPE_FULL ||
             error_set(&exchange->err, ERR_UNSUPPORTED,
                       "clrprobe is not attached to %s yet, and the read token never causes an "
                       "attach; first POST /v1/processes/%s/attach with the full token",
                       name, id);
    }
    json_decref(process);
    return ok;
}

static bool handle(struct exchange *exchange)
{
    return (exchange->route->access != ACCESS_INSPECT || check_first_use(exchange)) &&
           exchange->route->handle(&exchange->request, &exchange->response, &exchange->err);
}

enum MHD_Result exchange_answer(struct exchange *exchange)
{
    struct client *client = exchange->client;
    struct response *response = &exchange->response;
    if (exchange->answered) /* a response is dropped, not queued, while the server stops */
        return MHD_NO;
    exchange->answered = true;
    exchange->failed = exchange->failed || !handle(exchange);
    writer_free(&exchange->request.body);
    if (exchange->failed) {
        if (exchange->err.kind == ERR_INTERNAL)
            log_line("a request failed: %s", exchange->err.detail);
        response_problem(response, &exchange->err);
    }
    if (exchange->audited)
        audit_action(&client->caller, exchange->action, response->status, response->audit);
    return sender_start(&exchange->sender, client->http, client->transport.fd, response);
}

static void stop_abandoned_capture(struct exchange *exchange)
{
    const char *id = exchange->response.capture_id;
    struct error err;
    json_t *stopped = agent_stop_capture(exchange->request.agent, id, &err);
    if (stopped)
        audit_action(&exchange->client->caller, "left, which stops the capture", MHD_HTTP_OK,
                     exchange->response.audit);
    else if (err.kind != ERR_NOT_FOUND)
        log_line("cannot stop capture %s, whose client has left: %s", id, err.detail);
    json_decref(stopped);
}

void exchange_close(struct exchange *exchange, bool delivered)
{
    struct client *client = exchange->client;
    struct response *response = &exchange->response;
    connections_end_request(&client->services->connections, client->connection);
    response_clear(response);
    if (response->stop_capture_if_cut && (!delivered || exchange->failed))
        stop_abandoned_capture(exchange);
    if (exchange->body_unread && delivered)
        transport_drain(&client->transport);
    json_decref(response->audit);
    writer_free(&exchange->request.body);
    free(exchange);
}
