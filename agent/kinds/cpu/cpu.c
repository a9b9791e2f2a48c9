/* The `cpu` kind: a profile of the time that the app's threads spend on a processor. */
#include "agent/kinds/cpu/cpu_profile.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/text_table.h"
#include "agent/stacks/tree_report.h"
#include "agent/stacks/weight.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/records.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LISTED_METHODS = 20,
    LISTED_THREADS = 10,
    /* An idle runtime still uses a little: less than one part in this many of a core. */
    IDLE_DIVISOR = 200,
};

static const struct weight cpu_weights[] = {{"total_ns", "self_ns", "cpu", UNIT_NANOSECONDS}, {0}};

static void write_summary(struct writer *out, const json_t *report)
{
    uint64_t total_ns = member_count(report, "total_ns"), wall_ns = member_count(report, "wall_ns");
    text_write_duration(out, (int64_t)total_ns);
    writer_text(out, " of CPU in ");
    text_write_duration(out, (int64_t)wall_ns);
    if (wall_ns > 0)
        writer_format(out, " (%.2f cores)", (double)total_ns / (double)wall_ns);
    writer_text(out, "; samples: ");
    text_write_count(out, member_count(report, "samples"));
    writer_text(out, ".\n");
    if (member_count(report, "throttled_ns") > 0) {
        writer_text(out, "The container's CPU limit held it back for ");
        text_write_duration(out, (int64_t)member_count(report, "throttled_ns"));
        writer_text(out, ".\n");
    }
}

static void write_stackless_time(struct writer *out, const json_t *report)
{
    const json_t *methods = json_object_get(report, "methods");
    uint64_t stackless_ns = 0;
    for (size_t i = 0; i < json_array_size(methods); i++) {
        const json_t *method = json_array_get(methods, i);
        if (starts_with(member_text(method, "method"), NO_STACK_PREFIX))
            stackless_ns += member_count(method, "self_ns");
    }
    if (stackless_ns == 0)
        return;
    text_write_duration(out, (int64_t)stackless_ns);
    writer_text(out, " of it has no stacks: it is from the clocks of threads that were not "
                     "sampled.\n");
}

static void add_time(struct text_table *table, uint64_t time_ns, const json_t *report)
{
    char share[32];
    snprintf(share, sizeof share, "%.1f%%",
             100.0 * (double)time_ns / (double)member_count(report, "total_ns"));
    text_table_text(table, share);
    text_table_duration(table, (int64_t)time_ns);
}

static void write_methods(struct writer *out, const json_t *report)
{
    const json_t *methods = json_object_get(report, "methods");
    struct text_table table = {0};
    text_table_headings(&table, (const char *[]){"self", "", "total", "", "method", NULL});
    for (size_t i = 0; i < MIN_OF(json_array_size(methods), LISTED_METHODS); i++) {
        const json_t *method = json_array_get(methods, i);
        if (member_count(method, "self_ns") == 0)
            break;
        add_time(&table, member_count(method, "self_ns"), report);
        add_time(&table, member_count(method, "total_ns"), report);
        text_table_text(&table, member_text(method, "method"));
        text_table_end_row(&table);
    }
    writer_u8(out, '\n');
    text_table_finish(&table, out);
}

static void write_threads(struct writer *out, const json_t *report)
{
    const json_t *threads = json_object_get(report, "threads");
    size_t listed = MIN_OF(json_array_size(threads), LISTED_THREADS);
    struct text_table table = {0};
    text_table_headings(&table, (const char *[]){"total", "", "thread", NULL});
    for (size_t i = 0; i < listed; i++) {
        const json_t *thread = json_array_get(threads, i);
        const char *agent = member_text(thread, "agent");
        char label[256];
        snprintf(label, sizeof label, "%" PRIu64 " %s%s%s", member_count(thread, "id"),
                 member_text(thread, "name"), *agent ? " at " : "", agent);
        add_time(&table, member_count(thread, "total_ns"), report);
        text_table_text(&table, label);
        text_table_end_row(&table);
    }
    writer_u8(out, '\n');
    text_table_finish(&table, out);
    if (member_count(report, "thread_count") > listed)
        writer_format(out, "(and %" PRIu64 " more)\n",
                      member_count(report, "thread_count") - listed);
}

