/* Secrets stay inside the app, also those in HTTP headers. */
#include "tests/support/shown.h"

#include <signal.h>

#define SECRET "s3cr3t-hunter2"
#define MARKER "visible-marker"

TEST(secrets_are_known_by_their_names)
{
    struct app *app = app_start("values");
    struct shown shown = shown_by(app, sidecar_start(app), "ShowSecrets", ",'depth':8");
    assert_lacks(doc_dump(shown.events), SECRET);
    assert_json_has(shown_event(shown, "parameters"), "",
                    "{'arguments':{'user':'" MARKER "','password':" REDACTED
                    ",'token':{'CanBeCanceled':false}},'out':{'sessionToken':" REDACTED "}}");
    assert_json(shown_event(shown, "result"), "return", REDACTED);
    assert_json(shown_event(shown, "secret name"), "arguments.value", REDACTED);
    assert_json(shown_event(shown, "plain name"), "arguments.value", "'text'");
    for (const char *const *label =
             LIST("secret key of an out", "secret key of a ref", "secret out name");
         *label; label++)
        assert_json(shown_event(shown, *label), "out.value", REDACTED);
    assert_json(shown_event(shown, "plain key of an out"), "out.value", "'db'");
    assert_json(shown_event(shown, "plain out name"), "out.value", "'db'");
    assert_json_has(shown_event(shown, "tuples"), "",
                    "{'arguments':{'logins':" REDACTED "},'return':" REDACTED "}");
    assert_shown_has(shown, "tuple fields",
                     "{'Login':" REDACTED ",'Job':{'Item1':7},'Session':" REDACTED
                     ",'Sessions':" REDACTED ",'Batch':{'Item1':{'Item2':8}}}");
    assert_shown_has(shown, "fields",
                     "{'dbPassword':" REDACTED ",'API_KEY':" REDACTED
                     ",'ConnectionString':" REDACTED ",'Harmless':" REDACTED
                     ",'NextPageToken':" REDACTED ",'Tokenizer':'plain',"
                     "'ClassName':'plain','Iban':'iban','Token':{'CanBeCanceled':false}}");
    for (const char *const *label =
             LIST("keys", "keys behind a ref", "concurrent keys", "sorted keys");
         *label; label++)
        assert_shown(shown, *label, "{'Db:Password':" REDACTED ",'Host':'db'}");
    assert_shown(shown, "enum keys", "{'ApiKey':" REDACTED ",'Host':'db'}");
    assert_shown_has(shown, "pairs", "[{'Value':" REDACTED "},{'Key':'Host','Value':'db'}]");
    assert_shown(shown, "groups", "[[" REDACTED "],['db']]");
    assert_shown_has(shown, "sql", "[{'Value':" REDACTED "},{'Value':4}]");
    doc_select(shown.events, "",
               "{'method':'Probe.set_Password','arguments':{'value':" REDACTED "}}");
}

TEST(the_operator_adds_and_removes_words_and_members)
{
    struct app *app = app_start("values");
    struct sidecar *sidecar = sidecar_start(
        app, .flags = LIST("--redact", "IBAN", "--unredact", "cookie", "--unredact",
                           "Login.NextPageToken", "--unredact", "Probe.GetPrivateKey"));
    struct shown shown = shown_by(app, sidecar, "ShowSecrets", "");
    assert_shown_has(shown, "fields",
                     "{'Iban':" REDACTED
                     ",'Cookie':'crumb','NextPageToken':'page','API_KEY':" REDACTED "}");
    assert_json(shown_event(shown, "result"), "return", "'" SECRET "'");
    assert_json(shown_event(shown, "parameters"), "out.sessionToken", REDACTED);

    /* The profiler stays in the app, and must not keep the first agent's choices. */
    sidecar_stop(sidecar);
    shown = shown_by(app, sidecar_start(app), "ShowSecrets", "");
    assert_shown_has(shown, "fields",
                     "{'Iban':'iban','Cookie':" REDACTED ",'NextPageToken':" REDACTED "}");
    assert_json(shown_event(shown, "result"), "return", REDACTED);
}

