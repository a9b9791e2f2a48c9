#include "agent/kinds/heap/heap_run.h"

#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/support/document.h"
#include "profiler/shared/wire/records.h"

#include <inttypes.h>

enum {
    LONGEST_PAUSE_MS = 8000, /* within the time that the link gives a capture to be armed */
};

const struct field heap_pause_fields[] = {
    {"max_pause", FIELD_DURATION, .fallback = 500, .least = 1, .most = LONGEST_PAUSE_MS,
     .example = "\"2s\"", .about = "A capture that would stop the app for longer is refused.",
     .label = "Stop the app for at most"},
    {0},
};

const struct field heap_copy_fields[] = {
    {"copy_under_seccomp", FIELD_FLAG,
     .about = "Says that the app's seccomp filter allows `clone`, which makes the pause short. A "
              "filter that kills for it would end the app.",
     .label = "The app’s seccomp filter allows clone"},
    {0},
};

struct heap_request heap_run_begin(struct heap_run *run, const json_t *values,
                                   struct recording *recording)
{
    run->recording = recording;
    return (struct heap_request){(uint32_t)fields_number(values, "max_pause"),
                                 fields_number(values, "copy_under_seccomp"),
                                 (uint32_t)fields_number(values, "max_events"),
                                 .limits = {(uint32_t)fields_number(values, "depth"),
                                            (uint32_t)fields_number(values, "items"),
                                            (uint32_t)fields_number(values, "chars")}};
}

static void warn(const struct heap_run *run)
{
    if (run->end.flags & HEAP_LACKS_THREAD_STATICS)
        recording_warn(run->recording,
                       "Some thread statics could not be found, so the counts are a minimum.");
    if (run->end.flags & HEAP_LACKS_STACKS)
        recording_warn(run->recording,
                       "Some threads' stacks could not be read, so the counts are a minimum.");
    if (run->end.flags & HEAP_LACKS_OBJECTS)
        recording_warn(run->recording,
                       "Some objects could not be followed safely, such as a plug-in's that only a "
                       "thread's stack leads to. So the counts are a minimum.");
    if (run->end.flags & HEAP_RAN_OUT_OF_ROOM)
        recording_warn(run->recording,
                       "The values filled the room that one capture has in the app, at most 16 MB, "
                       "so later ones were skipped. A lower `depth` makes room.");
    if (run->end.flags & HEAP_LACKS_HOLDERS)
        recording_warn(run->recording,
                       "New types kept appearing among the objects' holders, which may keep them "
                       "as secrets. So all are undecided; try again, or ask for fewer types.");
    if (run->end.flags & HEAP_HAS_CYCLE)
        recording_warn(run->recording,
                       "Some async calls await each other in a cycle. Each cycle is shown as one "
                       "stack, whose innermost call awaits its outermost.");
}

bool heap_run_take(struct heap_run *run, uint8_t type, struct reader payload)
{
    if (run->has_failed || run->has_ended)
        return true;
    if (type == RECORD_HEAP_FAILED)
        run->has_failed = !error_set(&run->failure, ERR_UNSUPPORTED, "%s", reader_string(&payload));
    if (type == RECORD_HEAP_END && payload.left >= sizeof run->end) {
        reader_copy(&payload, &run->end, sizeof run->end);
        run->has_ended = true;
        warn(run);
    }
    return run->has_failed || run->has_ended;
}

void heap_run_warn_of_stacks(const struct heap_run *run, const char *what)
{
    if (run->has_ended && run->end.on_stacks > 0)
        recording_warn(run->recording,
                       "Only a word on a thread's stack leads to %" PRIu64
                       " of the %s. Such a word "
                       "can be stale, and what it leads to garbage.",
                       run->end.on_stacks, what);
}

bool heap_run_armed(void *state, struct reader reply, struct error *err)
{
    (void)reply;
    const struct heap_run *run = state;
    *err = run->failure;
    return !run->has_failed;
}

enum end_reason heap_run_progress(void *state, struct error *err)
{
    const struct heap_run *run = state;
    *err = run->failure;
    return run->has_failed ? END_ERROR : run->has_ended ? END_COMPLETE : END_NONE;
}

json_t *heap_run_stats(void *state)
{
    const struct stats total = tally_total(&((struct heap_run *)state)->recording->tally);
    json_t *stats = stats_to_json(&total);
    json_object_del(stats, "calls");
    return stats;
}

void heap_run_finish(void *state, int64_t end_ns)
{
    (void)end_ns;
    const struct heap_run *run = state;
    if (!run->has_ended && !run->has_failed)
        recording_warn(run->recording, "The capture ended before the heap had been read.");
}

json_t *heap_run_report(const struct heap_run *run, json_t *members)
{
    if (!run->has_ended) {
        json_decref(members);
        return json_object();
    }
    return document_merge(members, json_pack("{s:I, s:I, s:b}", "pause_ns",
                                             (json_int_t)MAX_OF(run->end.pause_ns, 1), "pauses",
                                             (json_int_t)run->end.pauses, "copied",
                                             (run->end.flags & HEAP_WAS_COPIED) != 0));
}

bool heap_run_write_pause(struct writer *out, const json_t *report)
{
    uint64_t pauses = member_count(report, "pauses");
    if (pauses == 0) {
        writer_text(out, "\n  The heap was not read.\n");
        return false;
    }
    text_write_label(out, "paused");
    if (pauses > 1)
        writer_format(out, "%" PRIu64 " times, for up to ", pauses);
    text_write_duration(out, (int64_t)member_count(report, "pause_ns"));
    writer_u8(out, '\n');
    return true;
}
