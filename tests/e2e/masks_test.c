#include "profiler/os/arch.h"
#include "tests/support/e2e.h"
#include "tests/support/schema.h"
#include "tests/support/shell.h"

#include <stdlib.h>

#define MASKS "/v1/processes/default/masks"

/* From corprof.idl. */
enum {
    MONITOR_SUSPENDS = 0x10000,
    ENABLE_REJIT = 0x40000,
    HIGH_BASIC_GC = 0x10,
};

static long bits_of(json_t *masks, const char *half)
{
    return strtol(doc_text(masks, half), NULL, 16);
}

static json_t *patch(struct sidecar *sidecar, const char *changes)
{
    return sidecar_call(sidecar, 200, "PATCH", MASKS, changes);
}

TEST(the_last_capture_to_end_clears_a_shared_bit)
{
    struct sidecar *sidecar = sidecar_start(app_start("heap"));
    json_t *idle = sidecar_get(sidecar, MASKS);
    schema_check(sidecar_get(sidecar, "/v1/openapi.json"), "Masks", idle);
    assert_json(idle, "gc", "{'available':true,'setting':'auto','enabled':false,'used_by':[]}");
    assert_int_equal(bits_of(idle, "high"), 0);

    struct capture *first = capture_start(sidecar, "{'kind':'gc'}");
    struct capture *second = capture_start(sidecar, "{'kind':'gc'}");
    capture_stop(first);
    json_t *shared = sidecar_get(sidecar, MASKS);
    assert_json(shared, "gc.used_by", "['%s']", doc_text(second->doc, "id"));
    assert_int_equal(bits_of(shared, "high"), HIGH_BASIC_GC);
    assert_int_equal(bits_of(shared, "low"), bits_of(idle, "low") | MONITOR_SUSPENDS);
    capture_stop(second);
    assert_true(json_equal(sidecar_get(sidecar, MASKS), idle));
}

TEST(off_stops_captures_and_refuses_new_ones)
{
    struct sidecar *sidecar = sidecar_start(app_start("heap"));
    struct capture *calls = capture_start(sidecar, "{'methods':'Twice'}");
    struct capture *collections = capture_start(sidecar, "{'kind':'gc'}");
    assert_true(bits_of(sidecar_get(sidecar, MASKS), "low") & ENABLE_REJIT);

    assert_false(bits_of(patch(sidecar, "{'rejit':'off'}"), "low") & ENABLE_REJIT);
    assert_json_has(capture_get(calls), "", "{'state':'done','end_reason':'stopped'}");
    assert_contains(doc_text(calls->doc, "warnings[0]"), "a mask that it needs was switched off");
    assert_contains(doc_text(calls->doc, "warnings[1]"), "No call was seen");
    assert_json(capture_get(collections), "state", "'running'");
    assert_contains(capture_refused(sidecar, 409, "{'methods':'Twice'}"), "{\"rejit\":\"auto\"}");

    json_t *refusal = sidecar_call(sidecar, 409, "PATCH", MASKS, "{'gc':'off','elt':'on'}");
    assert_contains(doc_text(refusal, "detail"), ARCH_HAS_HOOKS ? "clrprobe prepare" : ARCH_NAME);
    assert_json(capture_get(collections), "state", "'running'");
    assert_contains(doc_text(sidecar_call(sidecar, 400, "PATCH", MASKS, "{'gcs':'on'}"), "detail"),
                    "\"gc\"");
    assert_contains(doc_text(sidecar_call(sidecar, 400, "PATCH", MASKS, "{'gc':true}"), "detail"),
                    "auto");
}

TEST(after_any_order_of_changes_the_mask_ends_where_it_began)
{
    static const char *const features[] = {"rejit", "gc", "exceptions"};
    static const char *const settings[] = {"auto", "on", "off"};
    static const char *const requests[] = {"{\"kind\":\"gc\"}",
                                           "{\"kind\":\"arguments\",\"methods\":\"Twice\"}"};
    struct app *app = app_start("heap");
    struct sidecar *sidecar = sidecar_start(app);
    json_t *idle = sidecar_get(sidecar, MASKS);
    const char *started[6] = {0};
    unsigned seed = 20240501;
    for (int step = 0; step < fixture_size(120, 3000); step++) {
        const char **place = &started[rand_r(&seed) % COUNT_OF(started)];
        if (rand_r(&seed) % 3 == 0) {
            const char *feature = features[rand_r(&seed) % COUNT_OF(features)];
            patch(sidecar, textf("{'%s':'%s'}", feature, settings[rand_r(&seed) % 3]));
        } else if (*place) {
            sidecar_call(sidecar, 200, "POST", textf("%s/stop", *place), NULL);
            *place = NULL;
        } else {
            struct http_reply *reply = sidecar_open(sidecar, "POST", "/v1/captures",
                                                    requests[rand_r(&seed) % COUNT_OF(requests)]);
            *place =
                http_header(reply->status == 409 ? reply : sidecar_expect(reply, 201), "Location");
        }
        app_expect(app, step % 2 ? "Twice 4" : "Collect 0", step % 2 ? "8" : "ok");
    }
    for (size_t i = 0; i < COUNT_OF(started); i++)
        if (started[i])
            sidecar_call(sidecar, 200, "POST", textf("%s/stop", started[i]), NULL);
    assert_true(
        json_equal(patch(sidecar, "{'rejit':'auto','gc':'auto','exceptions':'auto'}"), idle));
}

