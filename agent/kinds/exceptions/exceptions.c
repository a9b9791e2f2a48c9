/* The agent's half of the kind `exceptions`. */
#include "agent/kinds/exceptions/exception_report.h"
#include "agent/kinds/exceptions/frame_values.h"
#include "agent/methods/dotted_name.h"
#include "agent/recording/kind.h"
#include "profiler/shared/wire/records.h"

#include <inttypes.h>

#define MAX_COUNT_AT_ONCE (UINT64_C(1) << 40)

enum {
    MAX_TYPES = 100,
    MAX_METHODS = 10000,
    MAX_EVENTS = 10000000,
};

static const struct field fields[] = {
    {"types", FIELD_TEXTS, .most = MAX_TYPES, .example = "\"IOException\"",
     .about = "`[Assembly!]Namespace.Type` with `*` for any text, or a list of them. Subclasses "
              "match too.",
     .label = "Types", .placeholder = "all",
     .hint = "Patterns, one to a line. Subclasses match too.", .is_main = true},
    {"max_events", FIELD_NUMBER, .fallback = 100, .least = 1, .most = MAX_EVENTS,
     .about = "How many to record. The first of each group is kept even beyond this.",
     .label = "Stacks to record", .is_main = true},
    {"max_per_second", FIELD_NUMBER, .fallback = 1000, .least = 1, .most = MAX_EVENTS,
     .about = "Further exceptions in a second are only counted.", .label = "Stacks a second"},
    {"keep_counting", FIELD_FLAG, .fallback = true,
     .about = "After `max_events`, go on counting until `duration`."},
    {"values", FIELD_FLAG,
     .about = "Once a group has been seen, its later events have the arguments and locals of the "
              "app's own frames.",
     .label = "Record the values in the frames", .is_main = true},
    {"max_methods", FIELD_NUMBER, .fallback = 100, .least = 1, .most = MAX_METHODS,
     .about = "With `values`: how many methods may be probed.",
     .label = "Methods to probe at most"},
    {"max_overhead", FIELD_SHARE, .fallback = OVERHEAD_WHOLE / 10, .most = OVERHEAD_WHOLE,
     .example = "0.25",
     .about =
         "With `values`: the share of the app's CPU time that the probes may take. 1 is no limit.",
     .label = "Share of the app’s CPU at most"},
    {"depth", FIELD_NUMBER, .fallback = 3, .most = 8, .about = "With `values`: levels of objects.",
     .label = "Levels of objects"},
    {"items", FIELD_NUMBER, .fallback = 100, .most = 10000,
     .about = "With `values`: items of each collection.", .label = "Items of a collection"},
    {"chars", FIELD_NUMBER, .fallback = 1000, .most = 100000,
     .about = "With `values`: characters of each string.", .label = "Characters of a string"},
    {0},
};

struct exceptions {
    struct recording *recording;
    struct frame_table *frames;
    struct exception_report report;
    struct exceptions_request settings;
    struct throw_watches *watches; /* NULL without `values` */
    struct writer event, stack, values;
};

/* [Assembly!]Namespace.Type, spelled in any way that a method's type may be. */
static bool write_pattern(struct writer *out, const char *pattern, struct error *err)
{
    struct span assembly = span_of("*"), type = span_trim(span_of(pattern));
    const char *mark = span_find_outside_brackets(type, "!");
    if (mark) {
        assembly = span_trim(span_between(type.text, mark));
        type = span_trim(span_between(mark + 1, span_end(type)));
    }
    if (assembly.length == 0 || type.length == 0 || span_find_outside_brackets(type, " ,(!"))
        return error_set(err, ERR_INVALID,
                         "`types` takes names such as \"IOException\" or \"System.Net.*\", and a "
                         "list for several; \"%.100s\" is not one",
                         pattern);
    writer_block(out, reader_of(assembly.text, assembly.length));
    size_t block = writer_block_begin(out);
    dotted_name_write(out, type);
    writer_block_end(out, block);
    return true;
}

