/* A request reads:
 *
 *     12:00:00.123456Z  GET /orders/7  200  105 ms  Shop.Orders.Get  #1
 *         +212 us   98.1 ms  sql    20 × select * from lines where id = $1
 *         +101 ms            log    Warning Shop.Orders: Order 7 is late
 */
#include "agent/kinds/requests/request_text.h"

#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/text_table.h"
#include "agent/render/times.h"
#include "agent/render/value_text.h"
#include "agent/stacks/frame_forms.h"
#include "agent/support/numbering.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    STEP_INDENT = 29,
    LEAST_FOLDED_LOGS = 6, /* fewer may well be read one by one */
    LISTED_ROWS = 30,
    LISTED_SQL_BYTES = 300,
};

/* SQL and messages have line breaks and indents, which would hide the steps' own. */
static void write_flat(struct writer *out, const char *text)
{
    static const char blanks[] = " \t\r\n";
    for (text += strspn(text, blanks); *text;) {
        size_t size = strcspn(text, blanks);
        text_write_utf8(out, reader_of(text, size));
        text += size + strspn(text + size, blanks);
        writer_text(out, *text ? " " : "");
    }
}

static void write_causes(struct writer *out, struct reader causes, int indent, const char *lead)
{
    for (; causes.left > 0 && !causes.failed; lead = "---> ") {
        if (indent > 0)
            value_text_new_line(out, (size_t)indent);
        indent = indent > 0 ? indent : STEP_INDENT;
        writer_text(out, lead);
        text_write_escaped(out, reader_string(&causes));
        const char *message = reader_string(&causes);
        writer_text(out, *message ? ": " : "");
        write_flat(out, message);
    }
}

static void write_parameters(struct writer *out, struct reader parameters,
                             const struct type_table *types)
{
    for (const char *lead = "  -- "; parameters.left > 0 && !parameters.failed; lead = ", ") {
        struct writer value = {0};
        writer_text(out, lead);
        text_write_escaped(out, reader_string(&parameters));
        writer_text(out, " = ");
        value_text_write(&(struct value_text){.out = &value, .types = types},
                         reader_block(&parameters), STEP_INDENT);
        writer_bytes(out, value.data, value.size);
        writer_free(&value);
    }
}

static void write_frames(struct writer *out, struct reader frames)
{
    static const char *const labels[] = {"thrown in   ", "called from ", "caught in   "};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        struct reader encoded = reader_block(&frames);
        if (encoded.left == 0)
            continue;
        struct frame frame = frame_decode(encoded);
        value_text_new_line(out, STEP_INDENT);
        writer_text(out, labels[i]);
        frame_write_text(out, &frame);
    }
}

static void write_column(struct writer *out, int width, const char *prefix, int64_t ns)
{
    char storage[40];
    struct writer cell = writer_fixed(storage, sizeof storage);
    writer_text(&cell, prefix);
    text_write_duration(&cell, ns);
    writer_format(out, "%*s", width, writer_as_text(&cell));
}

/* The like steps of one request. */
struct repeats {
    uint64_t count;
    int64_t total_ns;
    bool is_written;
};

static void write_step(struct writer *out, const struct request_step *step,
                       const struct repeats *folded, const struct type_table *types)
{
    static const char *const labels[] = {
        [STEP_SQL] = "sql", [STEP_HTTP] = "http", [STEP_LOG] = "log", [STEP_EXCEPTION] = "throw"};
    const struct step_figures *figures = &step->figures;
    write_column(out, 11, "+", figures->start_ns);
    if (figures->type <= STEP_HTTP)
        write_column(out, 9, "", folded ? folded->total_ns : figures->duration_ns);
    writer_format(out, "%*s%-7s", figures->type <= STEP_HTTP ? 2 : 11, "", labels[figures->type]);
    if (folded) {
        text_write_count(out, folded->count);
        writer_text(out, " × ");
    }
    writer_text(out, figures->is_unfinished ? "UNFINISHED  " : "");
    if (figures->type == STEP_SQL) {
        write_flat(out, step->texts[folded != NULL]);
        write_parameters(out, folded ? (struct reader){0} : step->details, types);
    } else if (figures->type != STEP_EXCEPTION) {
        text_write_escaped(out, step->texts[0]);
        writer_u8(out, ' ');
        text_write_escaped(out, step->texts[1]);
        writer_text(out, figures->type == STEP_LOG ? ": " : "");
        write_flat(out, step->texts[2]);
    }
    if (figures->status)
        writer_format(out, "  %u", figures->status);
    if (figures->type == STEP_EXCEPTION) {
        write_causes(out, step->causes, 0, "");
        write_frames(out, step->details);
    } else {
        write_causes(out, step->causes, STEP_INDENT, "!! ");
    }
    writer_u8(out, '\n');
}

