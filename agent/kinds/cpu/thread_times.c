#include "agent/kinds/cpu/thread_times.h"

#include "agent/recording/recording.h"
#include "agent/support/document.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/unicode.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_THREADS = 100000,
    MAX_LISTED_THREADS = 1000,
    MAX_KEPT_STACK_BYTES = 4 << 20,
    LONGEST_KERNEL_TICK_MS = 10,
    /* The clocks are not all read at one instant. */
    CLOCK_SLACK_MS = 1,
};

struct thread_time {
    uint32_t id;
    char name[CPU_THREAD_NAME_BYTES];
    uint64_t total_ns;
    /* Until its timer ends. A later thread may get its id. */
    bool is_sampled;
    uint64_t sampled_ns;
    struct writer last_stack;
};

void thread_times_init(struct thread_times *times, struct recording *recording,
                       struct call_tree *tree, struct frame_table *frames, int64_t period_ns)
{
    *times =
        (struct thread_times){recording, .tree = tree, .frames = frames, .period_ns = period_ns,
                              .by_id.value_bytes = sizeof(struct thread_time)};
}

void thread_times_free(struct thread_times *times)
{
    for (uint32_t i = 0; i < times->by_id.count; i++)
        writer_free(&((struct thread_time *)numbering_value(&times->by_id, i))->last_stack);
    numbering_free(&times->by_id);
    writer_free(&times->latest_ended_stack);
}

/* NULL if there is no room for it. */
static struct thread_time *thread_of(struct thread_times *times, const struct cpu_sample *sample)
{
    struct reader key = reader_of(&sample->thread_id, sizeof sample->thread_id);
    uint32_t number = numbering_add_within(&times->by_id, key, MAX_THREADS);
    if (number == NUMBERING_NONE)
        return NULL;
    struct thread_time *thread = numbering_value(&times->by_id, number);
    thread->id = sample->thread_id;
    memcpy(thread->name, sample->thread_name, sizeof thread->name - 1);
    utf8_repair(thread->name);
    times->thread_id = thread->id;
    if (times->recording->is_history)
        recording_define(times->recording, DEFINITION_THREAD, thread->id,
                         reader_of(thread->name, sizeof thread->name));
    return thread;
}

static void add_to_tree(struct thread_times *times, struct stack stack, uint64_t cpu_ns)
{
    if (cpu_ns == 0)
        return;
    uint32_t node = call_tree_add(times->tree, stack, &cpu_ns);
    if (!times->recording->is_history)
        return;
    call_tree_store_nodes(times->tree, times->recording);
    recording_add_amount(times->recording, (struct timed_amount){timed_amounts_recent_ns(), node,
                                                                 times->thread_id, cpu_ns});
}

static void add_to_named(struct thread_times *times, const char *name, uint64_t cpu_ns)
{
    if (cpu_ns == 0)
        return;
    uint32_t frame = frame_table_add_named(times->frames, name);
    add_to_tree(times, (struct stack){&frame, 1}, cpu_ns);
}

static void add_without_stack(struct thread_times *times, const char *thread_name, uint64_t cpu_ns)
{
    char name[64];
    snprintf(name, sizeof name, NO_STACK_PREFIX "%s]", thread_name);
    add_to_named(times, name, cpu_ns);
    times->stackless_ns += cpu_ns;
}

static struct stack stack_in(const struct writer *bytes)
{
    return (struct stack){(const void *)bytes->data, bytes->size / sizeof(uint32_t)};
}

static void keep_stack(struct thread_times *times, struct thread_time *thread, struct stack stack)
{
    times->kept_stack_bytes -= thread->last_stack.size;
    writer_rewind(&thread->last_stack, 0);
    if (times->kept_stack_bytes < MAX_KEPT_STACK_BYTES)
        writer_bytes(&thread->last_stack, stack.frames, stack.count * sizeof *stack.frames);
    times->kept_stack_bytes += thread->last_stack.size;
}

