#include "api/routes/routes.h"

#include "agent/support/nearest.h"
#include "api/routes/handlers.h"
#include "api/routes/page.h"

#include <stdio.h>

const struct route routes[] = {
    {"GET", "/", ACCESS_PUBLIC, page_serve, {0}},
    {"GET", PAGE_FOLDER "{file}", ACCESS_PUBLIC, page_serve, {0}},
    {"GET", "/healthz", ACCESS_LIVENESS, handle_health, {0}},
    {"GET", "/metrics", ACCESS_METRICS, handle_metrics, {0}},
    {"GET", "/v1/info", ACCESS_READ, handle_info, {0}},
    {"GET", "/v1/openapi.json", ACCESS_READ, handle_openapi, {0}},
    {"GET", "/v1/processes", ACCESS_READ, handle_list_processes, {0}},
    {"GET", "/v1/processes/{process}", ACCESS_READ, handle_get_process, {0}},
    {"POST", "/v1/processes/{process}/attach", ACCESS_CONTROL, handle_attach, {0}},
    {"POST", "/v1/processes/{process}/detach", ACCESS_CONTROL, handle_detach, {0}},
    {"GET", "/v1/processes/{process}/masks", ACCESS_INSPECT, handle_get_masks, {"attach"}},
    {"PATCH", "/v1/processes/{process}/masks", ACCESS_CONTROL, handle_change_masks, {0}},
    {"GET", "/v1/processes/{process}/modules", ACCESS_INSPECT, handle_modules, {"attach"}},
    {"GET", "/v1/processes/{process}/methods", ACCESS_INSPECT, handle_methods, {"q", "limit"}},
    {"GET",
     "/v1/processes/{process}/history/{kind}",
     ACCESS_READ,
     handle_history,
     {"from", "to", "points", "format"}},
    {"GET", "/v1/history", ACCESS_READ, handle_list_history, {0}},
    {"GET", "/v1/captures", ACCESS_READ, handle_list_captures, {"limit", "before", "rule"}},
    {"POST",
     "/v1/captures",
     ACCESS_CONTROL,
     handle_start_capture,
     {"follow", "wait", "format", "bare"}},
    {"GET", "/v1/captures/{id}", ACCESS_READ, handle_get_capture, {0}},
    {"DELETE", "/v1/captures/{id}", ACCESS_CONTROL, handle_delete_capture, {0}},
    {"POST", "/v1/captures/{id}/stop", ACCESS_CONTROL, handle_stop_capture, {0}},
    {"GET",
     "/v1/captures/{id}/events",
     ACCESS_READ,
     handle_events,
     {"after", "limit", "follow", "format", "bare", "types"}},
    {"GET", "/v1/captures/{id}/report", ACCESS_READ, handle_report, {"wait", "format"}},
    {"GET", "/v1/captures/{id}/export", ACCESS_READ, handle_export, {"types"}},
    {"GET", "/v1/rules", ACCESS_READ, handle_list_rules, {0}},
    {"POST", "/v1/rules", ACCESS_CONTROL, handle_put_rule, {0}},
    {"GET", "/v1/rules/{name}", ACCESS_READ, handle_get_rule, {0}},
    {"DELETE", "/v1/rules/{name}", ACCESS_CONTROL, handle_delete_rule, {0}},
};
const size_t route_count = COUNT_OF(routes);

enum {
    MAX_PATH_BYTES = REQUEST_SUBJECT_BYTES + 128
};

/* The first variable is a path's third part, but for the page's files, which may be in folders.
 * Empty when there is none, or it is too long. */
static void take_subject(const char *path, char subject[REQUEST_SUBJECT_BYTES])
{
    bool is_file = starts_with(path, PAGE_FOLDER);
    for (int part = 0; part < (is_file ? 1 : 2) && *path; part++)
        path = strchrnul(path + 1, '/');
    path += *path == '/';
    size_t size = is_file ? strlen(path) : strcspn(path, "/");
    snprintf(subject, REQUEST_SUBJECT_BYTES, "%.*s", size < REQUEST_SUBJECT_BYTES ? (int)size : 0,
             path);
}

/* The path that a route has for the request's variables. False if it needs a subject and there is
 * none. */
static bool fill_pattern(const char *pattern, const struct request *request,
                         char path[MAX_PATH_BYTES])
{
    const char *open = strchrnul(pattern, '{'), *rest = *open ? strchr(open, '}') + 1 : open;
    const char *second = strchrnul(rest, '{');
    snprintf(path, MAX_PATH_BYTES, "%.*s%s%.*s%s", (int)(open - pattern), pattern,
             *open ? request->subject : "", (int)(second - rest), rest,
             *second ? request->last_part : "");
    return !*open || *request->subject;
}

static void explain_unknown(const char *path, const struct request *request, struct error *err)
{
    char candidates[COUNT_OF(routes)][MAX_PATH_BYTES];
    struct nearest search = {.typed = path};
    for (size_t i = 0; i < route_count; i++)
        if (routes[i].access != ACCESS_PUBLIC &&
            fill_pattern(routes[i].pattern, request, candidates[i]))
            nearest_consider(&search, candidates[i]);
    error_set(err, ERR_NOT_FOUND, "there is no route %.200s; ", path);
    if (search.best)
        error_append(err, "did you mean %.200s? ", search.best);
    error_append(err, "GET /v1/openapi.json lists them all");
}

const struct route *routes_find(const char *method, const char *path, struct request *request,
                                struct response *response, struct error *err)
{
    take_subject(path, request->subject);
    snprintf(request->last_part, sizeof request->last_part, "%s", basename(path));
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    char storage[sizeof response->allow], candidate[MAX_PATH_BYTES];
    struct writer others = writer_fixed(storage, sizeof storage);
    for (const struct route *route = routes; route < routes + route_count; route++) {
        if (!fill_pattern(route->pattern, request, candidate) || strcmp(candidate, path) != 0)
            continue;
        if (strcmp(route->method, wanted) == 0)
            return route;
        writer_format(&others, "%s%s", others.size > 0 ? ", " : "", route->method);
    }
    snprintf(response->allow, sizeof response->allow, "%s", writer_as_text(&others));
    if (response->allow[0])
        error_set(err, ERR_INVALID, "%.200s does not take %.20s; use %s", path, method,
                  response->allow);
    else
        explain_unknown(path, request, err);
    return NULL;
}
