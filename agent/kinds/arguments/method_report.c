#include "agent/kinds/arguments/method_report.h"

#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/text_table.h"
#include "agent/stacks/frame_forms.h"
#include "agent/support/document.h"

#include <stdlib.h>

enum {
    MAX_LINES_PER_STATE = 5
};

static const struct percentile {
    const char *name;
    unsigned percent;
} percentiles[] = {{"p50", 50}, {"p95", 95}, {"p99", 99}, {"max", 100}};

json_t *method_report_durations(const struct durations *durations)
{
    json_t *figures = json_object();
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        uint64_t ns = durations_percentile_ns(durations, percentiles[i].percent);
        json_object_set_new(figures, percentiles[i].name, json_integer((json_int_t)ns));
    }
    return figures;
}

static json_t *durations_of(const struct counters *counters, uint32_t row)
{
    return counters_sum(counters, row, COUNTER_TIMED) > 0
               ? method_report_durations(&counters->durations[row])
               : NULL;
}

static json_t *figures_of(const struct tally *tally, uint32_t row)
{
    const struct counters *counters = &tally->counters;
    return json_pack("{s:o, s:I, s:I, s:o*}", "stats", stats_to_json(&tally->rows[row]),
                     "in_flight", (json_int_t)counters_sum(counters, row, COUNTER_IN_FLIGHT),
                     "failures", (json_int_t)counters_sum(counters, row, COUNTER_FAILURES),
                     "duration_ns", durations_of(counters, row));
}

json_t *method_report_make(const struct probed_methods *methods, const struct tally *tally)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < methods->count; i++)
        array = document_append(
            array, document_merge(probed_methods_identity(methods, i), figures_of(tally, i)));
    return json_pack("{s:o}", "methods", array);
}

static uint64_t stat_of(const json_t *method, const char *name)
{
    return member_count(json_object_get(method, "stats"), name);
}

/* Of a capture or a report. */
static const json_t *targets_of(const json_t *document)
{
    const json_t *places = json_object_get(document, "places");
    return places ? places : json_object_get(document, "methods");
}

/* The name, with the parameters that tell overloads apart, or with the place. */
static void write_method(struct writer *out, const json_t *method)
{
    if (json_object_get(method, "line")) {
        struct frame place = frame_from_json(method);
        frame_write_text(out, &place);
        return;
    }
    const char *parameters = strchr(member_text(method, "signature"), '(');
    text_write_escaped(out, member_text(method, "method"));
    text_write_escaped(out, parameters ? parameters : "");
}

struct row {
    const json_t *method; /* of the report */
    bool is_partial;
};

static int busiest_first(const void *a, const void *b)
{
    const json_t *left = ((const struct row *)a)->method, *right = ((const struct row *)b)->method;
    uint64_t left_calls = stat_of(left, "calls"), right_calls = stat_of(right, "calls");
    if (left_calls != right_calls)
        return left_calls > right_calls ? -1 : 1;
    return strcmp(member_text(left, "method"), member_text(right, "method"));
}

/* A column that would be all zeros, or would repeat `calls`, is left out. */
struct columns {
    bool matched, in_flight, timed;
};

static void add_headings(struct text_table *table, struct columns columns)
{
    text_table_text(table, "calls");
    if (columns.matched)
        text_table_text(table, "matched");
    text_table_text(table, "recorded");
    if (columns.in_flight)
        text_table_text(table, "in flight");
    if (columns.timed)
        text_table_text(table, "failures");
    for (size_t i = 0; columns.timed && i < COUNT_OF(percentiles); i++)
        text_table_text(table, percentiles[i].name);
    text_table_text(table, "method");
    text_table_end_row(table);
}

static void add_timings(struct text_table *table, const json_t *method)
{
    const json_t *durations = json_object_get(method, "duration_ns");
    text_table_count(table, member_count(method, "failures"));
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        if (durations)
            text_table_duration(table, (int64_t)member_count(durations, percentiles[i].name));
        else
            text_table_text(table, "-");
    }
}

static void add_count(struct text_table *table, uint64_t count, bool is_minimum)
{
    struct writer text = {0};
    writer_text(&text, is_minimum ? "at least " : "");
    text_write_count(&text, count);
    text_table_text(table, writer_as_text(&text));
    writer_free(&text);
}

static void add_row(struct text_table *table, struct row row, struct columns columns)
{
    const json_t *method = row.method;
    add_count(table, stat_of(method, "calls"), row.is_partial);
    if (columns.matched)
        add_count(table, stat_of(method, "matched"), row.is_partial);
    text_table_count(table, stat_of(method, "recorded"));
    if (columns.in_flight)
        text_table_count(table, member_count(method, "in_flight"));
    if (columns.timed)
        add_timings(table, method);
    struct writer name = {0};
    write_method(&name, method);
    text_table_text(table, writer_as_text(&name));
    writer_free(&name);
    text_table_end_row(table);
}

