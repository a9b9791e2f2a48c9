/* Joins the waiting calls into chains, each from an innermost call to the last that awaits it, and
 * groups equal chains. It is the visitor of a `tasks` capture. */
#pragma once

#include "profiler/kinds/heap/heap_job.h"

/* The findings' bytes have records, each a u8 type and a block. A RECORD_TASK_GROUP has these in
 * place of struct task_frame, and a RECORD_HEAP_EVENT lacks its time. */
struct found_frame {
    runtime_module_id module; /* 0 for a runtime-async call, and for frames that were cut */
    uint32_t token;
    int32_t state;
    uintptr_t code; /* where a runtime-async call will resume */
};

struct task_chains {
    struct census_visitor visitor;
    struct heap_job *job;

    /* Private. */
    struct chain_tables *tables;
    uint32_t pause, phase;
    uint32_t call_count, next_call, group_count, event_count, late_surveys;
};

/* Fills in the visitor. */
void task_chains_open(struct task_chains *chains, struct heap_job *job);
void task_chains_close(struct task_chains *chains);
