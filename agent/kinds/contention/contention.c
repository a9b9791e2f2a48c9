/* The agent's half of the kind `contention`. */
#include "agent/recording/kind.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/call_tree.h"
#include "agent/stacks/own_lines.h"
#include "agent/stacks/tree_report.h"
#include "agent/support/numbering.h"
#include "profiler/shared/wire/events.h"
#include "profiler/shared/wire/records.h"

#define LONGEST_WAIT_NS (INT64_C(1) << 47) /* more than any capture lasts */

enum {
    MAX_THREADS = 20000
};

enum {
    WEIGHT_TIME,
    WEIGHT_COUNT,
};

static const struct weight weights[] = {
    [WEIGHT_TIME] = {"total_ns", "self_ns", "delay", UNIT_NANOSECONDS},
    [WEIGHT_COUNT] = {"count", NULL, "contentions", UNIT_COUNT},
    {0},
};

struct waiter {
    bool is_waiting;
    int64_t began_ns;
    struct writer stack; /* u32 frame numbers */
};

struct contention {
    struct recording *recording;
    struct frame_table *frames;
    struct call_tree *tree;
    struct own_lines lines;
    struct numbering waiters; /* struct waiter, by thread */
    uint64_t unfinished, max_ns;
};

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    (void)values, (void)request;
    struct contention *self = state;
    self->recording = recording;
    self->waiters.value_bytes = sizeof(struct waiter);
    self->frames = frame_table_create(recording);
    self->tree = self->frames ? call_tree_create(self->frames, weights) : NULL;
    self->lines = own_lines_of(self->frames, weights);
    return self->tree || error_out_of_memory(err);
}

static void release(void *state)
{
    struct contention *self = state;
    for (uint32_t i = 0; i < self->waiters.count; i++)
        writer_free(&((struct waiter *)numbering_value(&self->waiters, i))->stack);
    numbering_free(&self->waiters);
    own_lines_free(&self->lines);
    call_tree_destroy(self->tree);
    frame_table_destroy(self->frames);
}

/* System.Threading.Lock raises its events from managed code, whose frames say nothing. */
static struct stack without_tracing(const struct frame_table *frames, struct stack stack)
{
    static const char prefix[] = "System.Diagnostics.Tracing.";
    while (stack.count > 1 &&
           strncmp(frame_table_get(frames, *stack.frames).method, prefix, strlen(prefix)) == 0)
        stack = (struct stack){stack.frames + 1, stack.count - 1};
    return stack;
}

static void begin_wait(struct contention *self, const struct lock_wait *wait, struct stack stack)
{
    struct reader key = reader_of(&wait->thread, sizeof wait->thread);
    uint32_t number = numbering_add_within(&self->waiters, key, MAX_THREADS);
    if (number == NUMBERING_NONE) {
        recording_warn(self->recording,
                       "More than %d threads waited; the report leaves out the later ones.",
                       MAX_THREADS);
        return;
    }
    struct waiter *waiter = numbering_value(&self->waiters, number);
    stack = without_tracing(self->frames, stack);
    waiter->is_waiting = true;
    waiter->began_ns = wait->time_ns;
    writer_rewind(&waiter->stack, 0);
    writer_bytes(&waiter->stack, stack.frames, stack.count * sizeof *stack.frames);
    self->recording->out_of_memory |= waiter->stack.failed;
}

