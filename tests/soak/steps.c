#include "tests/soak/steps.h"

#include "tests/soak/rules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_OVERLAP = 6,
    MAX_PAUSE_MS = 100,
    STEPS_PER_KILL = 80,
};

#define ARGUMENTS "'kind':'arguments','max_methods':1000,"
#define TRACE "'kind':'trace',"
#define LOCALS "'kind':'locals',"
#define VALUES ",'values':true"
#define MANY ",'max_events':2000"
#define ELT ",'engine':'elt'"

static const struct request {
    const char *name, *fields;
    bool has_tree;
} requests[] = {
    {"arguments.all", ARGUMENTS "'methods':'shop!Shop.*','this':true,'items':5" MANY, false},
    {"arguments.few", ARGUMENTS "'methods':'Checkout.*','max_events':5,'stack':true", false},
    {"arguments.when", ARGUMENTS "'methods':'Checkout.Total','when':'order.Lines.Count > 1'",
     false},
    {"arguments.outcome",
     ARGUMENTS "'methods':['IOrderStore.LoadAsync','RequestIds.InvokeAsync'],"
               "'when':'$duration > 5ms','keep_counting':true",
     false},
    {"arguments.hot",
     ARGUMENTS "'methods':'Search.EditDistance','max_events':2e4,"
               "'max_per_second':1e7",
     false},
    {"arguments.framework",
     ARGUMENTS "'methods':'Microsoft.AspNetCore.Routing!*Middleware.*',"
               "'this':true,'depth':5,'stack':true",
     false},
    {"arguments.plugin", ARGUMENTS "'methods':'Plugin.*','this':true,'stack':true" MANY, false},
    {"arguments.plugin-when", ARGUMENTS "'methods':'Tariff.Price','when':'parcel.Grams > 9'",
     false},
    {"arguments.locals", ARGUMENTS "'methods':['Checkout.*','Tariff.*'],'locals':true" MANY, false},
    {"locals.lines", LOCALS "'at':['Checkout.cs:8','Checkout.cs:16'],'stack':true" MANY, false},
    {"locals.when", LOCALS "'at':'Checkout.cs:16','when':'total < 0'", false},
    {"locals.plugin", LOCALS "'at':'Tariff.cs:19'" MANY, false},
    {"trace.async", TRACE "'methods':['Checkout.QuoteAsync','OrderHistory.ListAsync']", true},
    {"trace.hot", TRACE "'methods':'Search.Closest','include':'Search.*'", true},
    {"trace.plugin", TRACE "'methods':'Tariff.Run','callees':3" MANY, true},
    {"elt.all", ARGUMENTS "'methods':'shop!Shop.*','this':true,'items':5" MANY ELT, false},
    {"elt.plugin", ARGUMENTS "'methods':'Plugin.*','stack':true" MANY ELT, false},
    {"elt.trace", TRACE "'methods':['Checkout.Total','Loyalty.Points']" ELT, true},
    {"pending.calls",
     ARGUMENTS "'methods':['Checkout.*','Tariff.*','Never.Loaded'],'pending':true" MANY, false},
    {"pending.requests", "'kind':'requests','pending':true", false},
    {"requests.all", "'kind':'requests'" MANY, false},
    {"requests.slow", "'kind':'requests','when':'$duration > 50ms'", false},
    {"stacks.one", "'kind':'stacks'", true},
    {"stacks.many", "'kind':'stacks','samples':100,'interval':'20ms'", true},
    {"cpu.slow", "'kind':'cpu'", true},
    {"cpu.fast", "'kind':'cpu','hz':1000", true},
    {"heap", "'kind':'heap','since':'last','max_pause':'8s'", true},
    {"objects",
     "'kind':'objects','types':['Product','Order','Microsoft.AspNetCore.*Context'],'max_pause':'"
     "8s'",
     false},
    {"statics",
     "'kind':'statics','fields':['Shop.*','System.Threading.TimerQueue.*'],'max_pause':'8s'",
     false},
    {"tasks", "'kind':'tasks','max_pause':'8s'", false},
    {"gc", "'kind':'gc'", false},
    {"counters", "'kind':'counters'", false},
    {"counters.meters", "'kind':'counters','meters':'Microsoft.AspNetCore.Hosting'", false},
    {"exceptions.all", "'kind':'exceptions'", false},
    {"exceptions.plugin", "'kind':'exceptions','types':'Oversize*'" MANY, false},
    {"exceptions.values", "'kind':'exceptions'" VALUES, false},
    {"allocations", "'kind':'allocations'", true},
    {"contention", "'kind':'contention'", true},
};

struct slot {
    const struct request *request; /* NULL when free */
    char path[64];
    bool outlived_agent;
};

static struct soak {
    struct steps_options options;
    struct shop *shop;
    struct sidecar *sidecar;
    struct slot slots[MAX_OVERLAP];
    bool has_stopped_probing;
    long stretches_read;
    struct steps_totals totals;
    struct tally {
        long accepted, refused;
        char refusal[256];
    } tallies[COUNT_OF(requests)];
} soak;