/* NULL for a step that is always shown by itself. */
static struct repeats *repeats_of(struct numbering *all, const struct request_step *step)
{
    const struct step_figures *figures = &step->figures;
    if ((figures->type != STEP_SQL && figures->type != STEP_LOG) || figures->is_unfinished ||
        step->causes.left > 0)
        return NULL;
    uint64_t key = (uint64_t)figures->type << 32 | figures->likeness;
    uint32_t number = numbering_add(all, reader_of(&key, sizeof key));
    return number == NUMBERING_NONE ? NULL : numbering_value(all, number);
}

static void write_steps(struct writer *out, struct reader steps, const struct type_table *types)
{
    struct numbering all = {.value_bytes = sizeof(struct repeats)};
    struct request_step step;
    for (struct reader rest = steps; request_step_next(&rest, &step);) {
        struct repeats *repeats = repeats_of(&all, &step);
        if (repeats) {
            repeats->count++;
            repeats->total_ns =
                (int64_t)((uint64_t)repeats->total_ns + (uint64_t)step.figures.duration_ns);
        }
    }
    while (request_step_next(&steps, &step)) {
        struct repeats *repeats = repeats_of(&all, &step);
        if (repeats && repeats->count < (step.figures.type == STEP_SQL ? 2 : LEAST_FOLDED_LOGS))
            repeats = NULL;
        if (!repeats || !repeats->is_written)
            write_step(out, &step, repeats, types);
        if (repeats)
            repeats->is_written = true;
    }
    out->failed |= all.failed;
    numbering_free(&all);
}

static void write_headline(struct writer *out, const struct request_event *event)
{
    const struct request_figures *figures = &event->figures;
    writer_text(out, "  ");
    text_write_escaped(out, event->verb);
    writer_u8(out, ' ');
    text_write_escaped(out, event->path);
    text_write_escaped(out, event->query);
    if (figures->status)
        writer_format(out, "  %u", figures->status);
    writer_text(out, figures->flags & REQUEST_UNFINISHED ? "  UNFINISHED after " : "  ");
    writer_text(out, figures->flags & REQUEST_BEGAN_EARLIER ? "over " : "");
    text_write_duration(out, figures->duration_ns);
    if (figures->least_ns > 0) {
        writer_text(out, " (");
        text_write_duration(out, figures->least_ns);
        writer_text(out, " to ");
        text_write_duration(out, figures->most_ns);
        writer_text(out, ", given clrprobe's delays)");
    }
    writer_text(out, figures->flags & REQUEST_ABORTED ? "  ABORTED" : "");
    writer_text(out, *event->handler || *event->route ? "  " : "");
    text_write_escaped(out, *event->handler ? event->handler : event->route);
    writer_text(out, *event->trace_id ? "  trace " : "");
    text_write_escaped(out, event->trace_id);
}

void request_text_write_event(struct writer *out, const struct stored_event *stored,
                              const struct request_event *event)
{
    const struct request_figures *figures = &event->figures;
    times_write_time_of_day(out, definitions_wall_ns(stored->definitions, figures->start_ns));
    write_headline(out, event);
    writer_format(out, "  #%" PRIu64, stored->seq);
    write_causes(out, event->causes, 1, "!! ");
    writer_u8(out, '\n');
    write_steps(out, event->steps, stored->definitions->types);
    if (figures->steps_cut > 0) {
        writer_text(out, "    ... cut: ");
        text_write_count(out, figures->steps_cut);
        writer_text(out, " more steps are left out, and the counts above lack them\n");
    }
    if (figures->flags & REQUEST_BEGAN_EARLIER)
        writer_text(out, "    ... it began before the capture, so its steps are not known\n");
    if (figures->flags & REQUEST_LOST_STEPS)
        writer_text(out, "    ... steps may be missing, as records were dropped meanwhile\n");
}

