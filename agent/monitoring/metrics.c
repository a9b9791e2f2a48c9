#include "agent/monitoring/metrics.h"

#include "agent/support/own_counters.h"
#include "agent/targets/readings.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/unicode.h"

#include <stdio.h>

enum family {
    CAPTURES_RUNNING,
    CAPTURES_STARTED,
    CAPTURES_FAILED,
    EVENTS_STORED,
    EVENTS_DROPPED,
    STORE_BYTES,
    STORE_LIMIT,
    RULES_FILE_VALID,
    RULE_FIRINGS,
    RULE_FAILURES,
    RULE_FAILING,
    PROCESS_ANSWERS,
    PROCESS_THREADS,
    PROCESS_MEMORY,
    PROCESS_MEMORY_LIMIT,
    PROCESS_CPU_LIMIT,
    PROCESS_THROTTLED,
    GC_COLLECTIONS,
    GC_PAUSE,
    GC_HEAP,
    EXCEPTIONS,
    FAMILY_COUNT
};

static const struct {
    const char *name, *help; /* a name that ends in _total is a counter, and any other a gauge */
} families[FAMILY_COUNT] = {
    [CAPTURES_RUNNING] = {"captures_running", "Captures that are running."},
    [CAPTURES_STARTED] = {"captures_started_total", "Captures that this agent has started."},
    [CAPTURES_FAILED] = {"captures_failed_total", "Captures that ended with an error."},
    [EVENTS_STORED] = {"events_stored_total", "Events that were written to the store."},
    [EVENTS_DROPPED] = {"events_dropped_total", "Events that finished captures had no room for."},
    [STORE_BYTES] = {"store_bytes", "Disk space that stored captures take."},
    [STORE_LIMIT] = {"store_limit_bytes", "The value of --max-store."},
    [RULES_FILE_VALID] = {"rules_file_valid", "0 while the file of --rules has a mistake."},
    [RULE_FIRINGS] = {"rule_firings_total", "Times that the rule has fired."},
    [RULE_FAILURES] = {"rule_failures_total", "Times that the rule has failed in this agent."},
    [RULE_FAILING] = {"rule_failing", "1 while the rule has a last_error."},
    [PROCESS_ANSWERS] = {"process_up", "1 if the attached process answered this scrape."},
    [PROCESS_THREADS] = {"process_threads", "Threads of the process."},
    [PROCESS_MEMORY] = {"process_resident_memory_bytes", "Resident memory of the process."},
    [PROCESS_MEMORY_LIMIT] = {"process_memory_limit_bytes", "Memory limit of its container."},
    [PROCESS_CPU_LIMIT] = {"process_cpu_limit_cores", "CPU limit of its container."},
    [PROCESS_THROTTLED] = {"process_cpu_throttled_seconds_total",
                           "Time for which the CPU limit held its container back."},
    [GC_COLLECTIONS] = {"gc_collections_total", "Collections seen while the gc mask was on."},
    [GC_PAUSE] = {"gc_pause_seconds_total", "Time for which those collections paused the app."},
    [GC_HEAP] = {"gc_heap_bytes", "Size of each part of the heap after the latest collection."},
    [EXCEPTIONS] = {"exceptions_total", "Exceptions thrown while the exceptions mask was on."},
};

/* The format wants a family's samples together, so each family has a writer. */
struct page {
    struct writer samples[FAMILY_COUNT];
    struct writer labels; /* of the process at hand, each followed by a comma */
};

static void write_label(struct writer *out, const char *name, const char *value)
{
    writer_format(out, "%s=\"", name);
    for (; *value; value++) {
        if (*value == '"' || *value == '\\' || *value == '\n')
            writer_u8(out, '\\');
        writer_u8(out, *value == '\n' ? 'n' : (uint8_t)*value);
    }
    writer_text(out, "\",");
}

/* `label` is NULL, or one more than the process's. */
static void add_labelled(struct page *page, enum family family, const char *label,
                         const char *label_value, double value)
{
    struct writer *out = &page->samples[family];
    writer_format(out, "clrprobe_%s", families[family].name);
    if (page->labels.size > 0) {
        writer_u8(out, '{');
        writer_bytes(out, page->labels.data, page->labels.size);
        if (label)
            write_label(out, label, label_value);
        if (!out->failed)
            out->data[out->size - 1] = '}';
    }
    writer_format(out, " %.15g\n", value);
}

/* A negative figure is unknown. */
static void add(struct page *page, enum family family, int64_t figure, int64_t per_unit)
{
    if (figure >= 0)
        add_labelled(page, family, NULL, NULL, (double)figure / (double)per_unit);
}

