#include "api/routes/handlers.h"

#include "agent/captures/report.h"
#include "agent/kinds/kinds.h"
#include "agent/render/members.h"
#include "agent/render/times.h"
#include "agent/support/document.h"
#include "api/routes/openapi.h"

#include <stdio.h>

enum {
    DEFAULT_LIST_ITEMS = 100,
    MAX_LISTED_CAPTURES = 1000,
    MAX_LISTED_METHODS = 10000
};

bool handle_health(const struct request *request, struct response *response, struct error *err)
{
    (void)request;
    static const char body[] = "{\"status\": \"ok\"}\n";
    return response_bytes(response, MEDIA_JSON, reader_of(body, strlen(body)), err);
}

bool handle_metrics(const struct request *request, struct response *response, struct error *err)
{
    response->status = 200;
    response->media_type = "text/plain; version=0.0.4; charset=utf-8";
    return agent_write_metrics(request->agent, &response->body, err);
}

bool handle_info(const struct request *request, struct response *response, struct error *err)
{
    json_t *limits = agent_limits(request->agent);
    json_object_set_new(limits, "body_bytes", json_integer(REQUEST_MAX_BODY_BYTES));
    char storage[40];
    struct writer started = writer_fixed(storage, sizeof storage);
    times_write_rfc3339(&started, request->agent_started_ns);
    json_t *info =
        json_pack("{s:s, s:s, s:s, s:o, s:o}", "version", CLRPROBE_VERSION, "started",
                  writer_as_text(&started), "scope", bearer_tokens_scope_name(request->scope),
                  "limits", limits, "settings", agent_settings(request->agent));
    return info ? response_json(response, 200, info, err) : error_out_of_memory(err);
}

bool handle_openapi(const struct request *request, struct response *response, struct error *err)
{
    (void)request;
    return response_json(response, 200, document_checked(openapi_document(), err), err);
}

bool handle_list_processes(const struct request *request, struct response *response,
                           struct error *err)
{
    return response_json(response, 200, agent_list_processes(request->agent, err), err);
}

bool handle_get_process(const struct request *request, struct response *response, struct error *err)
{
    return response_json(response, 200, agent_get_process(request->agent, request->subject, err),
                         err);
}

static bool send_changed_process(struct response *response, json_t *process, struct error *err)
{
    response->audit =
        json_pack("{s:{s:O, s:O, s:O}}", "process", "id", json_object_get(process, "id"), "pid",
                  json_object_get(process, "pid"), "name", json_object_get(process, "name"));
    return response_json(response, 200, process, err);
}

bool handle_modules(const struct request *request, struct response *response, struct error *err)
{
    return response_json(response, 200, agent_list_modules(request->agent, request->subject, err),
                         err);
}

bool handle_attach(const struct request *request, struct response *response, struct error *err)
{
    return send_changed_process(response, agent_attach(request->agent, request->subject, err), err);
}

bool handle_detach(const struct request *request, struct response *response, struct error *err)
{
    return send_changed_process(response, agent_detach(request->agent, request->subject, err), err);
}

bool handle_get_masks(const struct request *request, struct response *response, struct error *err)
{
    return response_json(response, 200,
                         agent_change_masks(request->agent, request->subject, NULL, err), err);
}

bool handle_change_masks(const struct request *request, struct response *response,
                         struct error *err)
{
    json_t *body = request_json(request, err);
    json_t *masks = body ? agent_change_masks(request->agent, request->subject, body, err) : NULL;
    if (masks)
        response->audit = json_pack("{s:O}", "masks", body);
    json_decref(body);
    return response_json(response, 200, masks, err);
}

bool handle_methods(const struct request *request, struct response *response, struct error *err)
{
    uint64_t limit = DEFAULT_LIST_ITEMS;
    if (!request_number(request, "limit", 1, MAX_LISTED_METHODS, &limit, err))
        return false;
    const char *query = request_text(request, "q");
    json_t *found =
        agent_search_methods(request->agent, request->subject, query ? query : "", limit, err);
    return response_json(response, 200, found, err);
}

