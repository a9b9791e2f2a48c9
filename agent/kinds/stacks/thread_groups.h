/* Groups the threads of a dump by their stacks. Stacks that pass through the same lines are equal.
 */
#pragma once

#include "agent/kinds/stacks/lock_graph.h"
#include "agent/stacks/frame_table.h"
#include "agent/support/numbering.h"

/* Private. A zeroed one may be freed. */
struct thread_groups {
    struct frame_table *frames;
    struct numbering groups, members, names, threads;
    size_t frame_count; /* in all groups */
    struct writer lines;
    struct lock_graph locks;
};

void thread_groups_init(struct thread_groups *groups, struct frame_table *frames);
void thread_groups_free(struct thread_groups *groups);

/* `wait` is what the record has after the name. False if it was left out for lack of room. */
bool thread_groups_add(struct thread_groups *groups, struct stack stack,
                       const struct thread_stack *thread, const char *name, struct reader wait);
void thread_groups_end_sample(struct thread_groups *groups);

uint32_t thread_groups_thread_count(const struct thread_groups *groups);

/* The report's `groups`, after that many whole samples. NULL when out of memory. */
json_t *thread_groups_json(struct thread_groups *groups, uint32_t samples);
/* Its `deadlocks`, in the last whole sample. */
json_t *thread_groups_deadlocks_json(struct thread_groups *groups);
