/* The HTTP side of the API: its shapes, its streams, and its answers to bad input. */
#include "tests/support/e2e.h"
#include "tests/support/schema.h"
#include "tests/support/shell.h"

#define TWICE "{\"kind\":\"arguments\",\"methods\":\"Program.Twice\"}"

TEST(replies_and_examples_fit_the_openapi_document)
{
    struct app *app = app_start("idle");
    struct sidecar *sidecar = sidecar_start(app);
    json_t *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    const char *name;
    json_t *schema;
    json_object_foreach (doc_find(openapi, "components.schemas"), name, schema) {
        json_t *examples = json_object_get(schema, "examples");
        for (size_t i = 0; i < json_array_size(examples); i++)
            schema_check(openapi, name, json_array_get(examples, i));
    }

    schema_check(openapi, "Health", sidecar_get(sidecar, "/healthz"));
    schema_check(openapi, "Info", sidecar_get(sidecar, "/v1/info"));
    schema_check(openapi, "ProcessList", sidecar_get(sidecar, "/v1/processes"));
    schema_check(openapi, "Problem", sidecar_call(sidecar, 404, "GET", "/v1/captures/none", NULL));
    schema_check(openapi, "ModuleList", sidecar_get(sidecar, "/v1/processes/idle/modules"));
    schema_check(openapi, "MethodList", sidecar_get(sidecar, "/v1/processes/idle/methods?q=Twice"));
    schema_check(openapi, "Process", sidecar_get(sidecar, "/v1/processes/default"));

    struct capture *capture =
        capture_start(sidecar, "{'methods':'Twice','label':'a','when':'value > 1'}");
    schema_check(openapi, "Capture", capture->doc);
    app_expect(app, "Twice 21", "42");
    schema_check(openapi, "Event", doc_find(capture_finish(capture), "[0]"));
    schema_check(openapi, "CaptureList", sidecar_get(sidecar, "/v1/captures"));
    schema_check(openapi, "Report", capture_report(capture));
    schema_check(openapi, "Export", sidecar_get(sidecar, "%s/export", capture->path));
}

TEST(a_follower_that_leaves_stops_the_capture_and_a_waiter_does_not)
{
    struct app *app = app_start("idle");
    struct sidecar *sidecar = sidecar_start(app);
    struct http_reply *follower, *leaver, *waiter;
    struct capture *left = capture_open(sidecar, "?wait=true", &leaver, "{'methods':'Twice'}");
    http_hang_up(leaver);
    capture_open(sidecar, "?wait=true", &waiter, "{'methods':'Twice','max_events':1}");
    struct capture *followed =
        capture_open(sidecar, "?follow=true", &follower, "{'methods':'Twice'}");
    assert_string_equal(http_header(follower, "Content-Type"), "application/x-ndjson");

    app_expect(app, "Twice 4", "8");
    assert_json_has(doc_parse(http_read_line(follower)), "", "{'seq':1,'return':8}");
    assert_json(doc_parse(http_read_all(waiter)), "capture.end_reason", "'max_events'");
    http_hang_up(follower);
    assert_json(capture_await_end(followed), "end_reason", "'stopped'");
    assert_json(capture_get(left), "state", "'running'");

    struct http_reply *reader =
        sidecar_open(sidecar, "GET", textf("%s/events?follow=true", left->path), NULL);
    assert_json(doc_parse(http_read_line(reader)), "arguments", "{'value':4}");
    sidecar_stop(sidecar);
    assert_null(http_read_line(reader));
}

static const struct refusal {
    const char *method, *path, *body;
    int status;
    const char *words;
} refusals[] = {
    {"POST", "/v1/captures", "", 400, "the body is empty"},
    {"POST", "/v1/captures", "{\"kind\":\n\"arguments\",}", 400, "line 2, column 13"},
    {"POST", "/v1/captures", "[]", 400, "must be a JSON object"},
    {"POST", "/v1/captures", "{\"kind\":\"\xff\"}", 400, "UTF-8"},
    {"POST", "/v1/captures", "{\"kind\":\"cpu\",\"kind\":\"gc\"}", 400, "duplicate"},
    {"POST", "/v1/captures", "{\"kind\":\"argumets\"}", 400, "did you mean \"arguments\""},
    {"POST", "/v1/captures", "{\"kind\":\"arguments\",\"method\":\"Twice\"}", 400,
     "did you mean \"methods\""},
    {"POST", "/v1/captures", "{\"kind\":\"arguments\",\"methods\":\"Twice\",\"depth\":9}", 400,
     "depth"},
    {"POST", "/v1/captures", "{\"kind\":\"arguments\",\"methods\":\"Twice\",\"duration\":\"25h\"}",
     400, "duration"},
    {"POST", "/v1/captures", "{\"kind\":\"arguments\",\"methods\":\"Twice\",\"process\":\"idel\"}",
     404, "did you mean \"idle\""},
    {"POST", "/v1/captures?folow=true", TWICE, 400, "did you mean \"follow\""},
    {"POST", "/v1/captures?follow=maybe", TWICE, 400, "true or false"},
    {"POST", "/v1/captures?follow=true&wait=true", TWICE, 400, "either"},
    {"POST", "/v1/captures?follow=true&format=txt", TWICE, 400, "did you mean \"text\""},
    {"GET", "/v1/captures?limit=-1", NULL, 400, "from 1 to 1000"},
    {"GET", "/v1/captures/nothing/events", NULL, 404, "nothing"},
    {"GET", "/v1/captures/..%2ftoken", NULL, 404, "no route"},
    {"GET", "/v1/processes/%ff%1b", NULL, 404, "no .NET process"},
    {"GET", "/v1/info%00x", NULL, 404, "no route"},
    {"GET", "/v1/proceses", NULL, 404, "did you mean /v1/processes?"},
    {"PUT", "/v1/captures", "{}", 405, "use GET, POST"},
};

