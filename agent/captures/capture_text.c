/* The three parts read:
 *
 *     arguments capture 20240501-120000-123 of Shop (pid 41)
 *       methods     Checkout.Total
 *       started     2024-05-01 12:00:00 UTC
 *       warning     ...
 *       end_reason  max_events, after 1.20 s (raise max_events to see more)
 *       stats       calls 1,204  matched 1,204  recorded 100  skipped 1,104  dropped 0  undecided 0
 */
#include "agent/captures/capture_text.h"

#include "agent/captures/summary.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/times.h"
#include "profiler/shared/base/clock.h"

enum {
    MAX_LISTED_ITEMS = 5
};

static const struct hint {
    const char *end_reason, *text;
} hints[] = {
    {"max_events", "raise max_events to see more"},
    {"overhead", "its probes cost the app more than max_overhead"},
    {"process_exited", "the app is gone; what it had recorded is kept"},
    {"store_full", "delete captures, or raise --max-store"},
};

static void write_scalar(struct writer *out, const json_t *value)
{
    if (json_is_string(value))
        text_write_escaped(out, json_string_value(value));
    else if (json_is_number(value))
        writer_format(out, "%.15g", json_number_value(value));
    else
        writer_text(out, json_is_true(value) ? "true" : "false");
}

static void write_texts(struct writer *out, const json_t *value)
{
    size_t count = json_array_size(value);
    if (!json_is_array(value))
        write_scalar(out, value);
    for (size_t i = 0; i < MIN_OF(count, MAX_LISTED_ITEMS); i++) {
        writer_text(out, i > 0 ? ", " : "");
        write_scalar(out, json_array_get(value, i));
    }
    if (count > MAX_LISTED_ITEMS)
        writer_format(out, " and %zu more", count - MAX_LISTED_ITEMS);
}

/* What has been said already, or says nothing. */
static bool is_left_out(const char *name, const json_t *value)
{
    return strcmp(name, "kind") == 0 || strcmp(name, "process") == 0 || json_is_null(value);
}

/* Text gets a line of its own, and the short settings share one. */
static bool is_setting(const char *name, const json_t *value)
{
    return strcmp(name, "duration") == 0 || json_is_number(value) || json_is_boolean(value);
}

static void write_request(struct writer *out, json_t *request)
{
    const char *name;
    const json_t *value;
    json_object_foreach (request, name, value) {
        if (is_left_out(name, value) || is_setting(name, value))
            continue;
        text_write_label(out, name);
        write_texts(out, value);
        writer_u8(out, '\n');
    }
    size_t count = 0;
    json_object_foreach (request, name, value) {
        if (is_left_out(name, value) || !is_setting(name, value))
            continue;
        if (count++ == 0)
            text_write_label(out, "settings");
        else
            writer_text(out, "  ");
        text_write_escaped(out, name);
        writer_u8(out, '=');
        write_scalar(out, value);
    }
    writer_text(out, count > 0 ? "\n" : "");
}

static void write_rule(struct writer *out, const json_t *capture)
{
    const json_t *trigger = json_object_get(capture, "trigger");
    if (!*member_text(capture, "rule"))
        return;
    text_write_label(out, "rule");
    text_write_escaped(out, member_text(capture, "rule"));
    if (*member_text(trigger, "counter")) {
        writer_text(out, ", as ");
        text_write_escaped(out, member_text(trigger, "counter"));
        writer_format(out, " was %.4g", json_number_value(json_object_get(trigger, "value")));
    } else if (*member_text(trigger, "exception")) {
        writer_text(out, ", after ");
        text_write_escaped(out, member_text(trigger, "exception"));
        writer_text(out, ": ");
        text_write_escaped(out, member_text(trigger, "message"));
    }
    writer_u8(out, '\n');
}

static void write_time(struct writer *out, const char *rfc3339)
{
    char text[64];
    struct tm parts;
    time_t seconds = times_read_rfc3339(rfc3339) / NS_PER_S;
    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S UTC", gmtime_r(&seconds, &parts));
    writer_text(out, text);
}