static void cpu_report_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    write_summary(out, report);
    uint64_t total_ns = member_count(report, "total_ns");
    if (total_ns > 0) {
        write_stackless_time(out, report);
        write_methods(out, report);
        write_threads(out, report);
        writer_u8(out, '\n');
        tree_report_write_text(out, cpu_weights, json_object_get(report, "tree"));
    }
    /* Until the capture has finished, the total can lack much of the process's time. */
    if (strcmp(member_text(capture, "state"), "done") == 0 &&
        total_ns <= member_count(report, "wall_ns") / IDLE_DIVISOR)
        writer_text(out, "The app was idle. If it is slow, a `stacks` capture shows what it waits "
                         "for.\n");
}

/* Less time without a stack than either of these is in the report, but is no cause for a warning.
 */
enum {
    NOTABLE_STACKLESS_MS = 20,
    NOTABLE_STACKLESS_PERCENT = 2,
};

static const struct field fields[] = {
    {"hz", FIELD_NUMBER, .fallback = 100, .least = 1, .most = CPU_MAX_HZ,
     .about = "Samples for each second of a thread's CPU time. The kernel's tick caps it, and the "
              "times stay right.",
     .label = "Samples a second", .is_main = true},
    {0},
};

bool cpu_profile_init(struct cpu_profile *profile, struct recording *recording, int64_t period_ns)
{
    profile->recording = recording;
    profile->totals.throttled_ns = -1;
    profile->frames = frame_table_create(recording);
    profile->tree = profile->frames ? call_tree_create(profile->frames, cpu_weights) : NULL;
    thread_times_init(&profile->threads, recording, profile->tree, profile->frames, period_ns);
    return profile->tree;
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    const struct cpu_request settings = {(uint32_t)fields_number(values, "hz")};
    writer_bytes(request, &settings, sizeof settings);
    return cpu_profile_init(state, recording, NS_PER_S / settings.hz) || error_out_of_memory(err);
}

void cpu_profile_release(void *profile)
{
    struct cpu_profile *self = profile;
    thread_times_free(&self->threads);
    call_tree_destroy(self->tree);
    frame_table_destroy(self->frames);
}

static bool armed(void *state, struct reader reply, struct error *err)
{
    (void)err;
    struct cpu_profile *self = state;
    const char *obstacle = reader_string(&reply);
    if (!*obstacle)
        return true;
    recording_warn(self->recording, "CPU timers are not used, because %s.", obstacle);
    if (reader_u8(&reply))
        recording_warn(self->recording, "This profile has each thread's CPU time, but no stacks. A "
                                        "`stacks` capture shows where the threads are.");
    else
        recording_warn(self->recording,
                       "The older profiler in this app pauses it for each sample. It sees only "
                       "managed frames, and may give a method's time to its caller.");
    return true;
}

static void add_amount(struct cpu_profile *self, uint32_t key, int64_t amount)
{
    if (amount > 0)
        recording_add_amount(self->recording, (struct timed_amount){timed_amounts_recent_ns(), key,
                                                                    .amount = (uint64_t)amount});
}

static void add_sample(struct cpu_profile *self, struct stack stack,
                       const struct cpu_sample *sample)
{
    /* Only an older profiler gives no frames: for a thread that is running no managed code. */
    uint32_t outermost = stack.count > 0 ? stack.frames[stack.count - 1]
                                         : frame_table_add_named(self->frames, "[runtime]");
    if (stack.count == 0)
        stack = (struct stack){&outermost, 1};
    self->samples++;
    add_amount(self, CPU_KEY_SAMPLES, 1);
    self->incomplete_samples += outermost == FRAME_NUMBER_CUT || outermost == FRAME_NUMBER_UNKNOWN;
    thread_times_add_sample(&self->threads, stack, sample);
}

static bool take_sample(struct cpu_profile *self, uint8_t type, struct reader payload)
{
    struct stack stack;
    struct cpu_sample sample;
    if (!frame_table_read_stack(self->frames, &payload, &stack))
        return false;
    reader_copy(&payload, &sample, sizeof sample);
    if (payload.failed || sample.cpu_ns < 0)
        return false;
    if (type == RECORD_CPU_SAMPLE)
        add_sample(self, stack, &sample);
    else
        thread_times_end_thread(&self->threads, &sample);
    return true;
}