/* False for a wait that began before the capture. */
static bool end_wait(struct contention *self, uint32_t number, int64_t end_ns)
{
    struct waiter *waiter =
        number == NUMBERING_NONE ? NULL : numbering_value(&self->waiters, number);
    if (!waiter || !waiter->is_waiting)
        return false;
    uint64_t waited_ns = (uint64_t)end_ns - (uint64_t)waiter->began_ns;
    const uint64_t amounts[] = {
        [WEIGHT_TIME] = waited_ns < LONGEST_WAIT_NS ? waited_ns : 0, [WEIGHT_COUNT] = 1};
    const struct stack stack = {(const void *)waiter->stack.data,
                                waiter->stack.size / sizeof *stack.frames};
    call_tree_add(self->tree, stack, amounts);
    own_lines_add(&self->lines, stack, amounts);
    self->max_ns = MAX_OF(self->max_ns, amounts[WEIGHT_TIME]);
    waiter->is_waiting = false;
    return true;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct contention *self = state;
    struct stack stack;
    struct lock_wait wait;
    if (type == RECORD_FRAME)
        return frame_table_take_definition(self->frames, payload);
    if ((type != RECORD_WAIT_BEGAN && type != RECORD_WAIT_ENDED) ||
        !frame_table_read_stack(self->frames, &payload, &stack))
        return false;
    reader_copy(&payload, &wait, sizeof wait);
    if (payload.failed)
        return false;
    if (type == RECORD_WAIT_BEGAN)
        begin_wait(self, &wait, stack);
    else
        end_wait(self, numbering_find(&self->waiters, reader_of(&wait.thread, sizeof wait.thread)),
                 wait.time_ns);
    return true;
}

/* A wait that is still going on may be the very one that the user is after. But where records were
 * dropped, it can't be told from one whose end was lost. */
static void finish(void *state, int64_t end_ns)
{
    struct contention *self = state;
    if (end_ns == 0 || tally_total(&self->recording->tally).dropped > 0)
        return;
    for (uint32_t number = 0; number < self->waiters.count; number++)
        self->unfinished += end_wait(self, number, end_ns);
}

static json_t *stats(void *state)
{
    const struct contention *self = state;
    return json_pack("{s:I, s:I}", "samples", (json_int_t)call_tree_total(self->tree, WEIGHT_COUNT),
                     "dropped", (json_int_t)tally_total(&self->recording->tally).dropped);
}

static json_t *report(void *state)
{
    const struct contention *self = state;
    return json_pack("{s:I, s:I, s:I, s:I, s:o, s:o}", "count",
                     (json_int_t)call_tree_total(self->tree, WEIGHT_COUNT), "total_ns",
                     (json_int_t)call_tree_total(self->tree, WEIGHT_TIME), "max_ns",
                     (json_int_t)self->max_ns, "unfinished", (json_int_t)self->unfinished, "lines",
                     own_lines_json(&self->lines), "tree", call_tree_json(self->tree));
}

static void write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    if (member_count(report, "count") == 0) {
        writer_text(out, "\n  No thread had to wait for a lock.\n");
        return;
    }
    text_write_label(out, "waits");
    text_write_count(out, member_count(report, "count"));
    if (member_count(report, "unfinished") > 0) {
        writer_text(out, ", of which ");
        text_write_count(out, member_count(report, "unfinished"));
        writer_text(out, " had not ended");
    }
    writer_u8(out, '\n');
    text_write_label(out, "waited");
    text_write_duration(out, (int64_t)member_count(report, "total_ns"));
    writer_text(out, " by all threads together, and at most ");
    text_write_duration(out, (int64_t)member_count(report, "max_ns"));
    writer_text(out, " at a time\n\n");
    own_lines_write_text(out, weights, json_object_get(report, "lines"),
                         MAX_OF(member_count(report, "total_ns"), 1));
    tree_report_write_text(out, weights, json_object_get(report, "tree"));
}

static const struct sum_rule sum_rules[] = {
    {"count", .way = SUM_ADD},
    {"total_ns", .way = SUM_ADD},
    {"max_ns", .way = SUM_MAX},
    {"unfinished", .way = SUM_ADD},
    {"lines", SUM_MERGE, tree_report_sum_rules},
    {"tree", SUM_MERGE, tree_report_sum_rules},
    {0},
};

const struct kind contention_kind = {
    .name = "contention",
    .about = "Records each wait for a `lock` that another thread holds.",
    .example = "{\"kind\": \"contention\", \"duration\": 10}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_CONTENTION,
    .default_duration_s = 60,
    .state_bytes = sizeof(struct contention),
    .prepare = prepare,
    .release = release,
    .record = record,
    .finish = finish,
    .stats = stats,
    .report = report,
    .write_report = write_text,
    .weights = weights,
    .list_stacks = tree_report_list_stacks,
    .sum_rules = sum_rules,
};