TEST(bad_input_gets_a_problem_that_names_the_cause_and_changes_nothing)
{
    struct sidecar *sidecar = sidecar_start(app_start("idle"));
    for (const struct refusal *r = refusals; r < refusals + COUNT_OF(refusals); r++) {
        struct http_reply *reply =
            sidecar_expect(sidecar_open(sidecar, r->method, r->path, r->body), r->status);
        assert_string_equal(http_header(reply, "Content-Type"), "application/problem+json");
        json_t *problem = doc_parse(http_read_all(reply));
        assert_int_equal(doc_integer(problem, "status"), r->status);
        assert_contains(doc_text(problem, "detail"), r->words);
    }
    assert_json(sidecar_get(sidecar, "/v1/processes/idle"), "mode", "'none'");
    assert_contains(capture_refused(sidecar, 404, "{'methods':'Program.Twise'}"), "Program.Twice");
    assert_json(sidecar_get(sidecar, "/v1/captures"), "captures", "[]");
}

TEST(a_body_may_have_a_bom_and_crlf_and_fill_one_mebibyte_but_no_more)
{
    struct sidecar *sidecar = sidecar_start(app_start("idle"));
    const char *saved =
        "\xef\xbb\xbf{\r\n\"kind\":\"arguments\",\r\n\"methods\":\"Twice\"\r\n}\r\n";
    sidecar_expect(sidecar_open(sidecar, "POST", "/v1/captures", saved), 201);
    sidecar_expect(sidecar_open(sidecar, "POST", "/v1/captures", textf("%1048576s", TWICE)), 201);

    shell_with(sidecar, "printf %%1048577s '" TWICE "' >large; printf %%1000000s | tr ' ' [ >deep");
    static const char *const ways[] = {"", "-H Expect:", "-H 'Transfer-Encoding: chunked'"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const char *reply =
            shell_with(sidecar, "api /v1/captures --data-binary @large %s", ways[i]);
        assert_contains(reply, "limit of 1 MiB");
        assert_contains(reply, "status 413");
    }
    assert_contains(shell_with(sidecar, "api /v1/captures -d @deep"), "status 400");
    assert_int_equal(doc_length(sidecar_get(sidecar, "/v1/captures"), "captures"), 2);
}

TEST(plain_http_and_a_missing_or_wrong_token_are_told_what_to_do)
{
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = fixture_folder("empty"));
    const char *plain = shell_with(sidecar, "url=${url/https/http}; api /v1/info");
    assert_contains(plain, "use https://");
    assert_contains(plain, "status 400");

    const char *missing = shell_with(sidecar, "curl -i --cacert cert.pem $url/v1/info");
    assert_contains(missing, "401 Unauthorized");
    assert_contains(missing, "WWW-Authenticate: Bearer");
    assert_contains(missing, "the token is missing");
    const char *wrong = shell_with(sidecar, "token=${token%%?}; api /v1/captures -d '" TWICE "'");
    assert_contains(wrong, "the token is wrong");
    assert_contains(wrong, "status 401");
}

E2E_MAIN(e2e_test(replies_and_examples_fit_the_openapi_document),
         e2e_test(a_follower_that_leaves_stops_the_capture_and_a_waiter_does_not),
         e2e_test(bad_input_gets_a_problem_that_names_the_cause_and_changes_nothing),
         e2e_test(a_body_may_have_a_bom_and_crlf_and_fill_one_mebibyte_but_no_more),
         e2e_test(plain_http_and_a_missing_or_wrong_token_are_told_what_to_do))
