#include "agent/captures/stream.h"

#include "agent/captures/capture_text.h"
#include "agent/captures/report.h"
#include "agent/captures/stored_capture.h"
#include "agent/stacks/pprof.h"
#include "agent/support/document.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    EXPORT_VERSION = 1, /* it rises only when a reader of older exports would misread one */
    KEPT_BUFFER_BYTES = 64 << 10, /* a follower that has stalled should hold little */
};

/* Renders a stored capture's events in order, a row of the file at a time. */

/* Set the first six members, and leave the rest zero. */
struct event_cursor {
    uint64_t after_seq, left; /* both move as events are written */
    enum output_format format;
    bool as_array_items; /* with commas between them, where each would be a line of its own */
    bool bare, with_types;

    uint64_t written;
    struct definitions definitions;
    struct writer row, scratch;
};

static bool write_event(struct event_cursor *cursor, const struct kind *kind, struct reader body,
                        struct writer *out, struct error *err)
{
    struct stored_event event = {cursor->after_seq + 1, body, &cursor->definitions,
                                 &cursor->scratch, cursor->with_types};
    size_t start = out->size;
    writer_rewind(&cursor->scratch, 0);
    if (cursor->as_array_items)
        writer_text(out, cursor->written > 0 ? ",\n" : "\n");
    if (!kind->write_event || !kind->write_event(out, &event, cursor->format)) {
        writer_rewind(out, start);
        return error_set(err, ERR_DAMAGED, "event %llu is damaged", (unsigned long long)event.seq);
    }
    if (!cursor->as_array_items && cursor->format == FORMAT_JSON)
        writer_u8(out, '\n');
    if (cursor->bare)
        writer_u8(out, '\0');
    cursor->after_seq++;
    cursor->left--;
    cursor->written++;
    return !out->failed || error_out_of_memory(err);
}

static void shrink(struct writer *buffer)
{
    if (buffer->capacity > KEPT_BUFFER_BYTES)
        writer_free(buffer);
}

/* Appends some tens of kilobytes of events, or nothing if no more are stored or wanted. */
static bool event_cursor_write(struct event_cursor *cursor, struct stored_capture *stored,
                               struct writer *out, struct error *err)
{
    if (cursor->left == 0)
        return true;
    /* In this order, as only then are the definitions at least as new as the events. */
    if (!store_reader_events(stored->reader, cursor->after_seq, &cursor->row, err) ||
        (cursor->row.size > 0 &&
         !stored_capture_load_definitions(stored, &cursor->definitions, err)))
        return false;
    struct reader events = writer_contents(&cursor->row);
    while (events.left > 0 && cursor->left > 0) {
        if (!write_event(cursor, stored->kind, reader_block(&events), out, err))
            return false;
    }
    shrink(&cursor->row);
    shrink(&cursor->scratch);
    return true;
}

static void event_cursor_free(struct event_cursor *cursor)
{
    definitions_free(&cursor->definitions);
    writer_free(&cursor->row);
    writer_free(&cursor->scratch);
}

/* Writes what comes before or after the events. */
typedef bool frame_writer(struct stream *stream, const json_t *capture, struct writer *out,
                          struct error *err);

/* Every stream is an optional head, any number of events, and an optional tail. */
struct stream {
    struct stored_capture stored;
    frame_writer *head, *tail;
    struct event_cursor events;
    bool until_end;
    enum output_format report_format;
    size_t warnings_shown;
    struct capture_watcher watcher;
};

void stream_close(struct stream *stream)
{
    if (!stream)
        return;
    if (stream->watcher.doorbell >= 0) {
        live_capture_unwatch(stream->stored.found.live, &stream->watcher);
        close(stream->watcher.doorbell);
    }
    event_cursor_free(&stream->events);
    stored_capture_close(&stream->stored);
    free(stream);
}

static struct stream *abandon(struct stream *stream)
{
    stream_close(stream);
    return NULL;
}

static bool attach(struct stream *stream, struct registry *registry, const char *id,
                   struct error *err)
{
    if (!stored_capture_open(&stream->stored, registry, id, err))
        return false;
    if (!stream->stored.kind)
        return error_set(err, ERR_VERSION,
                         "capture %s is of a kind that only a newer clrprobe can show", id);
    if (!stream->until_end || !stream->stored.found.live)
        return true;
    stream->watcher.doorbell = doorbell_create(err);
    if (stream->watcher.doorbell < 0)
        return false;
    live_capture_watch(stream->stored.found.live, &stream->watcher);
    return true;
}

static struct stream *open_stream(struct registry *registry, const char *id, bool until_end,
                                  struct error *err)
{
    struct stream *stream = malloc(sizeof *stream);
    if (!stream) {
        error_out_of_memory(err);
        return NULL;
    }
    *stream = (struct stream){.until_end = until_end, .watcher.doorbell = -1};
    return attach(stream, registry, id, err) ? stream : abandon(stream);
}

/* Leaves out the events that are stored after now, so that a busy capture's stream ends too. */
static bool end_at_present(struct stream *stream, struct error *err)
{
    struct event_cursor *events = &stream->events;
    uint64_t count;
    if (!store_reader_count_events(stream->stored.reader, &count, err))
        return false;
    events->left = MIN_OF(events->left, count - MIN_OF(events->after_seq, count));
    return true;
}