static bool write_patterns(struct writer *out, const json_t *values, struct error *err)
{
    const char *patterns[MAX_TYPES];
    size_t count = fields_texts(values, "types", patterns, MAX_TYPES);
    size_t block = writer_block_begin(out);
    for (size_t i = 0; i < count; i++)
        if (!write_pattern(out, patterns[i], err))
            return false;
    writer_block_end(out, block);
    return true;
}

static bool check(const json_t *values, struct error *err)
{
    struct writer unused = {0};
    bool is_valid = write_patterns(&unused, values, err);
    writer_free(&unused);
    return is_valid;
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct exceptions *self = state;
    self->recording = recording;
    recording_warn_of_old_redaction(recording);
    self->settings = (struct exceptions_request){(uint32_t)fields_number(values, "max_events"),
                                                 (uint32_t)fields_number(values, "max_per_second"),
                                                 (uint32_t)fields_number(values, "keep_counting")};
    struct exceptions_request sent = self->settings;
    sent.keep_counting |= fields_number(values, "values") != 0; /* it goes on until it has them */
    self->frames = frame_table_create(recording);
    exception_report_init(&self->report, recording, self->frames);
    writer_bytes(request, &sent, sizeof sent);
    if (!self->frames)
        return error_out_of_memory(err);
    if (!write_patterns(request, values, err))
        return false;
    if (!fields_number(values, "values"))
        return true;
    writer_u8(request, true);
    self->watches = throw_watches_create(recording, values, err);
    return self->watches;
}

static void release(void *state)
{
    struct exceptions *self = state;
    throw_watches_destroy(self->watches);
    exception_report_free(&self->report);
    frame_table_destroy(self->frames);
    writer_free(&self->event);
    writer_free(&self->stack);
    writer_free(&self->values);
}

/* A stack that the frame table gives lasts only until the next is read. */
static bool read_and_keep_stack(struct exceptions *self, struct reader *payload, struct stack *out)
{
    if (!frame_table_read_stack(self->frames, payload, out))
        return false;
    writer_rewind(&self->stack, 0);
    writer_bytes(&self->stack, out->frames, out->count * sizeof *out->frames);
    out->frames = (const void *)self->stack.data;
    return out->count > 0 && !self->stack.failed;
}

/* The frames up to the one that caught it. Past an `await`, that one may not be among them. */
static struct stack reach_of(const struct exceptions *self, struct stack stack, struct stack caught)
{
    struct method_ref catcher = caught.count > 0
                                    ? frame_table_method(self->frames, caught.frames[0])
                                    : (struct method_ref){0};
    for (size_t count = stack.count; catcher.token && count > 0; count--) {
        struct method_ref method = frame_table_method(self->frames, stack.frames[count - 1]);
        if (method.module_id == catcher.module_id && method.token == catcher.token)
            return (struct stack){stack.frames, count};
    }
    return stack;
}

static void add_values(struct exceptions *self, struct stack stack, struct stack caught,
                       struct exception_details *details)
{
    uint32_t group = details->head.group;
    throw_watches_note_group(self->watches, group, self->frames, reach_of(self, stack, caught));
    writer_rewind(&self->values, 0);
    frame_values_write(&self->values, self->recording, self->watches, details, self->frames,
                       (void *)self->stack.data, stack.count);
    details->values = writer_contents(&self->values);
    if (details->values.left > 0)
        throw_watches_note_values(self->watches, group);
}

