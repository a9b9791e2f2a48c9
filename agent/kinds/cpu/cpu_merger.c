/* A `cpu` report from history. A short stretch has few samples, so they only share out the time
 * that the process's clock has counted in it. */
#include "agent/kinds/cpu/cpu_profile.h"
#include "agent/stacks/frame_forms.h"

#include <stdio.h>

struct merged {
    struct cpu_profile profile; /* first, for its functions */
    struct recording recording; /* only for the frame table to complain to */
};

/* One capture's share. */
struct part {
    const struct definitions *definitions;
    struct numbering nodes, threads; /* the u64 time of each, by its id */
    struct numbering frames;         /* the u32 number in our table, by the stored one */
    uint64_t sampled_ns, clock_ns;
};

static bool begin(void *state, const struct merge_request *request)
{
    (void)request;
    struct merged *self = state;
    return cpu_profile_init(&self->profile, &self->recording, 0);
}

static void add_time(struct numbering *times, uint32_t id, uint64_t time_ns)
{
    uint32_t number = numbering_add(times, reader_of(&id, sizeof id));
    if (number != NUMBERING_NONE)
        *(uint64_t *)numbering_value(times, number) += time_ns;
}

static void gather(struct cpu_profile *profile, struct part *part, struct period period)
{
    struct timed_amounts amounts = {part->definitions, .period = period};
    for (struct timed_amount each; timed_amounts_next(&amounts, &each);) {
        if (each.key == CPU_KEY_CLOCK) {
            part->clock_ns += each.amount;
        } else if (each.key == CPU_KEY_SAMPLES) {
            profile->samples += each.amount;
        } else if (each.key == CPU_KEY_THROTTLED) {
            profile->totals.throttled_ns =
                (int64_t)(((uint64_t)MAX_OF(profile->totals.throttled_ns, 0) + each.amount) &
                          INT64_MAX);
        } else {
            part->sampled_ns += each.amount;
            add_time(&part->nodes, each.key, each.amount);
            add_time(&part->threads, each.detail, each.amount);
        }
    }
}

static uint32_t id_at(const struct numbering *times, uint32_t number)
{
    struct reader key = numbering_key(times, number);
    return reader_u32(&key);
}

/* An older profiler does not read the clock. */
static uint64_t scaled_at(const struct part *part, const struct numbering *times, uint32_t number)
{
    uint64_t time_ns = *(const uint64_t *)numbering_value(times, number);
    if (part->clock_ns == 0 || part->sampled_ns == 0)
        return time_ns;
    return (uint64_t)((unsigned __int128)time_ns * part->clock_ns / part->sampled_ns);
}

static uint32_t frame_of(struct cpu_profile *profile, struct part *part, uint32_t stored)
{
    uint32_t count = part->frames.count;
    uint32_t place = numbering_add(&part->frames, reader_of(&stored, sizeof stored));
    if (place == NUMBERING_NONE)
        return FRAME_NUMBER_UNKNOWN;
    uint32_t *number = numbering_value(&part->frames, place);
    if (place == count) {
        const struct frame frame =
            frame_decode(definitions_find(part->definitions, DEFINITION_FRAME, stored));
        *number = frame_table_add(profile->frames, &frame);
    }
    return *number;
}

static void add_stack(struct cpu_profile *profile, struct part *part, uint32_t node,
                      uint64_t time_ns)
{
    uint32_t frames[CALL_TREE_MAX_DEPTH];
    size_t count = 0;
    while (node != 0 && count < COUNT_OF(frames)) {
        struct reader edge = definitions_find(part->definitions, DEFINITION_TREE_NODE, node);
        node = reader_u32(&edge);
        frames[count++] = frame_of(profile, part, reader_u32(&edge));
    }
    call_tree_add(profile->tree, (struct stack){frames, count}, &time_ns);
}

/* The heaviest come first, as the tree may fill. */
static bool add_stacks(struct cpu_profile *profile, struct part *part)
{
    uint32_t *order = numbering_by_weight(&part->nodes);
    for (uint32_t i = 0; order && i < part->nodes.count; i++)
        add_stack(profile, part, id_at(&part->nodes, order[i]),
                  scaled_at(part, &part->nodes, order[i]));
    bool is_added = order;
    free(order);
    if (part->sampled_ns == 0 && part->clock_ns > 0) {
        uint32_t frame = frame_table_add_named(profile->frames, NO_STACK_PREFIX "between samples]");
        call_tree_add(profile->tree, (struct stack){&frame, 1}, &part->clock_ns);
    }
    return is_added;
}

static void add_threads(struct cpu_profile *profile, const struct part *part)
{
    for (uint32_t i = 0; i < part->threads.count; i++) {
        struct cpu_sample time = {(int64_t)scaled_at(part, &part->threads, i),
                                  .thread_id = id_at(&part->threads, i)};
        struct reader name = definitions_find(part->definitions, DEFINITION_THREAD, time.thread_id);
        snprintf(time.thread_name, sizeof time.thread_name, "%s", reader_string(&name));
        thread_times_add_time(&profile->threads, &time);
    }
}

static bool add_amounts(void *state, const struct definitions *definitions, struct period period)
{
    struct merged *self = state;
    struct part part = {definitions, .nodes.value_bytes = sizeof(uint64_t),
                        .threads.value_bytes = sizeof(uint64_t),
                        .frames.value_bytes = sizeof(uint32_t)};
    self->profile.totals.wall_ns += period.to_ns - period.from_ns;
    gather(&self->profile, &part, period);
    add_threads(&self->profile, &part);
    bool is_added = add_stacks(&self->profile, &part) && !self->recording.out_of_memory &&
                    !part.nodes.failed && !part.threads.failed && !part.frames.failed;
    numbering_free(&part.nodes);
    numbering_free(&part.threads);
    numbering_free(&part.frames);
    return is_added;
}

const struct merger cpu_merger = {sizeof(struct merged), begin, cpu_profile_release, add_amounts,
                                  .report = cpu_profile_report};