static size_t below(size_t limit)
{
    return (size_t)rand_r(&soak.options.seed) % limit;
}

#define ONE_OF(...) LIST(__VA_ARGS__)[below(COUNT_OF(LIST(__VA_ARGS__)) - 1)]

static void pause_briefly(void)
{
    /* A third of the steps follow at once, which is what finds races. */
    struct timespec pause = clock_timespec(below(3) ? (int64_t)below(MAX_PAUSE_MS) * NS_PER_MS : 0);
    nanosleep(&pause, NULL);
}

static bool is_chosen(const struct request *request)
{
    return fnmatch(soak.options.only, request->name, FNM_EXTMATCH) == 0 &&
           (soak.options.has_elt || !strstr(request->fields, ELT));
}

static bool probes_methods(const struct request *request)
{
    return strstr(request->fields, "'methods'") || strstr(request->fields, LOCALS) ||
           strstr(request->fields, VALUES) || strstr(request->fields, "'requests'");
}

static bool may_start(const struct request *request)
{
    return is_chosen(request) && !(soak.has_stopped_probing && probes_methods(request));
}

static bool may_start_any(void)
{
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (may_start(&requests[i]))
            return true;
    return false;
}

static void count_armed(json_t *capture)
{
    soak.totals.captures++;
    soak.totals.traces += strcmp(doc_text(capture, "kind"), "trace") == 0;
    soak.totals.requests += strcmp(doc_text(capture, "kind"), "requests") == 0;
    soak.totals.methods_armed += (long)(json_array_size(doc_find(capture, "methods")) +
                                        json_array_size(doc_find(capture, "places")));
}

static void start_capture(struct slot *slot)
{
    size_t index;
    do
        index = below(COUNT_OF(requests));
    while (!may_start(&requests[index]));
    const char *query = ONE_OF("", "", "", "?follow=true");
    const char *duration = ONE_OF("300ms", "1s", "3s", "1h");
    json_t *body = doc_make("{%s,'duration':'%s'}", requests[index].fields, duration);
    struct http_reply *reply =
        sidecar_open(soak.sidecar, "POST", textf("/v1/captures%s", query), doc_dump(body));

    struct tally *tally = &soak.tallies[index];
    if (reply->status == 409) {
        tally->refused++;
        snprintf(tally->refusal, sizeof tally->refusal, "%s",
                 doc_text(doc_parse(http_read_all(reply)), "detail"));
        return;
    }
    sidecar_expect(reply, *query ? 200 : 201);
    tally->accepted++;
    *slot = (struct slot){.request = &requests[index]};
    snprintf(slot->path, sizeof slot->path, "%s", http_header(reply, "Location"));
    count_armed(*query ? sidecar_get(soak.sidecar, "%s", slot->path)
                       : doc_parse(http_read_all(reply)));
    /* A follower leaves when this step ends, which stops its capture. */
    if (*query)
        pause_briefly();
}

static void read_results(struct slot *slot)
{
    struct capture capture = {soak.sidecar, slot->path, NULL};
    capture_events(&capture, "?limit=10");
    sidecar_get_text(soak.sidecar, "%s/events?limit=10&format=text", slot->path);
    sidecar_get(soak.sidecar, "%s/report", slot->path);
    sidecar_get_text(soak.sidecar, "%s/report?format=%s", slot->path,
                     slot->request->has_tree ? ONE_OF("text", "pprof", "folded") : "text");
}

static void stop_capture(struct slot *slot)
{
    json_t *capture = capture_stop(&(struct capture){soak.sidecar, slot->path, NULL});
    if (!slot->outlived_agent || strcmp(doc_text(capture, "end_reason"), "agent_restarted") != 0) {
        assert_json_has(capture, "", "{'state':'done'}");
        json_t *stats = doc_find(capture, "stats");
        if (doc_find(stats, "matched") &&
            doc_integer(stats, "matched") != doc_integer(stats, "recorded") +
                                                 doc_integer(stats, "skipped") +
                                                 doc_integer(stats, "dropped"))
            failf("the stats do not add up: %s", doc_dump(capture));
    }
    read_results(slot);
    slot->request = NULL;
}

static void delete_capture(struct slot *slot)
{
    sidecar_call(soak.sidecar, 204, "DELETE", slot->path, NULL);
    slot->request = NULL;
}

static void set_mask(const char *feature, const char *setting)
{
    sidecar_call(soak.sidecar, 200, "PATCH", "/v1/processes/default/masks",
                 textf("{'%s':'%s'}", feature, setting));
}

static void look_around(void)
{
    sidecar_get_text(soak.sidecar, "%s",
                     ONE_OF("/metrics", "/v1/captures", "/v1/processes/default",
                            "/v1/processes/default/modules",
                            "/v1/processes/default/methods?q=Price"));
}

