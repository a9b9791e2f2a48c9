#include "tests/e2e/requests/scene.h"

#include "tests/support/schema.h"

#include <stdlib.h>

struct scene *scene_start(void)
{
    struct scene *scene = fixture_allocate(sizeof *scene);
    struct bakery *bakery = scene->bakery = bakery_start();
    scene->off = bakery_open(bakery, "Off");
    scene->console = bakery_open(bakery, "Console");
    scene->serilog = bakery_open(bakery, "Serilog");
    scene->both = bakery_open(bakery, "Both");
    /* A capture looks only at the libraries that are loaded as it starts. */
    for (const char *const *path = LIST("sqlite/commands", "mysql/commands", "closed"); *path;
         path++)
        assert_json(host_get(scene->off, "/sql/%s", *path), "status", "200");
    bakery_warm_up(scene->hosts, COUNT_OF(scene->hosts));

    scene->sidecar = sidecar_start(bakery->app);
    scene->openapi = sidecar_get(scene->sidecar, "/v1/openapi.json");
    return scene;
}

struct capture *scene_capture(const struct scene *scene, const char *fields)
{
    return capture_start(scene->sidecar,
                         "{'kind':'requests','duration':'1h','max_events':100000,"
                         "'max_per_second':1000000,'max_overhead':1%s}",
                         fields);
}

void scene_await_events(struct capture *capture, size_t count)
{
    wait_until(doc_integer(capture_get(capture), "stats.matched") >= (int64_t)count);
}

static void check_steps_lie_within(json_t *event)
{
    bool is_partial = doc_find(event, "unfinished") || doc_find(event, "began_earlier");
    int64_t end_ns = doc_integer(event, is_partial ? "running_ns" : "duration_ns");
    int64_t last_start_ns = 0;
    size_t index;
    json_t *step;
    json_array_foreach (doc_find(event, "steps"), index, step) {
        int64_t start_ns = doc_integer(step, "start_ns");
        int64_t duration_ns = json_integer_value(doc_find(step, "duration_ns"));
        if (start_ns < last_start_ns || duration_ns < 0 || start_ns + duration_ns > end_ns)
            failf("step %zu is out of order or outside its request: %s", index, doc_dump(event));
        last_start_ns = start_ns;
    }
}

static int compare_times(const void *a, const void *b)
{
    return strcmp(doc_text(*(json_t *const *)a, "time"), doc_text(*(json_t *const *)b, "time"));
}

/* A request is stored late if it waits to hear where an exception was caught. */
static json_t *sort_by_time(json_t *events)
{
    size_t count = json_array_size(events);
    json_t **items = fixture_allocate((count + 1) * sizeof(json_t *)), *sorted = doc_make("[]");
    for (size_t i = 0; i < count; i++)
        items[i] = json_array_get(events, i);
    qsort(items, count, sizeof(json_t *), compare_times);
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, items[i]);
    return sorted;
}

struct outcome scene_stop(const struct scene *scene, struct capture *capture)
{
    json_t *events = sort_by_time(capture_finish(capture)), *report = capture_report(capture),
           *event;
    schema_check(scene->openapi, "Capture", capture->doc);
    schema_check(scene->openapi, "RequestsReport", report);
    size_t index;
    json_array_foreach (events, index, event) {
        schema_check(scene->openapi, "RequestsEvent", event);
        check_steps_lie_within(event);
    }
    return (struct outcome){capture, events, report};
}

struct outcome scene_finish(const struct scene *scene, struct capture *capture, size_t count)
{
    scene_await_events(capture, count);
    struct outcome outcome = scene_stop(scene, capture);
    assert_json_has(capture->doc, "",
                    "{'end_reason':'stopped',"
                    "'stats':{'recorded':%zu,'skipped':0,'dropped':0,'undecided':0}}",
                    count);
    /* Packages come without their PDBs, which is said where one of them throws or catches. */
    for (size_t i = 0; i < doc_length(capture->doc, "warnings"); i++)
        assert_contains(doc_text(capture->doc, textf("warnings[%zu]", i)), ".pdb is missing");
    return outcome;
}

json_t *outcome_event(struct outcome outcome, const char *path_format, ...)
{
    const char *path;
    FORMAT_ARGUMENTS(path, path_format);
    return doc_select(outcome.events, "", "{'path':'%s'}", path);
}

json_t *steps_of(json_t *event, const char *type)
{
    json_t *steps = doc_make("[]");
    for (size_t i = 0; i < doc_length(event, "steps"); i++) {
        json_t *step = json_array_get(doc_find(event, "steps"), i);
        if (strcmp(doc_text(step, "type"), type) == 0)
            json_array_append(steps, step);
    }
    return steps;
}

size_t count_occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}
