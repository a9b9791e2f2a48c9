/* Each secret of tests/apps/locals/Secrets.cs has "hush" in it, which no event may have. */
#include "tests/support/e2e.h"
#include "tests/support/marks.h"
#include "tests/support/rig.h"

#define SECRETS "locals/Secrets.cs"
#define REDACTED "{'$cut':'redacted'}"

static const struct line {
    const char *mark, *locals;
    const char *secrets[4]; /* paths that no condition may name */
} lines[] = {
    {"plain",
     "{'password':" REDACTED
     ",'connection':'Host=db;Password=<redacted>','user':'ada','ApiKey':" REDACTED
     ",'Setting':'Host=db;Password=<redacted>','Greeting':'hello','login':" REDACTED
     ",'logins':" REDACTED "}",
     {"password", "login.Item2", "logins[0].Item2"}},
    {"hoisted",
     "{'password':" REDACTED ",'user':'ada','login':" REDACTED "}",
     {"password", "login.Item2"}},
    {"captured",
     "{'password':" REDACTED ",'user':'ada','login':" REDACTED "}",
     {"password", "login.Item2"}},
    {"method",
     "{'found':" REDACTED ",'bytes':" REDACTED ",'length':11,'boxed':" REDACTED
     ",'Fallback':" REDACTED "}",
     {"found"}},
    {"async-method", "{'found':" REDACTED "}", {"found"}},
};

static void check_line(struct rig rig, const struct line *line)
{
    const char *place = marks_place(SECRETS, line->mark);
    struct capture *capture = capture_start(rig.sidecar, "{'kind':'locals','at':'%s'}", place);
    app_expect(rig.app, "UseSecrets", "FormatException");
    json_t *events = capture_finish(capture);
    assert_lacks(doc_dump(events), "hush");
    assert_json(events, "[0].locals", "%s", line->locals);
    for (const char *const *path = line->secrets; *path; path++)
        assert_contains(
            capture_refused(rig.sidecar, 400,
                            "{'kind':'locals','at':'%s','when':'%s.StartsWith(\\u0027h\\u0027)'}",
                            place, *path),
            "redact");
}

/* The agent cannot know that this local holds text, so the profiler has to. */
static void check_guess_is_undecided(struct rig rig)
{
    struct capture *capture = capture_start(
        rig.sidecar, "{'kind':'locals','at':'%s','when':'boxed == \\u0027hush-method\\u0027'}",
        marks_place(SECRETS, "method"));
    app_expect(rig.app, "UseSecrets", "FormatException");
    assert_json_has(capture_stop(capture), "stats", "{'calls':1,'matched':0,'undecided':1}");
}

/* Those of the latest exception's innermost frame, or NULL. */
static json_t *locals_of_next_throw(struct rig rig, struct capture *capture)
{
    app_expect(rig.app, "UseSecrets", "FormatException");
    json_t *events = capture_events(capture, "");
    return doc_find(json_array_get(events, json_array_size(events) - 1), "stack[0].locals");
}

TEST(secret_locals_are_redacted_at_lines_returns_and_throws)
{
    struct rig rig = rig_for(app_start("locals"));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        check_line(rig, &lines[i]);
    check_guess_is_undecided(rig);

    struct capture *exits =
        capture_start(rig.sidecar, "{'methods':['Secrets.Plain','Secrets.Hoisted','Secrets.GetPass*"
                                   "','Secrets.Fail'],'locals':true}");
    struct capture *throws = capture_start(rig.sidecar, "{'kind':'exceptions','values':true}");
    json_t *locals;
    wait_until((locals = locals_of_next_throw(rig, throws)));
    assert_json(locals, "", "{'password':" REDACTED ",'user':'ada'}");
    assert_lacks(doc_dump(capture_finish(throws)), "hush");
    json_t *events = capture_finish(exits);
    assert_lacks(doc_dump(events), "hush");
    assert_json(rig_call_of(events, "Plain"), "locals", "%s", lines[0].locals);
}

E2E_MAIN(e2e_test(secret_locals_are_redacted_at_lines_returns_and_throws))