static bool is_history(const json_t *capture)
{
    return strcmp(member_text(capture, "id"), CAPTURE_ID_OF_HISTORY) == 0;
}

void capture_text_heading(struct writer *out, const json_t *capture)
{
    const json_t *process = json_object_get(capture, "process");
    text_write_escaped(out, member_text(capture, "kind"));
    writer_text(out, is_history(capture) ? " " : " capture ");
    text_write_escaped(out, member_text(capture, "id"));
    writer_text(out, " of ");
    text_write_escaped(out, member_text(process, "name"));
    writer_format(out, " (pid %llu)\n", (unsigned long long)member_count(process, "pid"));
    write_request(out, json_object_get(capture, "request"));
    write_rule(out, capture);

    text_write_label(out, is_history(capture) ? "from" : "started");
    write_time(out, member_text(capture, "started"));
    writer_u8(out, '\n');
}

static void write_sentence(struct writer *out, const char *label, const json_t *sentence)
{
    if (!json_is_string(sentence))
        return;
    text_write_label(out, label);
    write_scalar(out, sentence);
    writer_u8(out, '\n');
}

size_t capture_text_warnings(struct writer *out, const json_t *capture, size_t shown)
{
    const json_t *warnings = json_object_get(capture, "warnings");
    for (size_t i = shown; i < json_array_size(warnings); i++)
        write_sentence(out, "warning", json_array_get(warnings, i));
    return json_array_size(warnings);
}

static void write_state(struct writer *out, const json_t *capture)
{
    bool running = summary_is_running(capture);
    const char *reason = member_text(capture, "end_reason");
    int64_t started_ns = times_read_rfc3339(member_text(capture, "started"));
    int64_t until_ns =
        running ? clock_wall_ns() : times_read_rfc3339(member_text(capture, "ended"));
    if (is_history(capture)) {
        text_write_label(out, "to");
        write_time(out, member_text(capture, "ended"));
    } else {
        text_write_label(out, running ? "state" : "end_reason");
        text_write_escaped(out, running ? "running" : reason);
    }
    if (started_ns >= 0 && until_ns >= started_ns) {
        writer_text(out, running ? " for " : ", after ");
        text_write_duration(out, until_ns - started_ns);
    }
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (strcmp(reason, hints[i].end_reason) == 0)
            writer_format(out, " (%s)", hints[i].text);
    }
    writer_u8(out, '\n');
}

static bool has_partial_method(const json_t *capture)
{
    const json_t *methods = json_object_get(capture, "methods");
    for (size_t i = 0; i < json_array_size(methods); i++)
        if (strcmp(member_text(json_array_get(methods, i), "state"), "partial") == 0)
            return true;
    return false;
}

static void write_stats(struct writer *out, const json_t *capture)
{
    json_t *stats = json_object_get(capture, "stats");
    bool misses_calls = has_partial_method(capture);
    size_t count = 0;
    const char *name;
    const json_t *value;
    json_object_foreach (stats, name, value) {
        if (strcmp(name, "overhead_ns") == 0)
            continue;
        if (count++ == 0)
            text_write_label(out, "stats");
        else
            writer_text(out, "  ");
        text_write_escaped(out, name);
        bool is_minimum =
            misses_calls && (strcmp(name, "calls") == 0 || strcmp(name, "matched") == 0);
        writer_text(out, is_minimum ? " at least " : " ");
        text_write_count(out, member_count(stats, name));
    }
    writer_text(out, count > 0 ? "\n" : "");
}

static void write_overhead(struct writer *out, const json_t *stats)
{
    if (!json_object_get(stats, "overhead_ns"))
        return;
    text_write_label(out, "overhead");
    writer_text(out, "about ");
    text_write_duration(out, (int64_t)member_count(stats, "overhead_ns"));
    writer_text(out, " of the app's CPU time\n");
}

void capture_text_outcome(struct writer *out, const json_t *capture)
{
    write_sentence(out, "error", json_object_get(capture, "error"));
    write_state(out, capture);
    write_stats(out, capture);
    write_overhead(out, json_object_get(capture, "stats"));
}