static bool take_exception(struct exceptions *self, struct reader payload)
{
    struct stack stack, caught;
    struct exception_details details;
    if (!read_and_keep_stack(self, &payload, &stack) ||
        !frame_table_read_stack(self->frames, &payload, &caught) ||
        !exception_details_read(payload, &details)) {
        tally_count_lost(&self->recording->tally, 0);
        return false;
    }
    self->recording->out_of_memory |= !exception_report_add(
        &self->report, &details, stack, caught.count > 0 ? caught.frames[0] : NUMBERING_NONE);
    details.values = (struct reader){0};
    if (self->watches)
        add_values(self, stack, caught, &details);
    details.head.group = exception_report_id(&self->report, details.head.group);
    details.has_own_group = details.head.group != 0;
    writer_rewind(&self->event, 0);
    frame_table_store(self->frames, stack, &self->event);
    frame_table_store(self->frames, caught, &self->event);
    exception_details_write(&self->event, &details);
    recording_add_event(self->recording, 0, writer_contents(&self->event));
    return true;
}

static bool take_count(struct exceptions *self, struct reader payload)
{
    struct exceptions_counted counted;
    reader_copy(&payload, &counted, sizeof counted);
    if (payload.failed || counted.count > MAX_COUNT_AT_ONCE)
        return false;
    exception_report_count(&self->report, counted.group, counted.count, timed_amounts_recent_ns());
    return true;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct exceptions *self = state;
    switch (type) {
    case RECORD_FRAME:
        return frame_table_take_definition(self->frames, payload);
    case RECORD_EXCEPTION:
        return take_exception(self, payload);
    case RECORD_EXCEPTIONS_COUNTED:
        return take_count(self, payload);
    default:
        return false;
    }
}

static enum end_reason progress(void *state, struct error *err)
{
    (void)err;
    const struct exceptions *self = state;
    bool is_over = *self->recording->tally.counters.settled >= self->settings.max_events;
    if (self->watches)
        throw_watches_tend(self->watches, is_over);
    bool has_enough = is_over && !self->settings.keep_counting &&
                      (!self->watches || (self->report.groups.count > 0 &&
                                          !throw_watches_are_awaited(self->watches)));
    return has_enough ? END_MAX_EVENTS : END_NONE;
}

static void finish(void *state, int64_t end_ns)
{
    (void)end_ns;
    struct exceptions *self = state;
    throw_watches_destroy(self->watches);
    self->watches = NULL;
    const struct stats total = tally_total(&self->recording->tally);
    if (total.calls > 0 && total.matched == 0)
        recording_warn(self->recording,
                       "Of %" PRIu64 " exceptions, none was of these `types`. Leave that field out "
                       "to see which were thrown.",
                       total.calls);
    if (self->report.ungrouped > 0)
        recording_warn(self->recording,
                       "Some exceptions are counted only in `ungrouped`, as a report has at most "
                       "%d groups and each needs its first event. Narrow the capture with `types`.",
                       EXCEPTION_MAX_GROUPS);
}

static json_t *stats(void *state)
{
    const struct exceptions *self = state;
    const struct stats total = tally_total(&self->recording->tally);
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "thrown", (json_int_t)total.calls, "matched",
                     (json_int_t)total.matched, "recorded", (json_int_t)total.recorded, "skipped",
                     (json_int_t)total.skipped, "dropped", (json_int_t)total.dropped);
}

static json_t *report(void *state)
{
    return exception_report_json(&((struct exceptions *)state)->report);
}

const struct kind exceptions_kind = {
    .name = "exceptions",
    .about = "Records exceptions as they are thrown, also those that are caught.",
    .example = "{\"kind\": \"exceptions\", \"types\": \"IOException\", \"duration\": \"5m\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_EXCEPTIONS,
    .default_duration_s = 60,
    .flag_of_events = "values",
    .fields = {fields},
    .check = check,
    .state_bytes = sizeof(struct exceptions),
    .prepare = prepare,
    .release = release,
    .record = record,
    .progress = progress,
    .finish = finish,
    .stats = stats,
    .report = report,
    .write_event = exception_event_write,
    .write_report = exception_report_write_text,
    .sum_rules = exception_sum_rules,
    .merger = &exception_merger,
};
