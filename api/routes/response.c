#include "api/routes/response.h"

#include "agent/support/document.h"

struct problem {
    unsigned status;
    const char *type, *title;
};

static const struct problem problems[ERR_KIND_COUNT] = {
    [ERR_INVALID] = {400, "/problems/invalid", "Invalid request"},
    [ERR_UNAUTHORIZED] = {401, "/problems/unauthorized", "Unauthorized"},
    [ERR_FORBIDDEN] = {403, "/problems/forbidden", "Forbidden"},
    [ERR_NOT_FOUND] = {404, "/problems/not-found", "Not found"},
    [ERR_UNSUPPORTED] = {409, "/problems/unsupported", "Not possible"},
    [ERR_SHUTTING_DOWN] = {409, "/problems/unsupported", "Not possible"},
    [ERR_VERSION] = {409, "/problems/unsupported", "Not possible"},
    [ERR_DAMAGED] = {409, "/problems/unsupported", "Not possible"},
    [ERR_TOO_LARGE] = {413, "/problems/too-large", "Too large"},
    [ERR_BUSY] = {429, "/problems/busy", "Too many at once"},
    [ERR_INTERNAL] = {500, "/problems/internal", "Internal error"},
    [ERR_TIMEOUT] = {504, "/problems/timeout", "The process did not answer"},
};
static const struct problem wrong_method = {405, "/problems/method-not-allowed",
                                            "Method not allowed"};

/* Indented, since people read it straight from curl. */
static bool write_json(struct writer *out, json_t *json)
{
    document_write(out, json, JSON_INDENT(2));
    writer_u8(out, '\n');
    json_decref(json);
    return !out->failed;
}

bool response_bytes(struct response *response, const char *media_type, struct reader bytes,
                    struct error *err)
{
    response->status = 200;
    response->media_type = media_type;
    writer_bytes(&response->body, bytes.next, bytes.left);
    return !response->body.failed || error_out_of_memory(err);
}

bool response_json(struct response *response, unsigned status, json_t *json, struct error *err)
{
    response->status = status;
    response->media_type = MEDIA_JSON;
    return json && (write_json(&response->body, json) || error_out_of_memory(err));
}

bool response_stream(struct response *response, const char *media_type, struct stream *stream,
                     struct error *err)
{
    response->status = 200;
    response->media_type = media_type;
    response->rest = stream;
    return stream && response_advance(response, err) != STREAM_FAILED;
}

enum stream_status response_advance(struct response *response, struct error *err)
{
    writer_rewind(&response->body, 0);
    enum stream_status status = stream_read(response->rest, &response->body, err);
    if (response->body.failed) {
        error_out_of_memory(err);
        return STREAM_FAILED;
    }
    if (status == STREAM_END) {
        stream_close(response->rest);
        response->rest = NULL;
    }
    return status;
}

static json_t *place_json(const struct error_place *place)
{
    return json_pack("{s:s, s:o*, s:i, s:i}", "field", place->field, "item",
                     place->item < 0 ? NULL : json_integer(place->item), "column",
                     (int)place->column, "length", (int)place->length);
}

void response_problem(struct response *response, const struct error *err)
{
    const struct problem *problem =
        &problems[err->kind < ERR_KIND_COUNT ? err->kind : ERR_INTERNAL];
    if (response->allow[0])
        problem = &wrong_method;
    response_clear(response);
    response->status = problem->status;
    response->media_type = MEDIA_PROBLEM;
    json_t *body = json_pack("{s:s, s:s, s:i, s:s}", "type", problem->type, "title", problem->title,
                             "status", (int)problem->status, "detail", err->detail);
    if (body && err->kind == ERR_INVALID && err->place.field)
        json_object_set_new(body, "at", place_json(&err->place));
    if (!write_json(&response->body, body))
        response_clear(response);
}

void response_clear(struct response *response)
{
    writer_free(&response->body);
    stream_close(response->rest);
    response->rest = NULL;
    response->media_type = NULL;
}
