#include "agent/kinds/counters/counter_report.h"

#include "agent/render/members.h"
#include "agent/render/text_table.h"
#include "agent/support/document.h"

#include <math.h>
#include <stdio.h>

struct total {
    double min, mean, max, last;
    double length_ns; /* by which the mean is weighted */
};

void counter_report_free(struct counter_report *report)
{
    numbering_free(&report->totals);
}

static void add_value(struct total *total, double value, double length_ns)
{
    if (total->length_ns == 0)
        *total = (struct total){value, value, value, value, 0};
    total->length_ns += length_ns;
    double share = length_ns / total->length_ns;
    total->min = fmin(total->min, value);
    total->max = fmax(total->max, value);
    /* Rounding must not take it outside them. */
    total->mean = fmax(total->min, fmin(total->mean * (1 - share) + value * share, total->max));
    total->last = value;
}

void counter_report_add(struct counter_report *report, struct counter_event event)
{
    report->totals.value_bytes = sizeof(struct total);
    struct writer key = {0};
    for (struct counter_value counter; counter_event_next(&event, &counter);) {
        writer_rewind(&key, 0);
        writer_string(&key, counter.name);
        writer_string(&key, counter.unit);
        report->totals.failed |= key.failed;
        uint32_t number = numbering_add(&report->totals, writer_contents(&key));
        if (number != NUMBERING_NONE)
            add_value(numbering_value(&report->totals, number), counter.value,
                      (double)event.length_ns);
    }
    writer_free(&key);
}

json_t *counter_report_json(const struct counter_report *report)
{
    json_t *list = report->totals.failed ? NULL : json_array();
    for (uint32_t i = 0; list && i < report->totals.count; i++) {
        struct reader key = numbering_key(&report->totals, i);
        const char *name = reader_string(&key), *unit = reader_string(&key);
        const struct total *total = numbering_value(&report->totals, i);
        list = document_append(list, json_pack("{s:o, s:o, s:f, s:f, s:f, s:f}", "name",
                                               member_of_text(name), "unit", member_of_text(unit),
                                               "min", total->min, "mean", total->mean, "max",
                                               total->max, "last", total->last));
    }
    return json_pack("{s:o}", "counters", list);
}

json_t *counter_report_highest(const struct counter_report *report)
{
    json_t *values = report->totals.failed ? NULL : json_object();
    for (uint32_t i = 0; values && i < report->totals.count; i++) {
        struct reader key = numbering_key(&report->totals, i);
        const struct total *total = numbering_value(&report->totals, i);
        json_object_set_new(values, reader_string(&key), json_real(total->max));
    }
    return values;
}

static void add_cell(struct text_table *table, const json_t *value, const json_t *counter)
{
    struct writer cell = {0};
    if (value)
        counter_write_value(&cell, json_number_value(value), member_text(counter, "unit"));
    text_table_text(table, value ? writer_as_text(&cell) : "-");
    writer_free(&cell);
}

/* A `step` of NULL gives the headings. */
static void add_step(struct text_table *table, const json_t *counters, const json_t *step)
{
    for (size_t i = 0; i < MIN_OF(json_array_size(counters), TEXT_TABLE_MAX_COLUMNS - 1); i++) {
        const json_t *counter = json_array_get(counters, i);
        const char *name = member_text(counter, "name");
        if (step)
            add_cell(table, json_object_get(json_object_get(step, "values"), name), counter);
        else
            text_table_text(table, counter_label(name) ? counter_label(name) : name);
    }
    char time[32];
    const char *clock = strchr(member_text(step, "time"), 'T');
    snprintf(time, sizeof time, "%.8s", clock ? clock + 1 : "until");
    text_table_text(table, time);
    text_table_end_row(table);
}

static void write_timeline(struct writer *out, const json_t *counters, const json_t *timeline)
{
    struct text_table table = {0};
    add_step(&table, counters, NULL);
    for (size_t i = 0; i < json_array_size(timeline); i++)
        add_step(&table, counters, json_array_get(timeline, i));
    writer_text(out, "\nThe highest values in each step; times are UTC.\n");
    text_table_finish(&table, out);
}

void counter_report_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    static const char *const headings[] = {"min", "mean", "max", "last", "counter", NULL};
    const json_t *counters = json_object_get(report, "counters");
    writer_u8(out, '\n');
    if (json_array_size(counters) == 0) {
        writer_text(out, "  No whole interval was recorded.\n");
        return;
    }
    struct text_table table = {0};
    text_table_headings(&table, headings);
    for (size_t i = 0; i < json_array_size(counters); i++) {
        const json_t *counter = json_array_get(counters, i);
        for (const char *const *figure = headings; figure[1]; figure++)
            add_cell(&table, json_object_get(counter, *figure), counter);
        text_table_text(&table, member_text(counter, "name"));
        text_table_end_row(&table);
    }
    text_table_finish(&table, out);
    if (json_array_size(json_object_get(report, "timeline")) > 1)
        write_timeline(out, counters, json_object_get(report, "timeline"));
}