bool handle_list_captures(const struct request *request, struct response *response,
                          struct error *err)
{
    uint64_t limit = DEFAULT_LIST_ITEMS;
    if (!request_number(request, "limit", 1, MAX_LISTED_CAPTURES, &limit, err))
        return false;
    json_t *page = agent_list_captures(request->agent, request_text(request, "rule"), limit,
                                       request_text(request, "before"), err);
    return response_json(response, 200, page, err);
}

static bool send_events(struct agent *agent, const char *id, const struct event_query *query,
                        struct response *response, struct error *err)
{
    const char *media_type = query->format == FORMAT_TEXT ? MEDIA_TEXT : MEDIA_NDJSON;
    return response_stream(response, query->bare ? MEDIA_BYTES : media_type,
                           agent_open_events(agent, id, query, err), err);
}

static const char *const report_media_types[FORMAT_COUNT] = {[FORMAT_JSON] = MEDIA_JSON,
                                                             [FORMAT_TEXT] = MEDIA_TEXT,
                                                             [FORMAT_PPROF] = MEDIA_BYTES,
                                                             [FORMAT_FOLDED] = MEDIA_TEXT};

static bool send_report(struct agent *agent, const char *id, enum output_format format, bool wait,
                        struct response *response, struct error *err)
{
    return response_stream(response, report_media_types[format],
                           agent_open_report(agent, id, format, wait, err), err);
}

static bool read_start_options(const struct request *request, struct event_query *query, bool *wait,
                               struct error *err)
{
    if (!request_flag(request, "follow", &query->follow, err) ||
        !request_flag(request, "bare", &query->bare, err) ||
        !request_flag(request, "wait", wait, err) || !request_format(request, &query->format, err))
        return false;
    if (query->bare && !query->follow)
        return error_set(err, ERR_INVALID, "bare applies to events; add follow=true");
    if (query->follow && *wait)
        return error_set(err, ERR_INVALID,
                         "choose either follow=true, for the events as they come, or wait=true, "
                         "for the report at the end");
    if ((query->format == FORMAT_PPROF || query->format == FORMAT_FOLDED) && !*wait)
        return error_set(err, ERR_INVALID, "%s is a format of reports; use it with wait=true",
                         output_format_name(query->format));
    if (query->format != FORMAT_JSON && !query->follow && !*wait)
        return error_set(err, ERR_INVALID,
                         "format applies to events and reports; add follow=true or wait=true");
    return true;
}

/* So that no capture starts whose report would be refused. */
static bool check_report_format(const json_t *body, enum output_format format, struct error *err)
{
    const struct kind *kind = kinds_find(member_text(body, "kind"));
    return !kind || report_check_format(kind, format, err);
}

/* Not the condition, which quotes the app's data. */
static json_t *summarize_for_audit(const json_t *capture)
{
    const json_t *request = json_object_get(capture, "request");
    return json_pack(
        "{s:O*, s:O*, s:O*, s:O*, s:O*, s:O*}", "capture", json_object_get(capture, "id"), "kind",
        json_object_get(capture, "kind"), "process", json_object_get(capture, "process"), "methods",
        json_object_get(request, "methods"), "types", json_object_get(request, "types"), "fields",
        json_object_get(request, "fields"));
}

bool handle_start_capture(const struct request *request, struct response *response,
                          struct error *err)
{
    struct event_query query = {.limit = UINT64_MAX};
    bool wait = false;
    json_t *body =
        read_start_options(request, &query, &wait, err) ? request_json(request, err) : NULL;
    json_t *capture = body && check_report_format(body, query.format, err)
                          ? agent_start_capture(request->agent, body, err)
                          : NULL;
    json_decref(body);
    if (!capture)
        return false;

    response->audit = summarize_for_audit(capture);
    char *id = response->capture_id;
    snprintf(id, RESPONSE_ID_BYTES, "%s", json_string_value(json_object_get(capture, "id")));
    snprintf(response->location, sizeof response->location, "/v1/captures/%s", id);
    if (!query.follow && !wait)
        return response_json(response, 201, capture, err);
    json_decref(capture);
    response->stop_capture_if_cut = query.follow;
    return wait ? send_report(request->agent, id, query.format, true, response, err)
                : send_events(request->agent, id, &query, response, err);
}

