#include "agent/cli/watch.h"

#include "agent/captures/capture_text.h"
#include "agent/cli/terminal.h"
#include "agent/cli/wording.h"
#include "agent/kinds/kinds.h"
#include "agent/render/json.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "profiler/shared/base/clock.h"

enum {
    TICK_MS = 50, /* the longest that an interrupt goes unnoticed */
    WATCHED_REFRESH_MS = 500,
    REFRESH_MS = 2000,
};

struct path {
    char text[512];
};

static struct path path_of(const struct watch *watch, const char *rest)
{
    struct path path;
    struct writer out = writer_fixed(path.text, sizeof path.text);
    writer_text(&out, "/v1/captures/");
    transfer_escape(&out, watch->id);
    writer_string(&out, rest);
    return path;
}

static bool is_amiss(const json_t *capture)
{
    static const char *const usual_ends[] = {"", "duration", "max_events", "complete", "stopped"};
    const json_t *stats = json_object_get(capture, "stats");
    bool is_usual = false;
    for (size_t i = 0; i < COUNT_OF(usual_ends); i++)
        is_usual |= strcmp(member_text(capture, "end_reason"), usual_ends[i]) == 0;
    return !is_usual || json_array_size(json_object_get(capture, "warnings")) > 0 ||
           member_count(stats, "undecided") > 0 || member_count(stats, "dropped") > 0;
}

/* Prints what has not been said yet. */
static void tell(struct watch *watch, bool with_outcome)
{
    const json_t *capture = watch->answer->document;
    const struct kind *kind = kinds_find(member_text(capture, "kind"));
    bool has_news = with_outcome || !watch->has_heading ||
                    json_array_size(json_object_get(capture, "warnings")) > watch->warnings_shown;
    if (watch->is_quiet || !has_news || (!terminal_is_watched() && !is_amiss(capture)))
        return;
    struct writer text = {0}, reworded = {0};
    agents_write_mark(&text, watch->question, watch->answer);
    if (!watch->has_heading) {
        capture_text_heading(&text, capture);
        if (kind && kind->write_details)
            kind->write_details(&text, capture);
    } else if (watch->question->count > 1) {
        writer_text(&text, "capture ");
        text_write_escaped(&text, watch->id);
        writer_u8(&text, '\n');
    }
    watch->warnings_shown = capture_text_warnings(&text, capture, watch->warnings_shown);
    if (with_outcome)
        capture_text_outcome(&text, capture);
    else if (watch->prints_events)
        writer_u8(&text, '\n');
    watch->has_heading = true;
    wording_rewrite(&reworded, &watch->question->invocation->command, writer_as_text(&text));
    terminal_print(TO_REMARKS, writer_contents(&reworded));
    writer_free(&text);
    writer_free(&reworded);
}

void watch_tell_outcome(struct watch *watch)
{
    tell(watch, true);
}

static bool refresh(struct watch *watch, bool stops_it, struct error *err)
{
    json_t *capture =
        transfer_fetch_json(watch->answer->endpoint, path_of(watch, stops_it ? "/stop" : "").text,
                            stops_it ? "" : NULL, err);
    if (!capture)
        return false;
    json_decref(watch->answer->document);
    watch->answer->document = capture;
    return true;
}

bool watch_open(struct watch *watch, const char *id, bool stops_it, struct error *err)
{
    snprintf(watch->id, sizeof watch->id, "%s", id);
    return refresh(watch, stops_it, err);
}

/* A kind's first figure is what it has seen: calls, samples or exceptions. */
static void show_progress(struct watch *watch, struct progress *progress)
{
    json_t *stats = json_object_get(watch->answer->document, "stats");
    const char *noun = json_object_iter_key(json_object_iter(stats));
    bool counts_events = json_object_get(stats, "recorded");
    bool counts_more = noun && (!counts_events || watch->question->invocation->command.operand ||
                                member_count(stats, noun) > member_count(stats, "recorded"));
    uint64_t seen = noun ? member_count(stats, noun) : 0,
             recorded = member_count(stats, "recorded");
    char storage[200];
    struct writer line = writer_fixed(storage, sizeof storage);

    pthread_mutex_lock(&progress->lock);
    if (progress->end_ns == 0)
        progress->end_ns = clock_deadline_ns(progress->duration_ms);
    progress->seen += seen - watch->seen;
    progress->recorded += recorded - watch->recorded;
    int64_t left_s = MAX_OF(progress->end_ns - clock_monotonic_ns() + NS_PER_S - 1, 0) / NS_PER_S;
    writer_format(&line, "%lld:%02lld left", (long long)left_s / 60, (long long)left_s % 60);
    if (counts_more) {
        writer_text(&line, ", ");
        text_write_count(&line, progress->seen);
        writer_u8(&line, ' ');
        text_write_escaped(&line, noun);
    }
    if (counts_events) {
        writer_text(&line, ", ");
        text_write_count(&line, progress->recorded);
        writer_text(&line, " recorded");
    }
    writer_text(&line, "; Ctrl-C stops it");
    terminal_show_progress(writer_as_text(&line));
    pthread_mutex_unlock(&progress->lock);
    watch->seen = seen;
    watch->recorded = recorded;
}

