/* What each token may do, how tokens are replaced, and what the log keeps. */
#include "tests/support/e2e.h"
#include "tests/support/shell.h"

#include <ctype.h>

#define READ_TOKEN "a-token-that-only-reads"
#define METRICS_TOKEN "a-token-for-prometheus"

static struct sidecar *with_token(const struct sidecar *sidecar, const char *token)
{
    struct sidecar *copy = fixture_allocate(sizeof *copy);
    *copy = *sidecar;
    copy->token = token;
    return copy;
}

static long status_of(struct sidecar *sidecar, const char *token, const char *method,
                      const char *path)
{
    struct http_reply *reply = sidecar_open(with_token(sidecar, token), method, path, NULL);
    http_hang_up(reply);
    return reply->status;
}

/* The token files are as Notepad and `echo` save them. */
static struct sidecar *start_with_scopes(const struct app *app)
{
    const char *folder = fixture_folder("tokens");
    shell_in(folder, 0,
             "printf '\\xef\\xbb\\xbf" READ_TOKEN "\\r\\n' >read; echo " METRICS_TOKEN " >metrics");
    return sidecar_start(app, .flags = LIST("--read-token-file", textf("%s/read", folder),
                                            "--metrics-token-file", textf("%s/metrics", folder)));
}

static void check_route(struct sidecar *sidecar, const char *name, const char *pattern,
                        json_t *operation)
{
    char *method = textf("%s", name);
    for (char *c = method; *c; c++)
        *c = toupper((unsigned char)*c);
    const char *path = pattern;
    for (const char *open; (open = strchr(path, '{'));)
        path = textf("%.*s%s%s", (int)(open - path), path,
                     starts_with(open, "{kind}") ? "cpu" : "default", strchr(open, '}') + 1);
    const char *scope = json_string_value(doc_find(operation, "security[0].token[0]"));
    if (!scope) {
        assert_in_set(status_of(sidecar, NULL, method, path), ((uintmax_t[]){200, 404}), 2);
        return;
    }
    assert_int_equal(status_of(sidecar, NULL, method, path), 401);
    assert_int_equal(status_of(sidecar, "wrong", method, path), 401);
    long metrics = status_of(sidecar, METRICS_TOKEN, method, path);
    long read = status_of(sidecar, READ_TOKEN, method, path);
    assert_int_equal(metrics, strcmp(path, "/metrics") == 0 ? 200 : 403);
    if (strcmp(method, "GET") == 0)
        assert_in_set(read, ((uintmax_t[]){200, 404, 409}), 3);
    else
        assert_int_equal(read, 403);
}

/* A unit test shows that the document has exactly the routes of the table. */
TEST(every_route_refuses_each_token_that_should_not_pass)
{
    struct sidecar *sidecar = start_with_scopes(app_start("idle"));
    const char *pattern, *method;
    json_t *paths = doc_find(sidecar_get(sidecar, "/v1/openapi.json"), "paths"), *item, *operation;
    assert_non_null(json_object_get(paths, "/v1/captures"));
    json_object_foreach (paths, pattern, item) {
        json_object_foreach (item, method, operation)
            check_route(sidecar, method, pattern, operation);
    }

    struct sidecar *reader = with_token(sidecar, READ_TOKEN);
    assert_json(sidecar_get(reader, "/v1/info"), "scope", "'read'");
    assert_json(sidecar_get(sidecar, "/v1/info"), "scope", "'full'");
    const char *search = "/v1/processes/idle/methods?q=Twice";
    assert_contains(doc_text(sidecar_call(reader, 409, "GET", search, NULL), "detail"),
                    "never causes an attach");
    assert_json(sidecar_get(reader, "/v1/processes/idle"), "mode", "'none'");
    sidecar_call(sidecar, 200, "POST", "/v1/processes/idle/attach", NULL);
    assert_json(sidecar_get(reader, "%s", search), "methods[0].method", "'Program.Twice'");
}

static json_t *audit_lines(struct sidecar *sidecar)
{
    static const char mark[] = "clrprobe: audit: ";
    json_t *lines = doc_make("[]");
    for (const char *at = child_log(sidecar->child); (at = strstr(at, mark));) {
        at += strlen(mark);
        json_array_append(lines, doc_parse(textf("%.*s", (int)strcspn(at, "\n"), at)));
    }
    return lines;
}

