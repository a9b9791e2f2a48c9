/* Shares CPU time out among threads and stacks.
 *
 * The kernel looks at timers only on its tick, so a thread may get one sample or none. Its exact
 * time is reported when its timer ends, though. What its samples left out goes to its last stack;
 * or, if it was short-lived and had no sample, to that of the next such thread that had. That is
 * never much more than a period. All other time is under a frame that says that it has no stack. */
#pragma once

#include "agent/stacks/call_tree.h"
#include "agent/support/numbering.h"
#include "profiler/shared/wire/cpu.h"

/* How the name of such a frame starts. The thread's name and a bracket follow. */
#define NO_STACK_PREFIX "[no stack: "

/* Private, but for `stackless_ns`. */
struct thread_times {
    struct recording *recording;
    uint32_t thread_id; /* whose time is being placed */
    struct call_tree *tree;
    struct frame_table *frames;
    uint64_t stackless_ns;
    int64_t period_ns;
    struct numbering by_id; /* of struct thread_time */
    uint64_t unplaced_ns;   /* of ended threads with no sample */
    size_t kept_stack_bytes;
    struct writer latest_ended_stack;
};

void thread_times_init(struct thread_times *times, struct recording *recording,
                       struct call_tree *tree, struct frame_table *frames, int64_t period_ns);
void thread_times_free(struct thread_times *times); /* accepts a zeroed one */

void thread_times_add_sample(struct thread_times *times, struct stack stack,
                             const struct cpu_sample *sample);
/* Only to its thread, and to no stack. */
void thread_times_add_time(struct thread_times *times, const struct cpu_sample *time);
void thread_times_end_thread(struct thread_times *times, const struct cpu_sample *end);
/* Places what is left over, and what the process's clock has counted beyond all threads' times. */
void thread_times_finish(struct thread_times *times, uint64_t app_ns);

/* [{id, name, total_ns}], busiest first, and cut short. NULL if memory has ever run out. */
json_t *thread_times_json(const struct thread_times *times);
uint32_t thread_times_count(const struct thread_times *times);