static bool write_text_head(struct stream *stream, const json_t *capture, struct writer *out,
                            struct error *err)
{
    (void)err;
    capture_text_heading(out, capture);
    if (stream->stored.kind->write_details)
        stream->stored.kind->write_details(out, capture);
    stream->warnings_shown = capture_text_warnings(out, capture, 0);
    writer_u8(out, '\n');
    return true;
}

static bool write_text_tail(struct stream *stream, const json_t *capture, struct writer *out,
                            struct error *err)
{
    (void)err;
    capture_text_warnings(out, capture, stream->warnings_shown);
    capture_text_outcome(out, capture);
    return true;
}

struct stream *stream_open_events(struct registry *registry, const char *id,
                                  const struct event_query *query, struct error *err)
{
    if (query->format != FORMAT_JSON && query->format != FORMAT_TEXT) {
        error_set(err, ERR_INVALID, "events have the formats json and text; %s is for reports",
                  output_format_name(query->format));
        return NULL;
    }
    struct stream *stream = open_stream(registry, id, query->follow, err);
    if (!stream)
        return NULL;
    stream->events = (struct event_cursor){.after_seq = query->after_seq,
                                           .left = query->limit,
                                           .format = query->format,
                                           .bare = query->bare,
                                           .with_types = query->with_types};
    if (query->follow && query->format == FORMAT_TEXT && !query->bare) {
        stream->head = write_text_head;
        stream->tail = write_text_tail;
    }
    if (query->follow)
        return stream;
    stored_capture_catch_up(&stream->stored, DEMAND_SUMMARY);
    return end_at_present(stream, err) ? stream : abandon(stream);
}

static bool write_report(struct stream *stream, const json_t *capture, struct writer *out,
                         struct error *err)
{
    if (!report_write(&stream->stored, capture, stream->report_format, out, err))
        return false;
    writer_text(out, stream->report_format == FORMAT_JSON ? "\n" : "");
    return true;
}

struct stream *stream_open_report(struct registry *registry, const char *id,
                                  enum output_format format, bool wait, struct error *err)
{
    struct stream *stream = open_stream(registry, id, wait, err);
    if (!stream || !report_check_format(stream->stored.kind, format, err))
        return abandon(stream);
    stream->report_format = format;
    stream->tail = write_report;
    if (!wait)
        stored_capture_catch_up(&stream->stored, DEMAND_REPORT);
    return stream;
}

static bool write_export_head(struct stream *stream, const json_t *capture, struct writer *out,
                              struct error *err)
{
    writer_format(out,
                  "{\"format\":\"clrprobe-export\",\"version\":%d,\n\"capture\":", EXPORT_VERSION);
    document_write(out, capture, JSON_COMPACT);
    writer_text(out, ",\n\"report\":");
    if (!report_write(&stream->stored, capture, FORMAT_JSON, out, err))
        return false;
    writer_text(out, ",\n\"events\":[");
    return end_at_present(stream, err);
}

static bool write_export_tail(struct stream *stream, const json_t *capture, struct writer *out,
                              struct error *err)
{
    (void)stream, (void)capture, (void)err;
    writer_text(out, "\n]}\n");
    return true;
}

struct stream *stream_open_export(struct registry *registry, const char *id, bool with_types,
                                  struct error *err)
{
    struct stream *stream = open_stream(registry, id, false, err);
    if (!stream)
        return NULL;
    stream->head = write_export_head;
    stream->events =
        (struct event_cursor){.left = UINT64_MAX, .as_array_items = true, .with_types = with_types};
    stream->tail = write_export_tail;
    stored_capture_catch_up(&stream->stored, DEMAND_REPORT);
    return stream;
}

/* Each frame is written once. */
static bool write_frame(struct stream *stream, frame_writer **frame, struct writer *out,
                        struct error *err)
{
    frame_writer *write = *frame;
    *frame = NULL;
    if (!write)
        return true;
    json_t *capture = stored_capture_describe(&stream->stored, NULL, err);
    bool written = capture && write(stream, capture, out, err);
    json_decref(capture);
    return written && (!out->failed || error_out_of_memory(err));
}

enum stream_status stream_read(struct stream *stream, struct writer *out, struct error *err)
{
    if (stream->head)
        return write_frame(stream, &stream->head, out, err) ? STREAM_MORE : STREAM_FAILED;

    /* Both come before the read, so that no commit can fall between it and the wait. */
    if (stream->watcher.doorbell >= 0)
        doorbell_clear(stream->watcher.doorbell);
    bool may_grow = stream->until_end && stored_capture_is_running(&stream->stored);

    uint64_t written = stream->events.written;
    if (!event_cursor_write(&stream->events, &stream->stored, out, err))
        return STREAM_FAILED;
    if (stream->events.written > written)
        return STREAM_MORE;
    bool limit_reached = written > 0 && stream->events.left == 0;
    if (may_grow && !limit_reached)
        return STREAM_WAIT;
    return write_frame(stream, &stream->tail, out, err) ? STREAM_END : STREAM_FAILED;
}

void stream_write_filler(const struct stream *stream, struct writer *out)
{
    if (stream->report_format == FORMAT_PPROF)
        pprof_write_filler(out);
    else
        writer_u8(out, '\n');
}

int stream_wake_fd(const struct stream *stream)
{
    return stream->watcher.doorbell;
}
