#include "tests/support/capture.h"

#include "tests/support/fixture.h"

static struct http_reply *post(struct sidecar *sidecar, const char *query, const char *json)
{
    json_t *request = doc_make("%s", json);
    if (!json_object_get(request, "kind"))
        json_object_set_new(request, "kind", json_string("arguments"));
    return sidecar_open(sidecar, "POST", textf("/v1/captures%s", query), doc_dump(request));
}

struct capture *capture_open(struct sidecar *sidecar, const char *query, struct http_reply **reply,
                             const char *format, ...)
{
    const char *json;
    FORMAT_ARGUMENTS(json, format);
    *reply = sidecar_expect(post(sidecar, query, json), *query ? 200 : 201);
    struct capture *capture = fixture_allocate(sizeof *capture);
    capture->sidecar = sidecar;
    capture->path = http_header(*reply, "Location");
    assert_contains(capture->path, "/v1/captures/");
    return capture;
}

struct capture *capture_start(struct sidecar *sidecar, const char *format, ...)
{
    const char *json;
    FORMAT_ARGUMENTS(json, format);
    struct http_reply *reply;
    struct capture *capture = capture_open(sidecar, "", &reply, "%s", json);
    capture->doc = doc_parse(http_read_all(reply));
    return capture;
}

const char *capture_refused(struct sidecar *sidecar, int status, const char *format, ...)
{
    const char *json;
    FORMAT_ARGUMENTS(json, format);
    struct http_reply *reply = sidecar_expect(post(sidecar, "", json), status);
    return doc_text(doc_parse(http_read_all(reply)), "detail");
}

json_t *capture_get(struct capture *capture)
{
    return capture->doc = sidecar_get(capture->sidecar, "%s", capture->path);
}

json_t *capture_stop(struct capture *capture)
{
    const char *path = textf("%s/stop", capture->path);
    return capture->doc = sidecar_call(capture->sidecar, 200, "POST", path, NULL);
}

json_t *capture_await_end(struct capture *capture)
{
    wait_until(strcmp(doc_text(capture_get(capture), "state"), "running") != 0);
    return capture->doc;
}

json_t *capture_report(const struct capture *capture)
{
    return sidecar_get(capture->sidecar, "%s/report", capture->path);
}

const char *capture_report_as(const struct capture *capture, const char *format)
{
    return sidecar_get_text(capture->sidecar, "%s/report?format=%s", capture->path, format);
}

json_t *capture_events(struct capture *capture, const char *query)
{
    const char *path = textf("%s/events%s", capture->path, query);
    struct http_reply *reply =
        sidecar_expect(sidecar_open(capture->sidecar, "GET", path, NULL), 200);
    json_t *events = doc_make("[]");
    for (const char *line; (line = http_read_line(reply));)
        json_array_append(events, doc_parse(line));
    return events;
}

json_t *capture_finish(struct capture *capture)
{
    json_t *doc = capture_stop(capture);
    assert_json(doc, "state", "'done'");
    json_t *events = capture_events(capture, "");
    size_t count = json_array_size(events);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(doc_integer(json_array_get(events, i), "seq"), i + 1);

    assert_json(doc, "stats.recorded", "%zu", count);
    int64_t lost = doc_integer(doc, "stats.skipped") + doc_integer(doc, "stats.dropped");
    assert_json(doc, "stats.matched", "%zu", count + (size_t)lost);
    return events;
}

struct capture **capture_start_other_kinds(struct sidecar *sidecar)
{
    static const char *const requests[] = {
        "'kind':'cpu','hz':500", "'kind':'stacks','samples':1000,'interval':'1s'",
        "'kind':'exceptions'",   "'kind':'allocations'",
        "'kind':'contention'",   "'kind':'gc'",
    };
    struct capture **captures = fixture_allocate(sizeof(void * [COUNT_OF(requests) + 1]));
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        captures[i] = capture_start(sidecar, "{%s,'duration':'1h'}", requests[i]);
    return captures;
}

void capture_finish_other_kinds(struct capture **captures)
{
    for (; *captures; captures++) {
        assert_json_has(capture_stop(*captures), "", "{'state':'done','end_reason':'stopped'}");
        assert_true(json_object_size(capture_report(*captures)) > 0);
    }
}

json_t *capture_real_frames(json_t *stack)
{
    for (size_t i = json_array_size(stack); i-- > 0;)
        if (json_object_get(json_array_get(stack, i), "inlined"))
            json_array_remove(stack, i);
    return stack;
}