void thread_times_add_sample(struct thread_times *times, struct stack stack,
                             const struct cpu_sample *sample)
{
    struct thread_time *thread = thread_of(times, sample);
    uint64_t cpu_ns = (uint64_t)sample->cpu_ns;
    if (thread && sample->thread_is_new) {
        cpu_ns -= thread->is_sampled ? 0 : MIN_OF(cpu_ns, (uint64_t)times->period_ns);
        thread->is_sampled = true;
        thread->sampled_ns += cpu_ns;
        keep_stack(times, thread, stack);
    }
    if (thread)
        thread->total_ns += cpu_ns;
    add_to_tree(times, stack, cpu_ns);
}

void thread_times_add_time(struct thread_times *times, const struct cpu_sample *time)
{
    struct thread_time *thread = thread_of(times, time);
    if (thread)
        thread->total_ns += (uint64_t)time->cpu_ns;
}

void thread_times_end_thread(struct thread_times *times, const struct cpu_sample *end)
{
    struct thread_time *thread = thread_of(times, end);
    if (!thread)
        return;
    uint64_t rest_ns = (uint64_t)end->cpu_ns - MIN_OF(thread->sampled_ns, (uint64_t)end->cpu_ns);
    thread->total_ns += rest_ns;
    bool has_stack = thread->last_stack.size > 0;
    uint64_t near_ns =
        MIN_OF(rest_ns, (uint64_t)(times->period_ns + LONGEST_KERNEL_TICK_MS * NS_PER_MS));
    if (!has_stack && !end->thread_is_new)
        near_ns = 0;
    add_without_stack(times, thread->name, rest_ns - near_ns);
    if (end->thread_is_new)
        times->unplaced_ns += near_ns;
    else
        add_to_tree(times, stack_in(&thread->last_stack), near_ns);
    times->kept_stack_bytes -= thread->last_stack.size;
    if (has_stack && end->thread_is_new) {
        add_to_tree(times, stack_in(&thread->last_stack), times->unplaced_ns);
        times->unplaced_ns = 0;
        writer_free(&times->latest_ended_stack);
        times->latest_ended_stack = thread->last_stack;
    } else {
        writer_free(&thread->last_stack);
    }
    thread->last_stack = (struct writer){0};
    thread->is_sampled = false;
    thread->sampled_ns = 0;
}

void thread_times_finish(struct thread_times *times, uint64_t app_ns)
{
    struct stack latest = stack_in(&times->latest_ended_stack);
    if (latest.count > 0)
        add_to_tree(times, latest, times->unplaced_ns);
    else
        add_to_named(times, "[short-lived threads]", times->unplaced_ns);
    times->unplaced_ns = 0;
    uint64_t missing_ns = app_ns - MIN_OF(app_ns, call_tree_total(times->tree, 0));
    if (missing_ns > CLOCK_SLACK_MS * NS_PER_MS)
        add_without_stack(times, "other threads", missing_ns);
}

static int compare_busiest_first(const void *a, const void *b)
{
    const struct thread_time *left = *(void *const *)a, *right = *(void *const *)b;
    if (left->total_ns != right->total_ns)
        return left->total_ns > right->total_ns ? -1 : 1;
    return left->id < right->id ? -1 : 1;
}

static json_t *thread_time_json(const struct thread_time *thread)
{
    return json_pack("{s:I, s:s*, s:I}", "id", (json_int_t)thread->id, "name",
                     *thread->name ? thread->name : NULL, "total_ns",
                     (json_int_t)(thread->total_ns & INT64_MAX));
}

json_t *thread_times_json(const struct thread_times *times)
{
    uint32_t count = times->by_id.count;
    void **order = times->by_id.failed ? NULL : calloc(count + 1, sizeof *order);
    if (!order)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        order[i] = numbering_value(&times->by_id, i);
    qsort(order, count, sizeof *order, compare_busiest_first);
    json_t *threads = json_array();
    for (uint32_t i = 0; threads && i < MIN_OF(count, MAX_LISTED_THREADS); i++)
        threads = document_append(threads, thread_time_json(order[i]));
    free(order);
    return threads;
}

uint32_t thread_times_count(const struct thread_times *times)
{
    return times->by_id.count;
}
