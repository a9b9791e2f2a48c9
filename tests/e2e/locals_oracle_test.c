/* Compares the values at lines, returns and throws with what the random methods of
 * tests/apps/logged say of themselves. A mark of their log has a `line`, the variables that are in
 * scope and `assigned`, and the names of those that C# is `sure` to have assigned. */
#include "tests/support/e2e.h"

#include <stdlib.h>
#include <string.h>

#define SUBJECTS APPS_DIR "/logged_generator/Subjects.cs"
#define UNLIMITED "'max_per_second':1e6,'max_methods':1000,'max_overhead':1,'duration':'1h'"

enum {
    NEARBY_LINES = 100, /* a variable's fault is printed once for so many */
    /* An optimizing compiler drops the others. */
    LEAST_PERCENT_SHOWN = 50,
};

struct trial {
    struct app *app;
    struct sidecar *sidecar;
    bool is_debug;
    json_t *log, *faults;
    size_t sure_count, shown_count;
};

static void note_fault(struct trial *trial, json_t *mark, const char *name, const char *fault)
{
    const char *key = textf("%s %ld", name, doc_integer(mark, "line") / NEARBY_LINES);
    if (!json_object_get(trial->faults, key))
        print_message(SUBJECTS ":%ld: %s %.300s\n", doc_integer(mark, "line"), name, fault);
    json_object_set_new(trial->faults, key, json_true());
}

/* Of an object, the log has only some members. */
static bool agrees(json_t *shown, json_t *logged)
{
    if (!json_is_object(shown) || !json_is_object(logged))
        return json_equal(shown, logged);
    const char *name;
    json_t *member;
    json_object_foreach (logged, name, member)
        if (!json_equal(json_object_get(shown, name), member))
            return false;
    return json_object_get(shown, "$type");
}

static void compare_values(struct trial *trial, json_t *mark, json_t *shown)
{
    const char *name;
    json_t *value;
    json_object_foreach (shown, name, value) {
        json_t *logged = json_object_get(json_object_get(mark, "assigned"), name);
        if (!agrees(value, logged))
            note_fault(trial, mark, name,
                       textf("is shown as %s, but is %s", doc_dump(value),
                             logged ? doc_dump(logged) : "out of scope or unassigned"));
    }
}

/* `arguments` is NULL where they are not those of the mark's moment. */
static void compare(struct trial *trial, json_t *mark, json_t *shown, json_t *arguments)
{
    if (!json_equal(json_object_get(shown, "line"), json_object_get(mark, "line"))) {
        note_fault(trial, mark, "the line is not that of", doc_dump(shown));
        return;
    }
    compare_values(trial, mark, json_object_get(shown, "locals"));
    compare_values(trial, mark, arguments);
    json_t *sure = json_object_get(mark, "sure");
    for (size_t i = 0; i < json_array_size(sure); i++) {
        const char *name = json_string_value(json_array_get(sure, i));
        bool is_shown = json_object_get(json_object_get(shown, "locals"), name) ||
                        json_object_get(json_object_get(shown, "arguments"), name);
        trial->sure_count++;
        trial->shown_count += is_shown;
        if (trial->is_debug && !is_shown)
            note_fault(trial, mark, name, "is missing");
    }
}

static void conclude(struct trial *trial, const char *moments)
{
    print_message("%s: %zu of %zu definitely assigned values are shown\n", moments,
                  trial->shown_count, trial->sure_count);
    assert_true(trial->shown_count > 100);
    assert_true(trial->shown_count * 100 >= trial->sure_count * LEAST_PERCENT_SHOWN);
    trial->shown_count = trial->sure_count = 0;
}

static void run(struct trial *trial)
{
    const char *path = textf("%s/log.json", trial->app->tmpdir);
    app_expect(trial->app, textf("Run %s", path), "ok");
    trial->log = doc_parse(fixture_read_file(path));
}

static json_t *mark_at(const struct trial *trial, size_t index)
{
    json_t *mark = json_array_get(json_object_get(trial->log, "marks"), index);
    assert_non_null(mark);
    return mark;
}

static const char *marked_lines(void)
{
    struct writer list = {0};
    int line = 1;
    for (const char *at = fixture_read_file(SUBJECTS); *at; at = strchr(at, '\n') + 1, line++)
        if (starts_with(at, "Log.At(") || starts_with(at, "Log.Exit("))
            writer_format(&list, "%s'Subjects.cs:%d'", list.size > 0 ? "," : "", line);
    const char *text = textf("%s", writer_as_text(&list));
    writer_free(&list);
    return text;
}

static struct capture *capture_lines(struct trial *trial, const char *limit)
{
    return capture_start(trial->sidecar, "{'kind':'locals','at':[%s],%s," UNLIMITED "}",
                         marked_lines(), limit);
}

