/* No secret is shown or stored. In Secrets.cs each has "hush" in it, and a harmless neighbour that
 * shows that the step was recorded. */
#include "tests/e2e/requests/checks.h"
#include "tests/support/shell.h"

#define SECRET "hush"
#define JWT "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.hushIncoming0123456789abcdefghijklmnopqrstuvwx"
#define IN_SQL                                                                                     \
    "plainByName plainInserted plainUpdated plainCompared plainRow1 plainRow2 plainLiteral"
#define IN_LOGS "plainFormatted plainShaped plainObject plainHost plainGenerated plainReordered"

static const struct visit {
    size_t host;
    const char *target;
    const char *kept; /* words that its event must hold */
} visits[] = {
    /* These have no route, and come before any request that has theirs. */
    {1, "/secrets/reset/hushUnrouted/2?away", "/secrets/reset/<redacted>/<redacted> Turned 429"},
    {0, "/secrets/echo/hushUnmatched/more", "/secrets/echo/<redacted>/<redacted> 404"},
    {0, "/invitations/open/hushWrongVerb", "/invitations/open/<redacted> 405"},
    {0, "/secrets/rest/hush0123456789/plainMistyped", "/rest/<redacted>/plainMistyped"},
    {0, "/lambda/1?page=plainIncoming&access_token=hushIncoming", "plainIncoming"},
    {0, "/lambda/1?pass%77ord=hushEscaped&page=plainEscaped", "plainEscaped"},
    {0, "/nowhere/plainPath/" JWT, "plainPath"},
    {0, "/secrets/reset/hushRouteValue/plainRouteValue", "plainRouteValue"},
    {0, "/secrets/sql/npgsql", IN_SQL},
    {0, "/secrets/sql/sqlite", IN_SQL},
    {0, "/secrets/sql/mysql", IN_SQL},
    {1, "/secrets/entities", "plainAdded plainSecond plainTyped plainPositional plain_role"},
    {0, "/secrets/urls", "plainOutgoing plainUserInfo"},
    {1, "/secrets/logs", IN_LOGS},
    {2, "/secrets/logs", IN_LOGS},
    {1, "/secrets/errors", "plainThrown"},
    {1, "/secrets/echo/hush%20Echoed", "plainEchoed plainQuoted PostgresException"},
    {1, "/secrets/repeats?access_token=hush%20Asked",
     "plainBefore plainAfter plainMember plainJoined"},
    {2, "/secrets/late", "plainEarly steps_cut"},
};

static void check_every_format(const struct capture *capture)
{
    for (const char *const *route = LIST("", "/events", "/events?format=text", "/report",
                                         "/report?format=text", "/export");
         *route; route++)
        assert_lacks(sidecar_get_text(capture->sidecar, "%s%s", capture->path, *route), SECRET);
    assert_lacks(child_log(capture->sidecar->child), SECRET);
}

/* Finding the harmless word shows that the file holds text as it is. */
static void check_stored_file(const struct capture *capture)
{
    const char *folder = textf("%s/captures", capture->sidecar->data_dir);
    const char *id = doc_text(capture->doc, "id");
    shell_in(folder, 0, "grep -aq plainIncoming %s.*", id);
    shell_in(folder, 1, "cat %s.* | grep -aoE '" SECRET "[[:alnum:]]*'", id);
}

void hide_secrets(const struct scene *scene)
{
    struct capture *capture = scene_capture(scene, "");
    struct capture *guess = scene_capture(scene, ",'path':'/secrets/reset/h*'");
    struct capture *message_guess =
        scene_capture(scene, ",'when':'$exception.Message.Contains(\\\"hushQ\\\")'");
    for (size_t i = 0; i < COUNT_OF(visits); i++)
        host_get(scene->hosts[visits[i].host], "%s", visits[i].target);
    struct outcome outcome = scene_finish(scene, capture, COUNT_OF(visits));
    /* `path` finds no match inside a secret. */
    assert_json(scene_stop(scene, guess).report, "routes", "[]");
    assert_json_has(guess->doc, "stats", "{'requests':0,'recorded':0,'dropped':0,'undecided':0}");
    assert_contains(doc_dump(doc_find(guess->doc, "warnings")), "outlasted it is not seen");
    /* Nor does `when`. */
    scene_stop(scene, message_guess);
    assert_json_has(message_guess->doc, "stats", "{'matched':0,'requests':%zu}", COUNT_OF(visits));

    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        const char *event = doc_dump(json_array_get(outcome.events, i));
        assert_lacks(event, SECRET);
        assert_contains(event, "redacted");
        for (char *words = textf("%s", visits[i].kept), *word; (word = strsep(&words, " "));)
            assert_contains(event, word);
    }
    assert_json(outcome_event(outcome, "/secrets/repeats"), "exception.message",
                "'plainBefore <redacted> <redacted> <redacted> <redacted> <redacted> <redacted> "
                "<redacted> <redacted> <redacted> <redacted> plainAfter'");
    check_every_format(capture);
    check_stored_file(capture);
    /* The secrets did pass through the app. */
    assert_contains(child_log(scene->bakery->postgres->server), "hushChanged");
    assert_contains(fixture_read_file(scene->bakery->mariadb->query_log_path), "hushUpdated");
}
