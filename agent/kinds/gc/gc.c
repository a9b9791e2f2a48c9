/* `gc`: one event for each garbage collection. */
#include "agent/recording/kind.h"
#include "agent/render/event_head.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/text_table.h"
#include "agent/render/times.h"
#include "profiler/shared/wire/features.h"
#include "profiler/shared/wire/records.h"

#include <inttypes.h>

struct gc {
    struct recording *recording;
    int64_t counts[GC_GENERATION_COUNT], pauses_ns[GC_GENERATION_COUNT];
    int64_t background_count, max_pause_ns;
    struct gc_collection latest;
    int64_t committed_bytes; /* 0 if the profiler has not said */
};

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    (void)values, (void)request, (void)err;
    ((struct gc *)state)->recording = recording;
    return true;
}

static bool read_collection(struct reader body, struct gc_collection *collection)
{
    const int64_t longest_ns = INT64_C(1) << 47;
    reader_copy(&body, collection, sizeof *collection);
    return !body.failed && collection->generation < GC_GENERATION_COUNT &&
           collection->pause_ns >= 0 && collection->pause_ns < longest_ns &&
           collection->duration_ns >= 0;
}

static void add_collection(struct gc *self, struct gc_collection collection)
{
    self->counts[collection.generation]++;
    self->pauses_ns[collection.generation] += collection.pause_ns;
    self->background_count += collection.background != 0;
    self->max_pause_ns = MAX_OF(self->max_pause_ns, collection.pause_ns);
    /* A full collection may be reported after young ones that followed it. */
    if (collection.background || collection.start_ns >= self->latest.start_ns)
        self->latest = collection;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct gc *self = state;
    struct gc_collection collection;
    if (type == RECORD_COMMITTED_HEAP) {
        self->committed_bytes = (int64_t)(reader_u64(&payload) & INT64_MAX);
        return !payload.failed;
    }
    if (type != RECORD_COLLECTION || !read_collection(payload, &collection))
        return false;
    add_collection(self, collection);
    recording_add_event(self->recording, 0, reader_of(&collection, sizeof collection));
    return true;
}

static json_t *by_part(const int64_t *figures, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, heap_part_names[i], json_integer(figures[i]));
    return object;
}

static json_t *report(void *state)
{
    const struct gc *self = state;
    const int64_t *counts = self->counts, *pauses_ns = self->pauses_ns;
    json_int_t pause_ns = pauses_ns[0] + pauses_ns[1] + pauses_ns[2];
    bool any = counts[0] + counts[1] + counts[2] > 0;
    return json_pack(
        "{s:o, s:I, s:I, s:I, s:o, s:o*, s:o*}", "collections",
        by_part(counts, GC_GENERATION_COUNT), "background", (json_int_t)self->background_count,
        "pause_ns", pause_ns, "max_pause_ns", (json_int_t)self->max_pause_ns,
        "pause_ns_by_generation", by_part(pauses_ns, GC_GENERATION_COUNT), "heap",
        any ? by_part((const int64_t *)self->latest.heap_bytes, HEAP_PART_COUNT) : NULL,
        "committed_bytes", self->committed_bytes > 0 ? json_integer(self->committed_bytes) : NULL);
}

/* The runtime does not announce the young collection that opens a background one as young. */
static bool is_inferred(const struct gc_collection *collection)
{
    return !collection->background && collection->cause == GC_CAUSE_UNKNOWN;
}

static void write_event_json(struct writer *out, uint64_t seq, int64_t wall_ns,
                             const struct gc_collection *collection)
{
    event_head_write_json(out, seq, wall_ns);
    writer_format(out, ",\"generation\":%d,\"background\":%s", collection->generation,
                  collection->background ? "true" : "false");
    if (collection->cause != GC_CAUSE_UNKNOWN)
        writer_format(out, ",\"induced\":%s",
                      collection->cause == GC_CAUSE_INDUCED ? "true" : "false");
    if (is_inferred(collection))
        writer_text(out, ",\"inferred\":true");
    writer_format(out, ",\"pause_ns\":%" PRId64 ",\"duration_ns\":%" PRId64 ",\"heap\":{",
                  collection->pause_ns, collection->duration_ns);
    for (size_t i = 0; i < HEAP_PART_COUNT; i++)
        writer_format(out, "%s\"%s\":%" PRIu64, i > 0 ? "," : "", heap_part_names[i],
                      collection->heap_bytes[i]);
    writer_text(out, "}}");
}