static struct capture *capture_exits(struct trial *trial, const char *limit)
{
    return capture_start(trial->sidecar,
                         "{'methods':'Subject*.Returns','locals':true,%s," UNLIMITED "}", limit);
}

static void check_lines_and_exits(struct trial *trial)
{
    struct capture *lines = capture_lines(trial, "'max_events':1e6");
    struct capture *exits = capture_exits(trial, "'max_events':1e6");
    run(trial);

    json_t *events = capture_finish(lines);
    assert_int_equal(json_array_size(events), doc_length(trial->log, "marks"));
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        compare(trial, mark_at(trial, i), event, json_object_get(event, "arguments"));
    }
    conclude(trial, "lines");

    events = capture_finish(exits);
    assert_int_equal(json_array_size(events), doc_length(trial->log, "exits"));
    for (size_t i = 0; i < json_array_size(events); i++)
        compare(trial, mark_at(trial, (size_t)doc_integer(trial->log, textf("exits[%zu]", i))),
                json_array_get(events, i), NULL);
    conclude(trial, "exits");
}

struct throws {
    struct trial *trial;
    struct capture *capture;
    json_t *compared; /* has the message of each exception, which is the index of its mark */
    int64_t last_seq, direct_count;
};

static void compare_throw(struct throws *throws, json_t *event)
{
    const char *message = doc_text(event, "message");
    bool is_from_helper = strcmp(doc_text(event, "stack[0].method"), "Logged.Log.Fail") == 0;
    json_t *frame = doc_find(event, is_from_helper ? "stack[1]" : "stack[0]");
    throws->last_seq = doc_integer(event, "seq");
    if (!doc_find(frame, "locals") || json_object_get(throws->compared, message))
        return;
    json_object_set_new(throws->compared, message, json_true());
    throws->direct_count += !is_from_helper;
    compare(throws->trial, mark_at(throws->trial, strtoul(message, NULL, 10)), frame,
            doc_find(frame, "arguments"));
}

/* Every run throws the same exceptions, and their methods are probed after the first. Those of
 * Log.Fail may be in one group, of which only the first caller is probed. */
static bool run_has_all_values(struct throws *throws)
{
    run(throws->trial);
    json_t *events = capture_events(throws->capture, textf("?after=%ld", throws->last_seq));
    for (size_t i = 0; i < json_array_size(events); i++)
        compare_throw(throws, json_array_get(events, i));
    return throws->direct_count == doc_integer(throws->trial->log, "failures");
}

/* The driver's frames hold the whole log, which a greater depth would copy at each throw. */
static void check_throws(struct trial *trial)
{
    struct throws throws = {
        trial,
        capture_start(
            trial->sidecar,
            "{'kind':'exceptions','values':true,'max_events':1e5,'depth':1,'items':2," UNLIMITED
            "}"),
        .compared = doc_make("{}")};
    wait_until(run_has_all_values(&throws));
    assert_json(capture_stop(throws.capture), "warnings", "[]");
    conclude(trial, "throws");
}

static struct trial start(const char *name, const char *const *variables)
{
    struct app *app = app_start(name, .environment = variables);
    return (struct trial){app, sidecar_start(app), .is_debug = strstr(name, "debug"),
                          .faults = doc_make("{}")};
}

static void check_build(const char *name)
{
    struct trial trial = start(name, NULL);
    check_lines_and_exits(&trial);
    check_throws(&trial);
    assert_int_equal(json_object_size(trial.faults), 0);
}

TEST(a_release_build_agrees_with_its_log)
{
    check_build("logged");
}

TEST(a_debug_build_agrees_with_its_log_and_lacks_nothing)
{
    if (fixture_runtime != 10)
        skip();
    check_build("logged_debug");
}

TEST(runtime_async_methods_agree_with_their_log)
{
    if (fixture_runtime != 11)
        skip();
    check_build("logged_runtime_async");
}

/* The first captures hold the probes in place while the JIT optimizes the code around them. */
TEST(warm_code_agrees_with_its_log)
{
    struct trial trial =
        start(fixture_runtime == 11 ? "logged_runtime_async" : "logged",
              LIST("DOTNET_TC_CallCountThreshold=2", "DOTNET_TC_BackgroundWorkerTimeoutMs=0",
                   "DOTNET_TC_CallCountingDelayMs=0"));
    capture_lines(&trial, "'max_events':1,'keep_counting':true");
    capture_exits(&trial, "'max_events':1,'keep_counting':true");
    app_expect(trial.app, "WarmUp", "ok");
    check_lines_and_exits(&trial);
    assert_int_equal(json_object_size(trial.faults), 0);
}

E2E_MAIN(e2e_test(a_release_build_agrees_with_its_log),
         e2e_test(a_debug_build_agrees_with_its_log_and_lacks_nothing),
         e2e_test(runtime_async_methods_agree_with_their_log),
         e2e_test(warm_code_agrees_with_its_log))