TEST(settings_go_with_the_agent)
{
    struct app *app = app_start("heap");
    struct sidecar *sidecar = sidecar_start(app);
    json_t *idle = sidecar_get(sidecar, MASKS);
    assert_json_has(patch(sidecar, "{'gc':'on','rejit':'off'}"), "gc", "{'enabled':true}");
    sidecar_kill(sidecar);
    assert_true(json_equal(sidecar_get(sidecar_start(app), MASKS), idle));
}

TEST(detaching_unloads_the_library_until_a_method_has_been_probed)
{
    struct app *app = app_start("heap");
    struct sidecar *sidecar = sidecar_start(app);
    for (int round = 0; round < 3; round++) {
        struct capture *capture = capture_start(sidecar, "{'kind':'gc'}");
        app_expect(app, "Collect 1", "ok");
        assert_json(sidecar_get(sidecar, "/v1/processes/default"), "mode", "'attached'");
        assert_true(app_has_profiler(app));
        assert_json(sidecar_call(sidecar, 200, "POST", "/v1/processes/default/detach", NULL),
                    "mode", "'none'");
        assert_json_has(capture_await_end(capture), "",
                        "{'end_reason':'stopped','stats':{'recorded':1}}");
        app_expect(app, "Collect 2", "ok");
    }
    wait_until(!app_has_profiler(app));
    sidecar_call(sidecar, 200, "POST", "/v1/processes/default/detach", NULL);
    assert_false(app_has_profiler(app));

    capture_stop(capture_start(sidecar, "{'methods':'Twice'}"));
    json_t *refusal = sidecar_call(sidecar, 409, "POST", "/v1/processes/default/detach", NULL);
    assert_contains(doc_text(refusal, "detail"), "ReJIT");
}

static double sample_of(const char *page, const char *start, const char *labels_end)
{
    const char *line = strstr(page, textf("\n%s", start));
    const char *end = line ? strstr(line, labels_end) : NULL;
    if (!end)
        failf("no %s...%s in %s", start, labels_end, page);
    return strtod(end + strlen(labels_end), NULL);
}

TEST(reading_with_attach_false_attaches_nothing)
{
    static const char *const paths[] = {MASKS, "/v1/processes/default/modules"};
    struct app *app = app_start("heap");
    struct sidecar *sidecar = sidecar_start(app);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        json_t *refusal =
            sidecar_call(sidecar, 409, "GET", textf("%s?attach=false", paths[i]), NULL);
        assert_contains(doc_text(refusal, "detail"), "not attached");
    }
    assert_false(app_has_profiler(app));
    sidecar_get(sidecar, MASKS);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        sidecar_get(sidecar, "%s?attach=false", paths[i]);
}

TEST(metrics_show_what_is_switched_on_and_attach_nothing)
{
    struct app *app = app_start("heap");
    struct sidecar *sidecar = sidecar_start(app);
    assert_lacks(sidecar_get_text(sidecar, "/metrics"), "clrprobe_process");
    assert_false(app_has_profiler(app));

    struct capture *capture = capture_start(sidecar, "{'methods':'Twice'}");
    app_expect(app, "Twice 1", "2");
    capture_finish(capture);
    assert_lacks(sidecar_get_text(sidecar, "/metrics"), "clrprobe_gc");
    patch(sidecar, "{'gc':'on'}");
    app_expect(app, "Collect 1", "ok");
    app_expect(app, "Collect 1", "ok");
    json_t *settled = doc_parse(app_ask(app, "Settle"));

    const char *page = sidecar_get_text(sidecar, "/metrics");
    assert_int_equal(sample_of(page, "clrprobe_events_stored_total", " "), 1);
    assert_int_equal(sample_of(page, "clrprobe_captures_running", " "), 0);
    assert_int_equal(sample_of(page, "clrprobe_gc_collections_total{process=\"heap\"", "gen1\"} "),
                     2);
    assert_int_equal(sample_of(page, "clrprobe_gc_heap_bytes{", "poh\"} "),
                     doc_integer(settled, "heap.poh"));
    assert_string_equal(
        shell_with(sidecar, "curl --cacert cert.pem -H \"Authorization: Bearer $token\" "
                            "\"$url/metrics\" | " PROMTOOL " check metrics && echo accepted"),
        "accepted\n");

    schema_check(sidecar_get(sidecar, "/v1/openapi.json"), "Process",
                 sidecar_get(sidecar, "/v1/processes/default"));
    wait_until(doc_integer(sidecar_get(sidecar, "/v1/processes/default"), "vitals.threads") ==
               child_status_number(app->child, "Threads"));
}

E2E_MAIN(e2e_test(the_last_capture_to_end_clears_a_shared_bit),
         e2e_test(off_stops_captures_and_refuses_new_ones),
         e2e_test(after_any_order_of_changes_the_mask_ends_where_it_began),
         e2e_test(settings_go_with_the_agent),
         e2e_test(detaching_unloads_the_library_until_a_method_has_been_probed),
         e2e_test(reading_with_attach_false_attaches_nothing),
         e2e_test(metrics_show_what_is_switched_on_and_attach_nothing))
