/* A library whose work cannot be shown is named, and the rest of the capture goes on. */
#include "tests/e2e/requests/checks.h"

static size_t count_warnings(json_t *capture, const char *part)
{
    return count_occurrences(doc_dump(doc_find(capture, "warnings")), part);
}

/* The neighbour serves requests too, and loads assemblies that it never uses. */
void warn_of_unseen_libraries(void)
{
    struct app *app = app_start("neighbour");
    const char *url = app_ask(app, "Url");
    app_expect(app, "Load " APPS_DIR "/neighbour/old/Npgsql.dll", "ok");
    struct capture *capture =
        capture_start(sidecar_start(app), "{'kind':'requests','duration':'1h','max_overhead':1}");
    assert_contains(
        doc_dump(doc_find(capture->doc, "warnings")),
        "This version of Npgsql is not one that clrprobe knows, so it cannot show its SQL");
    assert_int_equal(count_warnings(capture->doc, "MySqlConnector"), 0);

    app_expect(app, "Load " APPS_DIR "/bakery_8/MySqlConnector.dll", "ok");
    assert_json(doc_parse(app_ask(app, "Send 1 GET %s/status/418 ", url)), "status", "418");
    scene_await_events(capture, 1);
    assert_json_has(capture_finish(capture), "",
                    "[{'verb':'GET','path':'/status/418','route':null,'status':418}]");
    assert_int_equal(count_warnings(capture->doc, "loaded MySqlConnector after the capture began"),
                     1);
}