static void write_event(struct writer *out, const struct watch *watch, const char *event)
{
    bool is_remote = watch->question->invocation->flags.values[FLAG_AGENT].count > 0;
    if (watch->format == FORMAT_TEXT) {
        agents_write_mark(out, watch->question, watch->answer);
    } else if (is_remote && *event == '{') {
        writer_text(out, "{\"agent\":");
        json_write_string(out, watch->answer->endpoint->name);
        writer_u8(out, ',');
        event++;
    }
    writer_text(out, event);
}

/* Takes the whole events out of a `bare` stream. Blank lines between them kept it alive. */
static bool print_events(const struct watch *watch, struct writer *stream, struct error *err)
{
    struct writer out = {0};
    struct reader rest = writer_contents(stream);
    while (watch->prints_events && rest.left > 0 && memchr(rest.next, '\0', rest.left)) {
        const char *event = reader_string(&rest);
        write_event(&out, watch, event + strspn(event, "\n"));
    }
    size_t kept = watch->prints_events ? rest.left : 0;
    if (kept > 0)
        memmove(stream->data, rest.next, kept);
    writer_rewind(stream, kept);
    terminal_print(watch->format == FORMAT_TEXT ? TO_RESULTS : TO_DATA, writer_contents(&out));
    bool is_whole = !out.failed || error_out_of_memory(err);
    writer_free(&out);
    return is_whole;
}

static bool follow(struct watch *watch, struct transfer *stream, struct progress *progress,
                   struct error *err)
{
    int64_t refresh_ns = 0;
    for (bool is_stopped = false; !stream->has_ended;) {
        terminal_check_reader();
        bool is_alive = transfer_advance(stream, TICK_MS, err);
        bool stops_it = terminal_was_interrupted() && !is_stopped;
        if (is_alive && stream->has_begun && (stops_it || clock_monotonic_ns() >= refresh_ns)) {
            is_stopped |= stops_it;
            is_alive = watch_open(watch, stream->capture_id, stops_it, err);
            refresh_ns = clock_deadline_ns(terminal_is_watched() ? WATCHED_REFRESH_MS : REFRESH_MS);
            if (is_alive) {
                tell(watch, false);
                show_progress(watch, progress);
            }
        }
        if (!print_events(watch, &stream->body, err) || !is_alive)
            return false;
    }
    return true;
}

bool watch_run(struct watch *watch, const char *request, struct progress *progress,
               struct error *err)
{
    char path[64];
    snprintf(path, sizeof path, "/v1/captures?follow=true&bare=true&format=%s",
             output_format_name(watch->prints_events ? watch->format : FORMAT_JSON));
    terminal_catch_interrupts();
    struct transfer stream;
    bool has_ended = transfer_open(&stream, watch->answer->endpoint, path, request, err) &&
                     follow(watch, &stream, progress, err);
    transfer_close(&stream);
    if (has_ended && refresh(watch, false, err))
        return true;
    if (*watch->id)
        error_append(err, "; capture %s may have stored more than was shown", watch->id);
    return false;
}

static bool print_reply(struct watch *watch, const char *rest_of_path, struct error *err)
{
    struct transfer reply;
    bool is_printed = transfer_open(&reply, watch->answer->endpoint,
                                    path_of(watch, rest_of_path).text, NULL, err);
    while (is_printed && !reply.has_ended) {
        is_printed = transfer_advance(&reply, REFRESH_MS, err);
        if (!watch->prints_events)
            terminal_print(TO_DATA, writer_contents(&reply.body));
        is_printed = print_events(watch, &reply.body, err) && is_printed;
    }
    transfer_close(&reply);
    return is_printed;
}

bool watch_print_stored_events(struct watch *watch, struct error *err)
{
    tell(watch, false);
    return print_reply(
        watch, watch->format == FORMAT_TEXT ? "/events?bare=true&format=text" : "/events?bare=true",
        err);
}

bool watch_print_export(struct watch *watch, struct error *err)
{
    terminal_show_progress("");
    return print_reply(watch, "/export", err);
}

bool watch_fetch_report(struct watch *watch, struct error *err)
{
    struct answer *answer = watch->answer;
    if (transfer_fetch(answer->endpoint, path_of(watch, "/report").text, NULL, &answer->body, err))
        return true;
    writer_free(&answer->body);
    return false;
}
