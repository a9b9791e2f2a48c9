#include "tests/support/e2e.h"
#include "tests/support/schema.h"

#include <limits.h>
#include <stdlib.h>

/* An opener is a young collection with which a background one begins. */
static size_t churn_and_count_openers(struct app *app, struct capture *capture)
{
    app_expect(app, "Churn 30", "ok");
    json_t *events = capture_events(capture, "");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        count += json_is_true(doc_find(events, textf("[%zu].inferred", i)));
    return count;
}

static int64_t growth(json_t *before, json_t *after, const char *name)
{
    return doc_integer(after, name) - doc_integer(before, name);
}

/* Checks all but the pause, and returns that as a multiple of the app's own figure. */
static double compare_with_the_app(const char *server_setting, size_t openers, int most_rounds)
{
    struct app *app = app_start("heap", .environment = LIST(server_setting, "DOTNET_gcConcurrent=1",
                                                            "DOTNET_GCgen0size=200000",
                                                            "DOTNET_GCgen0MaxBudget=200000",
                                                            "DOTNET_GCgen1MaxBudget=300000",
                                                            "DOTNET_GCDynamicAdaptationMode=0"));
    struct sidecar *sidecar = sidecar_start(app);
    json_t *before = doc_parse(app_ask(app, "Settle"));
    struct capture *capture = capture_start(sidecar, "{'kind':'gc','duration':'5m'}");
    app_expect(app, "Collect 0", "ok");
    app_expect(app, "Collect 1", "ok");
    int rounds = 0;
    wait_until(churn_and_count_openers(app, capture) >= openers || ++rounds == most_rounds);
    app_expect(app, "CollectInBackground", "ok");
    json_t *after = doc_parse(app_ask(app, "Settle"));
    json_t *events = capture_finish(capture);
    json_t *report = capture_report(capture);

    static const char *const generations[] = {"gen0", "gen1", "gen2"};
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        assert_int_equal(doc_integer(report, textf("collections.%s", generations[i])),
                         growth(before, after, generations[i]));

    assert_json_has(events, "[0]", "{'generation':0,'background':false,'induced':true}");
    assert_json_has(events, "[1]", "{'generation':1,'background':false,'induced':true}");
    json_t *last = json_array_get(events, json_array_size(events) - 1);
    assert_json_has(last, "heap", "%s", doc_dump(doc_find(after, "heap")));
    assert_true(doc_integer(last, "heap.non_gc") > 0);
    /* The app numbers collections as they start, and it still has background ones. */
    int64_t first_index =
        doc_integer(before, "gen0") + doc_integer(before, "gen1") + doc_integer(before, "gen2");
    assert_true(strtol(app_ask(app, "LastBackgroundIndex"), NULL, 10) > first_index);

    json_t *openapi = sidecar_get(sidecar, "/v1/openapi.json");
    schema_check(openapi, "GcEvent", last);
    schema_check(openapi, "GcReport", report);
    assert_contains(sidecar_get_text(sidecar, "%s/events?format=text", capture->path),
                    "background, ");
    assert_contains(capture_report_as(capture, "text"), "for one collection");
    return (double)doc_integer(report, "pause_ns") / (double)growth(before, after, "pause_ns");
}

/* The runtime reads its clock a little before each of our callbacks, and a thread that loses its
 * processor in between spoils that run's total. So it is the median of five runs that must be
 * within 2%, which is settled as soon as three are, or three lie to one side. */
static void check_against_the_app(const char *server_setting, size_t openers, int most_rounds)
{
    const char *ratios = "";
    int below = 0, above = 0;
    for (int run = 1; below < 3 && above < 3; run++) {
        double ratio = compare_with_the_app(server_setting, openers, most_rounds);
        ratios = textf("%s %.3f", ratios, ratio);
        below += ratio < 0.98;
        above += !(ratio <= 1.02);
        if (run - below >= 3 && run - above >= 3)
            return;
    }
    failf("the median pause is not within 2%% of the app's own figure; the ratios are%s", ratios);
}

TEST(workstation_collections_agree_with_the_app)
{
    check_against_the_app("DOTNET_gcServer=0", 3, INT_MAX);
}

/* Server GC collects so seldom that an opener can take a minute to come, so only the large run
 * insists on one. */
TEST(server_collections_agree_with_the_app)
{
    check_against_the_app("DOTNET_gcServer=1", 1, fixture_size(40, INT_MAX));
}

E2E_MAIN(e2e_test(workstation_collections_agree_with_the_app),
         e2e_test(server_collections_agree_with_the_app))
