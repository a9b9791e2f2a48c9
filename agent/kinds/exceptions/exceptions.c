/* The agent's half of the kind `exceptions`. */
#include "agent/kinds/exceptions/exception_report.h"
#include "agent/methods/dotted_name.h"
#include "agent/recording/kind.h"
#include "profiler/shared/wire/records.h"

#include <inttypes.h>

#define MAX_COUNT_AT_ONCE (UINT64_C(1) << 40)

enum {
    MAX_TYPES = 100,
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
    {0},
};

struct exceptions {
    struct recording *recording;
    struct frame_table *frames;
    struct exception_report report;
    struct exceptions_request settings;
    struct writer event, stack;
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
    self->frames = frame_table_create(recording);
    exception_report_init(&self->report, self->frames);
    writer_bytes(request, &self->settings, sizeof self->settings);
    return self->frames ? write_patterns(request, values, err) : error_out_of_memory(err);
}

static void release(void *state)
{
    struct exceptions *self = state;
    exception_report_free(&self->report);
    frame_table_destroy(self->frames);
    writer_free(&self->event);
    writer_free(&self->stack);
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
    writer_rewind(&self->event, 0);
    frame_table_store(self->frames, stack, &self->event);
    frame_table_store(self->frames, caught, &self->event);
    writer_bytes(&self->event, payload.next, payload.left);
    recording_add_event(self->recording, 0, writer_contents(&self->event));
    self->recording->out_of_memory |= !exception_report_add(
        &self->report, &details, stack, caught.count > 0 ? caught.frames[0] : NUMBERING_NONE);
    return true;
}

static bool take_count(struct exceptions *self, struct reader payload)
{
    struct exceptions_counted counted;
    reader_copy(&payload, &counted, sizeof counted);
    if (payload.failed || counted.count > MAX_COUNT_AT_ONCE)
        return false;
    exception_report_count(&self->report, counted.group, counted.count);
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
    return !self->settings.keep_counting &&
                   *self->recording->tally.counters.settled >= self->settings.max_events
               ? END_MAX_EVENTS
               : END_NONE;
}

static void finish(void *state, int64_t end_ns)
{
    (void)end_ns;
    struct exceptions *self = state;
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

static const struct sum_rule group_rules[] = {
    {"count", .way = SUM_ADD}, {"message", .way = SUM_FIRST}, {"stack", .way = SUM_FIRST}, {0}};
static const struct sum_rule sum_rules[] = {{"count", .way = SUM_ADD},
                                            {"ungrouped", .way = SUM_ADD},
                                            {"groups", SUM_MERGE, group_rules},
                                            {0}};

const struct kind exceptions_kind = {
    .name = "exceptions",
    .about = "Records exceptions as they are thrown, also those that are caught.",
    .example = "{\"kind\": \"exceptions\", \"types\": \"IOException\", \"duration\": \"5m\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_EXCEPTIONS,
    .default_duration_s = 60,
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
    .sum_rules = sum_rules,
};