static bool take_totals(struct cpu_profile *self, struct reader payload)
{
    struct cpu_totals totals = {0};
    reader_copy(&payload, &totals,
                payload.left < sizeof totals ? offsetof(struct cpu_totals, app_ns) : sizeof totals);
    if (payload.failed || totals.wall_ns < 0 || totals.app_ns < 0 ||
        totals.dropped_samples > INT64_MAX)
        return false;
    add_amount(self, CPU_KEY_CLOCK, totals.app_ns - self->totals.app_ns);
    add_amount(self, CPU_KEY_THROTTLED,
               MAX_OF(totals.throttled_ns, 0) - MAX_OF(self->totals.throttled_ns, 0));
    self->totals = totals;
    if (totals.untimed_threads > 0)
        recording_warn(self->recording,
                       "Some threads have no stacks, as the app may not have a timer "
                       "for each; raise its `ulimit -i`.");
    return true;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct cpu_profile *self = state;
    switch (type) {
    case RECORD_FRAME:
        return frame_table_take_definition(self->frames, payload);
    case RECORD_CPU_SAMPLE:
    case RECORD_CPU_THREAD_END:
        return take_sample(self, type, payload);
    case RECORD_CPU_TOTALS:
        return take_totals(self, payload);
    default:
        return false;
    }
}

static void finish(void *state, int64_t end_ns)
{
    (void)end_ns;
    struct cpu_profile *self = state;
    if (self->recording->is_history) /* what is left over belongs to no moment */
        return;
    thread_times_finish(&self->threads, (uint64_t)self->totals.app_ns);
    double stackless_ns = (double)self->threads.stackless_ns;
    if (stackless_ns < NOTABLE_STACKLESS_MS * NS_PER_MS)
        return;
    double percent = 100 * stackless_ns / (double)call_tree_total(self->tree, 0);
    if (percent >= NOTABLE_STACKLESS_PERCENT)
        recording_warn(self->recording,
                       "%.0f%% of the CPU time has no stacks, and is under `" NO_STACK_PREFIX
                       "THREAD]`. A thread is not sampled where a signal could harm it, as in a "
                       "native library's own threads.",
                       percent);
}

static json_t *stats(void *state)
{
    const struct cpu_profile *self = state;
    return json_pack("{s:I, s:I, s:I}", "samples", (json_int_t)self->samples, "incomplete",
                     (json_int_t)self->incomplete_samples, "dropped",
                     (json_int_t)self->totals.dropped_samples);
}

json_t *cpu_profile_report(void *profile)
{
    const struct cpu_profile *self = profile;
    int64_t throttled_ns = self->totals.throttled_ns;
    return json_pack("{s:I, s:I, s:o*, s:I, s:o, s:I, s:o, s:o}", "wall_ns",
                     (json_int_t)self->totals.wall_ns, "total_ns",
                     (json_int_t)(call_tree_total(self->tree, 0) & INT64_MAX), "throttled_ns",
                     throttled_ns >= 0 ? json_integer(throttled_ns) : NULL, "samples",
                     (json_int_t)self->samples, "methods", call_tree_methods_json(self->tree),
                     "thread_count", (json_int_t)thread_times_count(&self->threads), "threads",
                     thread_times_json(&self->threads), "tree", call_tree_json(self->tree));
}

static const struct sum_rule method_rules[] = {
    {"self_ns", .way = SUM_ADD}, {"total_ns", .way = SUM_ADD}, {0}};
static const struct sum_rule sum_rules[] = {
    {"wall_ns", .way = SUM_MAX},
    {"total_ns", .way = SUM_ADD},
    {"throttled_ns", .way = SUM_ADD},
    {"samples", .way = SUM_ADD},
    {"thread_count", .way = SUM_ADD},
    {"methods", SUM_MERGE, method_rules},
    {"threads", SUM_JOIN, tree_report_sum_rules},
    {"tree", SUM_MERGE, tree_report_sum_rules},
    {0},
};

const struct kind cpu_kind = {
    .name = "cpu",
    .about = "Samples the threads that are on a processor. It has no events.",
    .example = "{\"kind\": \"cpu\", \"duration\": 30}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_CPU,
    .default_duration_s = 10,
    .is_unhurried = true,
    .fields = {fields},
    .state_bytes = sizeof(struct cpu_profile),
    .prepare = prepare,
    .release = cpu_profile_release,
    .armed = armed,
    .record = record,
    .finish = finish,
    .stats = stats,
    .report = cpu_profile_report,
    .write_report = cpu_report_write_text,
    .weights = cpu_weights,
    .list_stacks = tree_report_list_stacks,
    .sum_rules = sum_rules,
    .merger = &cpu_merger,
};