TEST(each_change_has_an_audit_line_and_the_log_has_no_secret)
{
    struct app *app = app_start("idle", .environment = LIST("DB_PASSWORD=hunter2"));
    struct sidecar *sidecar = start_with_scopes(app);
    sidecar_get(sidecar, "/v1/processes/idle/methods?q=Twice");
    sidecar_get(sidecar, "/v1/processes/idle/methods?q=Twice");
    struct capture *capture = capture_start(sidecar, "{'methods':'Twice'}");
    app_expect(app, "Twice 123456789", "246913578");
    capture_stop(capture);
    assert_int_equal(status_of(sidecar, READ_TOKEN, "DELETE", capture->path), 403);
    sidecar_call(sidecar, 204, "DELETE", capture->path, NULL);
    sidecar_call(sidecar, 404, "DELETE", "/v1/captures/x%0aforged", NULL);

    assert_json_has(audit_lines(sidecar), "",
                    "[{'action':'GET /v1/processes/idle/methods','client':'127.0.0.1'},"
                    " {'action':'POST /v1/captures','status':201,'capture':'%s','scope':'full',"
                    "  'kind':'arguments','process':{'name':'idle'}},"
                    " {'action':'POST %s/stop','status':200},"
                    " {'action':'DELETE %s','status':403,'scope':'read'},"
                    " {'action':'DELETE %s','status':204},"
                    " {'action':'DELETE /v1/captures/x\\nforged'}]",
                    doc_text(capture->doc, "id"), capture->path, capture->path, capture->path);
    const char *const *secrets = LIST(sidecar->token, READ_TOKEN, "hunter2", "123456789");
    for (size_t i = 0; secrets[i]; i++)
        assert_lacks(child_log(sidecar->child), secrets[i]);
    assert_lacks(sidecar_get_text(sidecar, "/v1/processes"), "hunter2");
}

TEST(a_token_is_replaced_in_place_or_by_a_link_swap_and_a_bad_file_changes_nothing)
{
    const char *secret = fixture_folder("secret");
    shell_in(secret, 0,
             "mkdir v1 v2; echo the-first-read-token >v1/token\n"
             "echo the-second-read-token >v2/token; ln -s v1 ..data; ln -s ..data/token .");
    struct sidecar *sidecar = sidecar_start(
        NULL, .socket_dir = secret, .flags = LIST("--read-token-file", textf("%s/token", secret)));
    assert_int_equal(status_of(sidecar, "the-first-read-token", "GET", "/v1/info"), 200);

    shell_in(secret, 0, "ln -s v2 ..new; mv -T ..new ..data");
    child_await_log(sidecar->child, "reloaded the tokens");
    assert_int_equal(status_of(sidecar, "the-second-read-token", "GET", "/v1/info"), 200);
    assert_int_equal(status_of(sidecar, "the-first-read-token", "GET", "/v1/info"), 401);

    shell_in(secret, 0, ": >v2/token");
    assert_contains(child_await_log(sidecar->child, "the old tokens stay in use"), "is empty");
    assert_int_equal(status_of(sidecar, "the-second-read-token", "GET", "/v1/info"), 200);

    shell_in(secret, 0, "echo the-third-read-token >v2/token");
    wait_until(status_of(sidecar, "the-second-read-token", "GET", "/v1/info") != 200);
    assert_int_equal(status_of(sidecar, "the-third-read-token", "GET", "/v1/info"), 200);
}

TEST(many_wrong_tokens_get_429_and_lock_nobody_out)
{
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = fixture_folder("empty"));
    const char *replies = shell_with(sidecar, "token=wrong; api '/v1/info?[1-101]' -i");
    const char *last = strstr(replies, "429 Too Many Requests");
    assert_contains(last, "Retry-After");
    assert_lacks(last, "401");
    assert_null(strstr(last + 1, "429 Too Many Requests"));
    sidecar_get(sidecar, "/v1/info");

    const char *log = strstr(child_log(sidecar->child), "127.0.0.1 sent a wrong token\n");
    assert_non_null(log);
    assert_string_equal(strchr(log, '\n') + 1, "clrprobe: more than 100 wrong tokens came within a "
                                               "minute, the last from 127.0.0.1\n");
}

E2E_MAIN(e2e_test(every_route_refuses_each_token_that_should_not_pass),
         e2e_test(each_change_has_an_audit_line_and_the_log_has_no_secret),
         e2e_test(a_token_is_replaced_in_place_or_by_a_link_swap_and_a_bad_file_changes_nothing),
         e2e_test(many_wrong_tokens_get_429_and_lock_nobody_out))
