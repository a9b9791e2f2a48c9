/* What a `cpu` report is made from, whether by a running capture or from history. */
#pragma once

#include "agent/kinds/cpu/thread_times.h"
#include "agent/recording/kind.h"

struct cpu_profile {
    struct recording *recording;
    struct frame_table *frames;
    struct call_tree *tree;
    struct thread_times threads;
    struct cpu_totals totals;
    uint64_t samples, incomplete_samples;
};

/* `profile` is zeroed. False when out of memory; release it either way. */
MUST_USE bool cpu_profile_init(struct cpu_profile *profile, struct recording *recording,
                               int64_t period_ns);
void cpu_profile_release(void *profile);
json_t *cpu_profile_report(void *profile);

/* A timed amount is the CPU time of a DEFINITION_TREE_NODE, with the thread's id as its detail; or
 * it has one of these keys, which are stored. */
#define CPU_KEY_CLOCK UINT32_C(0xfffffff0) /* what the process's clock has counted */
#define CPU_KEY_THROTTLED UINT32_C(0xfffffff1)
#define CPU_KEY_SAMPLES UINT32_C(0xfffffff2)

extern const struct merger cpu_merger;