bool handle_get_capture(const struct request *request, struct response *response, struct error *err)
{
    return response_json(response, 200, agent_get_capture(request->agent, request->subject, err),
                         err);
}

bool handle_stop_capture(const struct request *request, struct response *response,
                         struct error *err)
{
    return response_json(response, 200, agent_stop_capture(request->agent, request->subject, err),
                         err);
}

bool handle_delete_capture(const struct request *request, struct response *response,
                           struct error *err)
{
    response->status = 204;
    return agent_delete_capture(request->agent, request->subject, err);
}

bool handle_events(const struct request *request, struct response *response, struct error *err)
{
    struct event_query query = {.limit = UINT64_MAX};
    return request_number(request, "after", 0, INT64_MAX, &query.after_seq, err) &&
           request_number(request, "limit", 1, INT64_MAX, &query.limit, err) &&
           request_flag(request, "follow", &query.follow, err) &&
           request_flag(request, "bare", &query.bare, err) &&
           request_flag(request, "types", &query.with_types, err) &&
           request_format(request, &query.format, err) &&
           send_events(request->agent, request->subject, &query, response, err);
}

bool handle_report(const struct request *request, struct response *response, struct error *err)
{
    enum output_format format = FORMAT_JSON;
    bool wait = false;
    return request_flag(request, "wait", &wait, err) && request_format(request, &format, err) &&
           send_report(request->agent, request->subject, format, wait, response, err);
}

bool handle_list_history(const struct request *request, struct response *response,
                         struct error *err)
{
    return response_json(response, 200, agent_list_history(request->agent, err), err);
}

bool handle_history(const struct request *request, struct response *response, struct error *err)
{
    struct history_query query = {request->subject, request->last_part,
                                  request_text(request, "from"), request_text(request, "to"),
                                  .format = FORMAT_JSON};
    uint64_t points = HISTORY_DEFAULT_POINTS;
    if (!request_number(request, "points", 0, HISTORY_MAX_POINTS, &points, err) ||
        !request_format(request, &query.format, err))
        return false;
    query.points = (uint32_t)points;
    response->status = 200;
    response->media_type = report_media_types[query.format];
    return agent_write_history(request->agent, &query, &response->body, err);
}

bool handle_export(const struct request *request, struct response *response, struct error *err)
{
    bool with_types = false;
    return request_flag(request, "types", &with_types, err) &&
           response_stream(response, MEDIA_JSON,
                           agent_open_export(request->agent, request->subject, with_types, err),
                           err);
}

bool handle_list_rules(const struct request *request, struct response *response, struct error *err)
{
    return response_json(response, 200, agent_list_rules(request->agent, err), err);
}

bool handle_get_rule(const struct request *request, struct response *response, struct error *err)
{
    return response_json(response, 200, agent_get_rule(request->agent, request->subject, err), err);
}

static json_t *summarize_rule_for_audit(const json_t *rule)
{
    const json_t *requests = json_object_get(rule, "captures");
    json_t *captures = json_array();
    for (size_t i = 0; i < json_array_size(requests); i++) {
        const json_t *request = json_array_get(requests, i);
        captures = document_append(captures, json_pack("{s:O*, s:O*}", "kind",
                                                       json_object_get(request, "kind"), "methods",
                                                       json_object_get(request, "methods")));
    }
    return json_pack("{s:O, s:O*, s:O, s:o*}", "rule", json_object_get(rule, "name"), "process",
                     json_object_get(rule, "process"), "on", json_object_get(rule, "on"),
                     "captures", captures);
}

bool handle_put_rule(const struct request *request, struct response *response, struct error *err)
{
    bool is_new = false;
    json_t *body = request_json(request, err);
    json_t *rule = body ? agent_put_rule(request->agent, body, &is_new, err) : NULL;
    json_decref(body);
    if (!rule)
        return false;
    response->audit = summarize_rule_for_audit(rule);
    snprintf(response->location, sizeof response->location, "/v1/rules/%s",
             member_text(rule, "name"));
    return response_json(response, is_new ? 201 : 200, rule, err);
}

bool handle_delete_rule(const struct request *request, struct response *response, struct error *err)
{
    response->status = 204;
    return agent_delete_rule(request->agent, request->subject, err);
}