static void write_table(struct writer *out, struct row *rows, size_t count)
{
    struct columns columns = {0};
    for (size_t i = 0; i < count; i++) {
        const json_t *method = rows[i].method;
        columns.matched |= stat_of(method, "matched") != stat_of(method, "calls");
        columns.in_flight |= member_count(method, "in_flight") > 0;
        columns.timed |= json_object_get(method, "duration_ns") != NULL;
    }
    qsort(rows, count, sizeof *rows, busiest_first);
    struct text_table table = {0};
    add_headings(&table, columns);
    for (size_t i = 0; i < count; i++)
        add_row(&table, rows[i], columns);
    text_table_finish(&table, out);
}

static size_t count_in_state(const json_t *capture, const char *state)
{
    const json_t *methods = targets_of(capture);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(methods); i++)
        count += strcmp(member_text(json_array_get(methods, i), "state"), state) == 0;
    return count;
}

/* With `only_explained`, methods that have no reason are left out. */
static void write_state(struct writer *out, const json_t *capture, const char *state,
                        const char *label, bool only_explained)
{
    const json_t *methods = targets_of(capture);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(methods); i++) {
        const json_t *method = json_array_get(methods, i);
        const char *reason = member_text(method, "reason");
        if (strcmp(member_text(method, "state"), state) != 0 || (only_explained && !reason[0]) ||
            count++ >= MAX_LINES_PER_STATE)
            continue;
        text_write_label(out, count == 1 ? label : "");
        write_method(out, method);
        writer_text(out, reason[0] ? ": " : "");
        text_write_escaped(out, reason);
        writer_u8(out, '\n');
    }
    if (count > MAX_LINES_PER_STATE) {
        text_write_label(out, "");
        writer_format(out, "and %zu more\n", count - MAX_LINES_PER_STATE);
    }
}

static void write_pending(struct writer *out, const json_t *capture)
{
    const json_t *patterns = json_object_get(capture, "pending");
    for (size_t i = 0; i < MIN_OF(json_array_size(patterns), MAX_LINES_PER_STATE); i++) {
        const char *pattern = json_string_value(json_array_get(patterns, i));
        text_write_label(out, i == 0 ? "not loaded" : "");
        text_write_escaped(out, pattern ? pattern : "");
        writer_u8(out, '\n');
    }
}

static void write_shortfalls(struct writer *out, const json_t *capture)
{
    write_pending(out, capture);
    write_state(out, capture, "partial", "partial", false);
    write_state(out, capture, "entry_only", "entry only", false);
    write_state(out, capture, "refused", "refused", false);
}

void method_report_write_states(struct writer *out, const json_t *capture)
{
    write_state(out, capture, "armed", "probing", false);
    write_shortfalls(out, capture);
}

static void write_uncalled(struct writer *out, size_t probed, size_t called)
{
    if (probed == 0)
        writer_text(out, "  No method was probed.\n");
    else if (called == 0 && probed == 1)
        writer_text(out, "  The method was not called.\n");
    else if (called == 0)
        writer_format(out, "  None of the %zu methods was called.\n", probed);
    else if (probed > called)
        writer_format(out, "\n  %zu other %s not called.\n", probed - called,
                      probed - called == 1 ? "method was" : "methods were");
}

void method_report_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    const json_t *methods = targets_of(report);
    const json_t *states = targets_of(capture);
    struct row *called = calloc(json_array_size(methods) + 1, sizeof *called);
    out->failed |= !called;
    if (!called)
        return;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(methods); i++) {
        /* A partial method may have been called although no call was seen. */
        const struct row row = {
            json_array_get(methods, i),
            strcmp(member_text(json_array_get(states, i), "state"), "partial") == 0};
        if (stat_of(row.method, "calls") > 0 || row.is_partial)
            called[count++] = row;
    }
    write_state(out, capture, "armed", "note", true);
    write_shortfalls(out, capture);
    writer_u8(out, '\n');
    if (count > 0)
        write_table(out, called, count);
    size_t probed = json_array_size(states) - count_in_state(capture, "refused");
    if (!json_object_get(capture, "places"))
        write_uncalled(out, probed, count);
    else if (probed > count)
        writer_format(out, "%s  %zu of %zu places %s not reached.\n", count > 0 ? "\n" : "",
                      probed - count, probed, probed - count == 1 ? "was" : "were");
    free(called);
}