static void add_own(struct page *page, struct store *store)
{
    int64_t ended = (int64_t)own_counters.captures_ended;
    int64_t started = (int64_t)own_counters.captures_started;
    add(page, CAPTURES_RUNNING, started - ended, 1);
    add(page, CAPTURES_STARTED, started, 1);
    add(page, CAPTURES_FAILED, (int64_t)own_counters.captures_failed, 1);
    add(page, EVENTS_STORED, (int64_t)own_counters.events_stored, 1);
    add(page, EVENTS_DROPPED, (int64_t)own_counters.events_dropped, 1);
    add(page, STORE_BYTES, (int64_t)store_used_bytes(store), 1);
    add(page, STORE_LIMIT, (int64_t)store_max_bytes(store), 1);
}

static void add_rules(struct page *page, struct rules *rules)
{
    add(page, RULES_FILE_VALID, rules_file_state(rules), 1);
    struct rule_statuses all = {0};
    page->samples[RULE_FIRINGS].failed |= !rules_list_statuses(rules, &all);
    FOR_EACH (status, &all) {
        writer_rewind(&page->labels, 0);
        write_label(&page->labels, "rule", status->rule->name);
        add(page, RULE_FIRINGS, (int64_t)status->fired, 1);
        add(page, RULE_FAILURES, (int64_t)status->failures, 1);
        add(page, RULE_FAILING, status->has_error, 1);
    }
    rule_statuses_free(&all);
}

static void add_gc(struct page *page, const struct gc_totals *gc)
{
    for (size_t i = 0; i < GC_GENERATION_COUNT; i++) {
        add_labelled(page, GC_COLLECTIONS, "generation", heap_part_names[i],
                     (double)gc->collections[i]);
        add_labelled(page, GC_PAUSE, "generation", heap_part_names[i],
                     (double)gc->pause_ns[i] / NS_PER_S);
    }
    /* The runtime gives no sizes until a collection has run. */
    for (size_t i = 0; i < HEAP_PART_COUNT && gc->heap_bytes[HEAP_NON_GC] > 0; i++)
        add_labelled(page, GC_HEAP, "heap", heap_part_names[i], (double)gc->heap_bytes[i]);
}

/* "[other]" is always there, so that a sum over types exists before the first exception. */
static void add_exceptions(struct page *page, struct reader totals)
{
    uint64_t others = reader_u64(&totals);
    if (totals.failed)
        return;
    for (size_t i = 0; i < EXCEPTION_TOTALS_MAX_TYPES && totals.left > 0; i++) {
        char type[256];
        snprintf(type, sizeof type, "%s", reader_string(&totals));
        utf8_repair(type);
        uint64_t count = reader_u64(&totals);
        if (!totals.failed)
            add_labelled(page, EXCEPTIONS, "type", type, (double)count);
    }
    add_labelled(page, EXCEPTIONS, "type", "[other]", (double)others);
}

static void add_process(struct target *target, void *context)
{
    struct page *page = context;
    writer_rewind(&page->labels, 0);
    write_label(&page->labels, "process", target->process.info.name);
    write_label(&page->labels, "id", target->process.id);

    struct vitals vitals;
    struct totals totals = {0};
    bool answers = readings_vitals(target, &vitals) && readings_totals(target, &totals);
    add(page, PROCESS_ANSWERS, answers, 1);
    add_exceptions(page, writer_contents(&totals.exceptions));
    writer_free(&totals.exceptions);
    if (!answers)
        return;
    add(page, PROCESS_THREADS, vitals.threads, 1);
    add(page, PROCESS_MEMORY, vitals.rss_bytes, 1);
    add(page, PROCESS_MEMORY_LIMIT, vitals.memory_limit_bytes, 1);
    add(page, PROCESS_CPU_LIMIT, vitals.cpu_limit_millicores, 1000);
    add(page, PROCESS_THROTTLED, vitals.throttled_ns, NS_PER_S);
    if (totals.has_gc)
        add_gc(page, &totals.gc);
}

static void write_family(struct writer *out, enum family family, const struct writer *samples)
{
    const char *name = families[family].name;
    out->failed |= samples->failed;
    if (samples->size == 0)
        return;
    writer_format(out, "# HELP clrprobe_%s %s\n# TYPE clrprobe_%s %s\n", name,
                  families[family].help, name,
                  strcmp(strrchr(name, '_'), "_total") == 0 ? "counter" : "gauge");
    writer_bytes(out, samples->data, samples->size);
}

bool metrics_write(struct targets *targets, struct store *store, struct rules *rules,
                   struct writer *out, struct error *err)
{
    struct page page = {0};
    add_own(&page, store);
    add_rules(&page, rules);
    targets_visit(targets, add_process, &page);
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        write_family(out, family, &page.samples[family]);
        writer_free(&page.samples[family]);
    }
    writer_free(&page.labels);
    return !out->failed || error_out_of_memory(err);
}