static void write_heap(struct writer *out, const uint64_t bytes[HEAP_PART_COUNT])
{
    uint64_t total = 0;
    for (size_t i = 0; i < HEAP_PART_COUNT; i++)
        total += bytes[i];
    text_write_size(out, total);
    for (size_t i = 0; i < HEAP_PART_COUNT; i++) {
        writer_format(out, "%s%s ", i == 0 ? " (" : ", ", heap_part_names[i]);
        text_write_size(out, bytes[i]);
    }
    writer_text(out, ")\n");
}

static void write_event_text(struct writer *out, int64_t wall_ns,
                             const struct gc_collection *collection)
{
    char storage[32];
    struct writer pause = writer_fixed(storage, sizeof storage);
    text_write_duration(&pause, collection->pause_ns);
    times_write_time_of_day(out, wall_ns);
    writer_format(out, "  gen%d  paused %7s  ", collection->generation, writer_as_text(&pause));
    if (collection->background) {
        writer_text(out, "background, ");
        text_write_duration(out, collection->duration_ns);
        writer_text(out, " in all  ");
    }
    if (is_inferred(collection))
        writer_text(out, "generation inferred  ");
    writer_format(out, "%sheap ", collection->cause == GC_CAUSE_INDUCED ? "induced  " : "");
    write_heap(out, collection->heap_bytes);
}

static bool write_event(struct writer *out, const struct stored_event *event,
                        enum output_format format)
{
    struct gc_collection collection;
    if (!read_collection(event->body, &collection))
        return false;
    int64_t wall_ns = definitions_wall_ns(event->definitions, collection.start_ns);
    if (format == FORMAT_TEXT)
        write_event_text(out, wall_ns, &collection);
    else
        write_event_json(out, event->seq, wall_ns, &collection);
    return true;
}

static void write_generations(struct writer *out, const json_t *report)
{
    static const char *const headings[] = {"collections", "paused", "on average", "generation",
                                           NULL};
    struct text_table table = {0};
    text_table_headings(&table, headings);
    for (size_t i = 0; i < GC_GENERATION_COUNT; i++) {
        const char *name = heap_part_names[i];
        uint64_t count = member_count(json_object_get(report, "collections"), name);
        uint64_t pause_ns = member_count(json_object_get(report, "pause_ns_by_generation"), name);
        text_table_count(&table, count);
        text_table_duration(&table, (int64_t)pause_ns);
        text_table_duration(&table, (int64_t)(pause_ns / MAX_OF(count, 1)));
        text_table_text(&table, name);
        text_table_end_row(&table);
    }
    text_table_finish(&table, out);
}

static void write_report_text(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    const json_t *heap = json_object_get(report, "heap");
    if (json_object_get(report, "committed_bytes")) {
        text_write_label(out, "committed");
        text_write_size(out, member_count(report, "committed_bytes"));
        writer_text(out, " for the heap, free space included\n");
    }
    writer_u8(out, '\n');
    if (!heap) {
        writer_text(out, "  No garbage collection ran.\n");
        return;
    }
    write_generations(out, report);
    writer_u8(out, '\n');
    text_write_label(out, "paused");
    text_write_duration(out, (int64_t)member_count(report, "pause_ns"));
    writer_text(out, " in all, and at most ");
    text_write_duration(out, (int64_t)member_count(report, "max_pause_ns"));
    writer_text(out, " for one collection\n");
    text_write_label(out, "background");
    writer_format(out, "%" PRIu64 " of those of gen2\n", member_count(report, "background"));
    text_write_label(out, "heap");
    uint64_t bytes[HEAP_PART_COUNT];
    for (size_t i = 0; i < HEAP_PART_COUNT; i++)
        bytes[i] = member_count(heap, heap_part_names[i]);
    write_heap(out, bytes);
}

static void merge_event(void *state, struct reader body, const struct definitions *definitions,
                        struct period part)
{
    struct gc_collection collection;
    if (read_collection(body, &collection) &&
        period_holds(part, definitions_wall_ns(definitions, collection.start_ns)))
        add_collection(state, collection);
}

static const struct merger merger = {sizeof(struct gc), .add_event = merge_event, .report = report};

const struct kind gc_kind = {
    .name = "gc",
    .about = "Records each garbage collection.",
    .example = "{\"kind\": \"gc\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_GC,
    .default_duration_s = 60,
    .leads_with_events = true,
    .state_bytes = sizeof(struct gc),
    .prepare = prepare,
    .record = record,
    .report = report,
    .write_event = write_event,
    .write_report = write_report_text,
    .merger = &merger,
};