/* The report */

static void add_figures(struct text_table *table, const json_t *row)
{
    text_table_duration(table, (int64_t)member_count(row, "total_ns"));
    text_table_count(table, member_count(row, "count"));
    text_table_count(table, member_count(row, "failures"));
}

static void add_label(struct text_table *table, const json_t *row, struct writer *label)
{
    if (member_count(row, "unfinished") > 0)
        writer_format(label, "  (%" PRIu64 " unfinished)", member_count(row, "unfinished"));
    if (member_count(row, "began_earlier") > 0)
        writer_format(label, "  (%" PRIu64 " began earlier)", member_count(row, "began_earlier"));
    text_table_text(table, writer_as_text(label));
    writer_free(label);
}

static void add_route(struct text_table *table, const json_t *route)
{
    static const char *const percentiles[] = {"p50", "p95", "p99", "max"};
    const json_t *durations = json_object_get(route, "duration_ns");
    const char *pattern = member_text(route, "route"), *handler = member_text(route, "handler");
    add_figures(table, route);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        if (durations)
            text_table_duration(table, (int64_t)member_count(durations, percentiles[i]));
        else
            text_table_text(table, "-");
    }
    struct writer label = {0};
    writer_format(&label, "%s %s%s%s", member_text(route, "verb"),
                  *pattern ? pattern : "(no route)", *handler ? "  " : "", handler);
    add_label(table, route, &label);
}

static void add_query(struct text_table *table, const json_t *query)
{
    const char *text = member_text(query, "text");
    add_figures(table, query);
    if (member_count(query, "most_per_request") > 0)
        text_table_count(table, member_count(query, "most_per_request"));
    else
        text_table_text(table, "-");
    struct writer label = {0};
    writer_format(&label, "%.*s%s", LISTED_SQL_BYTES, text,
                  strlen(text) > LISTED_SQL_BYTES ? "..." : "");
    add_label(table, query, &label);
}

static void add_host(struct text_table *table, const json_t *host)
{
    add_figures(table, host);
    struct writer label = {0};
    writer_format(&label, "%s %s", member_text(host, "verb"), member_text(host, "host"));
    add_label(table, host, &label);
}

void request_text_write_report(struct writer *out, const json_t *capture, const json_t *report)
{
    static const struct {
        const char *member, *headings[9];
        void (*add)(struct text_table *table, const json_t *row);
    } sections[] = {
        {"routes", {"total", "count", "failed", "p50", "p95", "p99", "max", "route"}, add_route},
        {"sql", {"total", "count", "failed", "most in a request", "SQL"}, add_query},
        {"http", {"total", "count", "failed", "outgoing HTTP"}, add_host},
    };
    (void)capture;
    size_t start = out->size;
    for (size_t s = 0; s < COUNT_OF(sections); s++) {
        const json_t *rows = json_object_get(report, sections[s].member);
        size_t count = json_array_size(rows);
        if (count == 0)
            continue;
        struct text_table table = {0};
        text_table_headings(&table, sections[s].headings);
        for (size_t i = 0; i < MIN_OF(count, LISTED_ROWS); i++)
            sections[s].add(&table, json_array_get(rows, i));
        writer_u8(out, '\n');
        text_table_finish(&table, out);
        if (count > LISTED_ROWS)
            writer_format(out, "  and %zu more, which the JSON report lists\n",
                          count - LISTED_ROWS);
    }
    if (out->size == start)
        writer_text(out, "\n  No request, query or outgoing call was seen.\n");
    else if (json_array_size(json_object_get(report, "routes")) > 0)
        writer_text(out, "\n  " REQUEST_TEXT_UNSEEN "\n");
}