/* A mask that was off, or a new agent, may have left a gap just there. */
static void read_history(void)
{
    const char *kind = ONE_OF("cpu", "exceptions", "gc", "counters");
    const char *format = strcmp(kind, "cpu") == 0 ? ONE_OF("json", "text", "pprof", "folded")
                                                  : ONE_OF("json", "text");
    struct http_reply *reply =
        sidecar_open(soak.sidecar, "GET",
                     textf("/v1/processes/default/history/%s?from=%s&format=%s", kind,
                           ONE_OF("-2s", "-10s", "-1h"), format),
                     NULL);
    soak.stretches_read += reply->status == 200;
    if (reply->status != 404)
        http_read_all(sidecar_expect(reply, 200));
}

/* By kind, since two captures of one run while it is handed over. */
static bool history_runs_whole(void)
{
    json_t *list = sidecar_get(soak.sidecar, "/v1/captures?rule=@history"), *kinds = doc_make("{}");
    for (size_t i = 0; i < doc_length(list, "captures"); i++)
        if (strcmp(doc_text(list, textf("captures[%zu].state", i)), "running") == 0)
            json_object_set(kinds, doc_text(list, textf("captures[%zu].kind", i)), json_true());
    return json_object_size(kinds) == 4;
}

static void take_step(void *unused)
{
    (void)unused;
    struct slot *slot = &soak.slots[below(MAX_OVERLAP)];
    size_t choice = below(20);
    if (choice == 0) {
        look_around();
    } else if (choice == 1) {
        const char *feature = ONE_OF("gc", "exceptions", "rejit");
        set_mask(feature, ONE_OF("on", "off"));
        pause_briefly();
        set_mask(feature, "auto");
    } else if (choice == 2 && soak.options.has_history) {
        read_history();
    } else if (!slot->request) {
        start_capture(slot);
    } else if (choice < 4) {
        read_results(slot);
    } else if (choice < 9) {
        delete_capture(slot);
    } else {
        stop_capture(slot);
    }
}

static void start_agent(const char *data_dir)
{
    soak.sidecar =
        sidecar_start(NULL, .socket_dir = soak.shop->tmpdir, .data_dir = data_dir,
                      .flags = LIST("--history", soak.options.has_history ? "30s" : "0"));
}

void steps_kill_agent(void)
{
    sidecar_kill(soak.sidecar);
    assert_lacks(child_log(soak.sidecar->child), "Sanitizer");
    soak.totals.kills++;
    for (size_t i = 0; i < MAX_OVERLAP; i++)
        soak.slots[i].outlived_agent = true;
    start_agent(soak.sidecar->data_dir);
}

void steps_begin(struct shop *shop, const struct steps_options *options)
{
    soak = (struct soak){.options = *options, .shop = shop};
    if (!may_start_any())
        failf("--only %s matches no request in " __FILE__ " (elt needs --startup)", options->only);
    start_agent(NULL);
}

bool steps_stop_probing(void)
{
    soak.has_stopped_probing = true;
    return may_start_any();
}

void steps_take(bool may_kill_agent)
{
    if (may_kill_agent && below(STEPS_PER_KILL) == 0)
        steps_kill_agent();
    else
        fixture_scope(take_step, NULL);
    pause_briefly();
}

static bool has_rules(void)
{
    return fnmatch(soak.options.only, "rules", FNM_EXTMATCH) == 0;
}

static void add_rules(void *unused)
{
    (void)unused;
    rules_add(soak.sidecar, !soak.has_stopped_probing);
}

void steps_add_rules(void)
{
    if (has_rules())
        fixture_scope(add_rules, NULL);
}

static void end_captures(void *unused)
{
    (void)unused;
    soak.totals.methods_armed += rules_check_and_delete(soak.sidecar);
    for (size_t i = 0; i < MAX_OVERLAP; i++) {
        if (soak.slots[i].request)
            stop_capture(&soak.slots[i]);
    }
    sidecar_call(soak.sidecar, 200, "POST", "/v1/processes/default/attach", NULL);
    wait_until(!soak.options.has_history || history_runs_whole());
    const char *is_on = soak.options.has_history ? "true" : "false";
    assert_json_has(sidecar_get(soak.sidecar, "/v1/processes/default/masks"), "",
                    "{'rejit':{'used_by':[]},'elt':{'enabled':false},'gc':{'enabled':%s},"
                    "'exceptions':{'enabled':%s}}",
                    is_on, is_on);
}

void steps_end_captures(void)
{
    fixture_scope(end_captures, NULL);
}

struct sidecar *steps_sidecar(void)
{
    return soak.sidecar;
}

struct steps_totals steps_totals(void)
{
    return soak.totals;
}

void steps_report(void)
{
    if (soak.options.has_history && soak.stretches_read == 0)
        failf("no stretch of history could be read");
    printf("\n%-22s %8s %8s\n", "request", "accepted", "refused");
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        const struct tally *tally = &soak.tallies[i];
        if (is_chosen(&requests[i]))
            printf("%-22s %8ld %8ld  %s\n", requests[i].name, tally->accepted, tally->refused,
                   tally->refusal);
        if (tally->refused > 3 && tally->accepted == 0)
            failf("%s was always refused", requests[i].name);
    }
    if (has_rules())
        rules_report();
}