/* Whether a file at or under `path` holds the text, in UTF-8 or UTF-16. */
static bool holds(const char *path, const char *text)
{
    struct writer wide = {0};
    for (const char *next = text; *next; next++)
        writer_format(&wide, "%c\\x00", *next);
    const char *pattern = textf("%s|%s", text, writer_as_text(&wide));
    writer_free(&wide);
    int status = child_wait(child_start(.command = LIST("grep", "-raqP", pattern, path),
                                        .environment = LIST("LC_ALL=C")));
    assert_in_range(status, 0, 1);
    return status == 0;
}

TEST(a_secret_is_in_no_ring_store_or_log)
{
    struct app *app = app_start("values");
    struct sidecar *sidecar = sidecar_start(app);
    const char *ring = textf("%s/ring", fixture_folder("ring"));
    shown_by(app, sidecar, "ShowSecrets", ",'depth':8");
    struct capture *capture = capture_start(sidecar, "{'methods':'Probe.*','depth':8}");

    /* A running agent clears each record as it reads it. */
    child_signal(sidecar->child, SIGSTOP);
    wait_until(strstr(fixture_read_file(textf("/proc/%d/stat", sidecar->child->pid)), ") T "));
    app_expect(app, "ShowSecrets", "ok");
    app_ask(app, "SaveSharedMemory %s", ring);
    child_signal(sidecar->child, SIGCONT);
    capture_finish(capture);

    assert_true(holds(ring, MARKER));
    assert_false(holds(ring, SECRET));
    assert_true(holds(sidecar->data_dir, MARKER));
    assert_false(holds(sidecar->data_dir, SECRET));
    assert_false(holds(sidecar->child->log_path, SECRET));
    assert_false(holds(app->child->log_path, SECRET));
}

static void check_every_header(struct shown shown)
{
    json_t *listed = doc_parse(shown.answer), *event;
    size_t index, found = 0;
    json_array_foreach (shown.events, index, event) {
        if (strcmp(doc_text(event, "arguments.label"), "every header") == 0)
            assert_json(event, "arguments.shown", "%s", doc_dump(json_array_get(listed, found++)));
    }
    assert_int_equal(found, 2);
}

TEST(http_headers_and_contexts_show_what_people_know_them_by)
{
    struct app *app = app_start("values");
    struct shown shown = shown_by(app, sidecar_start(app), "ShowHttp", "");
    assert_lacks(doc_dump(shown.events), SECRET);
    assert_shown_has(shown, "sent",
                     "{'Headers':{'Authorization':" REDACTED
                     ",'X-Tenant':'acme','X-Tag':['a','b']}}");
    assert_contains(doc_text(shown_event(shown, "sent"), "arguments.shown.RequestUri"),
                    "/orders/7");
    assert_shown_has(shown, "many", "{'Authorization':" REDACTED ",'X-69':'69'}");
    assert_shown_has(shown, "received",
                     "{'Authorization':" REDACTED ",'X-Tenant':'acme','Content-Length':4,"
                     "'Content-Type':'text/plain; charset=utf-8'}");
    assert_shown(shown, "context",
                 "{'$type':'Microsoft.AspNetCore.Http.DefaultHttpContext','Method':'POST',"
                 "'Path':'/orders/7'}");
    assert_shown_has(shown, "request", "{'Method':'POST','Path':'/orders/7'}");
    assert_shown(shown, "path", "'/orders/7'");
    assert_shown(shown, "query", "{'page':'2'}");
    assert_shown_has(shown, "answered", "{'StatusCode':201}");
    assert_json(shown_event(shown, "context"), "trace_id", "'0af7651916cd43dd8448eb211c80319c'");
    assert_shown_has(shown, "detached", "{'Method':'PURGE','Path':'/cache','StatusCode':404}");
    assert_shown(shown, "detached headers", "{'Cookie':" REDACTED "}");
    check_every_header(shown);
}

E2E_MAIN(e2e_test(secrets_are_known_by_their_names),
         e2e_test(the_operator_adds_and_removes_words_and_members),
         e2e_test(a_secret_is_in_no_ring_store_or_log),
         e2e_test(http_headers_and_contexts_show_what_people_know_them_by))
