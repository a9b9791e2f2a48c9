#include "agent/kinds/counters/counter_event.h"

#include "agent/render/event_head.h"
#include "agent/render/json.h"
#include "agent/render/text.h"
#include "agent/render/times.h"

#include <inttypes.h>
#include <math.h>

/* A line of text has room for these labels only. Any other counter gets a line of its own. */
static const struct {
    const char *name, *label;
} labels[] = {
    {"cpu", "cpu"},
    {"throttled_share", "throttled"},
    {"memory", "memory"},
    {"rss_bytes", "rss"},
    {"heap_bytes", "heap"},
    {"allocated_bytes_per_second", "allocated"},
    {"gc_pause_share", "gc"},
    {"exceptions_per_second", "exceptions"},
    {"contentions_per_second", "contentions"},
    {"threadpool_threads", "pool"},
    {"threadpool_queue", "queued"},
    {"threadpool_completed_per_second", "done"},
};

struct counter_event counter_event_open(struct reader body, const struct definitions *definitions)
{
    struct counter_event event = {.definitions = definitions};
    event.wall_ns = (int64_t)reader_u64(&body);
    event.length_ns = (int64_t)reader_u64(&body);
    body.failed |= event.length_ns <= 0 || event.wall_ns < event.length_ns;
    event.values = body;
    return event;
}

bool counter_event_next(struct counter_event *event, struct counter_value *counter)
{
    if (event->values.left == 0)
        return false;
    struct reader definition =
        definitions_find(event->definitions, DEFINITION_COUNTER, reader_u32(&event->values));
    reader_copy(&event->values, &counter->value, sizeof counter->value);
    counter->name = reader_string(&definition);
    counter->unit = reader_string(&definition);
    event->values.failed |= definition.failed || !(fabs(counter->value) < COUNTER_LIMIT);
    return !event->values.failed;
}

static void write_number(struct writer *out, double value)
{
    if (fabs(value) < 100 || fabs(value) >= 1e15) {
        writer_format(out, "%.3g", value);
        return;
    }
    writer_text(out, value < 0 ? "-" : "");
    text_write_count(out, (uint64_t)round(fabs(value)));
}

void counter_write_value(struct writer *out, double value, const char *unit)
{
    bool is_size = strcmp(unit, UNIT_SIZE) == 0 || strcmp(unit, UNIT_SIZE UNIT_PER_SECOND) == 0;
    if (strcmp(unit, UNIT_SHARE) == 0) {
        writer_format(out, "%.1f%%", 100 * value);
    } else if (is_size && value >= 0 && value < 1e18) {
        text_write_size(out, (uint64_t)value);
        writer_text(out, unit + strlen(UNIT_SIZE));
    } else {
        write_number(out, value);
        writer_text(out, *unit && *unit != '/' ? " " : "");
        text_write_escaped(out, unit);
    }
}

const char *counter_label(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (strcmp(labels[i].name, name) == 0)
            return labels[i].label;
    return NULL;
}

static void write_text(struct writer *out, struct counter_event *event)
{
    times_write_time_of_day(out, event->wall_ns);
    for (struct counter_value counter; counter_event_next(event, &counter);) {
        const char *label = counter_label(counter.name);
        writer_text(out, label ? "  " : "\n    ");
        text_write_escaped(out, label ? label : counter.name);
        writer_text(out, label ? " " : "  ");
        counter_write_value(out, counter.value, counter.unit);
    }
    writer_u8(out, '\n');
}

static void write_json(struct writer *out, uint64_t seq, struct counter_event *event)
{
    event_head_write_json(out, seq, event->wall_ns);
    writer_format(out, ",\"duration_ns\":%" PRId64 ",\"values\":{", event->length_ns);
    const char *separator = "";
    for (struct counter_value counter; counter_event_next(event, &counter); separator = ",") {
        writer_text(out, separator);
        json_write_string(out, counter.name);
        writer_format(out, ":%.15g", counter.value);
    }
    writer_text(out, "}}");
}

bool counter_event_write(struct writer *out, const struct stored_event *stored,
                         enum output_format format)
{
    struct counter_event event = counter_event_open(stored->body, stored->definitions);
    if (format == FORMAT_TEXT)
        write_text(out, &event);
    else
        write_json(out, stored->seq, &event);
    return !event.values.failed;
}
