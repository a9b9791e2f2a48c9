/* However much a request does, and however many kinds of them come, the agent stays small. */
#include "tests/e2e/requests/checks.h"

#include <stdlib.h>

enum {
    MANY_STEPS = 100 * 1000,
    SOME_STEPS = 3000,
    KEPT_STEPS = 1000,
    DISTINCT = 10 * 1000,
    BURST = 500, /* which the ring can hold, so that none is dropped */
    MAX_AGENT_KIB = 64 * 1024,
};

/* So few fit in the ring, however late the agent is. */
static void count_what_is_cut(const struct scene *scene)
{
    struct capture *capture = scene_capture(scene, "");
    assert_json(host_get(scene->off, "/sql/repeat/%d", SOME_STEPS), "status", "200");
    struct outcome outcome = scene_finish(scene, capture, 1);
    assert_int_equal(doc_length(outcome.events, "[0].steps"), KEPT_STEPS);
    assert_json(outcome.events, "[0].steps_cut", "%d", SOME_STEPS - KEPT_STEPS);
    assert_json_absent(outcome.events, "[0].steps_lost");
    assert_json_has(outcome.report, "sql", "[{'count':%d,'most_per_request':%d}]", SOME_STEPS,
                    SOME_STEPS);
}

void cut_a_long_request(const struct scene *scene)
{
    count_what_is_cut(scene);
    struct capture *capture = scene_capture(scene, "");
    assert_json(host_get(scene->off, "/sql/repeat/%d", MANY_STEPS), "status", "200");
    scene_await_events(capture, 1);
    struct outcome outcome = scene_stop(scene, capture);

    json_t *event = outcome_event(outcome, "/sql/repeat/%d", MANY_STEPS);
    assert_json(event, "status", "200");
    assert_int_equal(doc_length(event, "steps"), KEPT_STEPS);
    int64_t cut = doc_integer(event, "steps_cut");
    /* The app never waits, so on a busy machine it can outrun the agent. That must be said too. */
    if (json_is_true(doc_find(event, "steps_lost"))) {
        assert_in_range(cut, SOME_STEPS - KEPT_STEPS, MANY_STEPS - KEPT_STEPS);
        assert_true(doc_length(capture->doc, "warnings") > 0);
    } else {
        assert_int_equal(cut, MANY_STEPS - KEPT_STEPS);
        assert_json_has(outcome.report, "sql", "[{'count':%d,'most_per_request':%d}]", MANY_STEPS,
                        MANY_STEPS);
    }
    const char *text = sidecar_get_text(scene->sidecar, "%s/events?format=text", capture->path);
    assert_contains(text, "1,000 × SELECT ? AS repeated");
    assert_contains(text, textf(",%03ld more steps are left out", cut % 1000));
}

static int64_t sum_counts(json_t *report, const char *table)
{
    int64_t sum = 0;
    size_t index;
    json_t *row;
    json_array_foreach (doc_find(report, table), index, row)
        sum += doc_integer(row, "count");
    return sum;
}

/* ASan would keep 256 MB of what is freed. What it adds besides is held against the agent. */
static void restart_agent_to_be_weighed(struct scene *scene)
{
    const char *options = textf("ASAN_OPTIONS=%s:quarantine_size_mb=0:malloc_context_size=0",
                                getenv("ASAN_OPTIONS") ?: "");
    sidecar_stop(scene->sidecar);
    scene->sidecar = sidecar_start(scene->bakery->app, .wrapper = LIST("env", options));
}

void bound_distinct_paths_and_queries(struct scene *scene)
{
    restart_agent_to_be_weighed(scene);
    struct capture *capture = capture_start(
        scene->sidecar, "{'kind':'requests','duration':'1h','max_events':1000,'max_overhead':1}");
    for (int sent = 0; sent < DISTINCT; sent += BURST) {
        host_get_many(scene->off, textf("/sql/distinct/%d_#?page=#", sent), BURST, 200);
        host_get_many(scene->off, textf("/nowhere/%d_#", sent), BURST, 404);
        wait_until(doc_integer(capture_get(capture), "stats.requests") >= 2 * (sent + BURST));
    }
    assert_json_has(capture_stop(capture), "",
                    "{'end_reason':'stopped','stats':{'requests':%d,'dropped':0}}", 2 * DISTINCT);

    json_t *report = capture_report(capture);
    assert_int_equal(doc_length(report, "routes"), 2);
    doc_select(report, "routes", "{'route':'/sql/distinct/{name}','count':%d}", DISTINCT);
    doc_select(report, "routes", "{'route':null,'count':%d}", DISTINCT);
    assert_int_equal(sum_counts(report, "sql"), DISTINCT);

    long peak_kib = child_status_number(scene->sidecar->child, "VmHWM");
    print_message("the agent's peak RSS is %ld KiB\n", peak_kib);
#if !defined __SANITIZE_THREAD__ && !defined EMULATED /* whose own memory would count too */
    assert_in_range(peak_kib, 0, MAX_AGENT_KIB);
#endif
}
