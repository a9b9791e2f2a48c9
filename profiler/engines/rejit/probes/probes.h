/* The functions that generated IL calls, as profiler/calls/probe_abi.h describes them.
 * They unpack the slots, follow a call from its entry to its end, and show it to the captures. */
#pragma once

#include "profiler/calls/call_capture.h"
#include "profiler/calls/probe_abi.h"
#include "profiler/engines/rejit/rewrite/task_points.h"

/* call_probes.c */
probe_function probe_entry, probe_source_entry, probe_return, probe_awaiting, probe_awaited,
    probe_filter, probe_throw, probe_tag, probe_line;
/* watch_probes.c */
probe_function probe_exit_site, probe_throw_site;
/* async_probes.c */
probe_function probe_first_run, probe_suspending, probe_suspended, probe_leaving, probe_resumed,
    probe_result, probe_failure;

/* task_probes.c. In the first three, `call` holds no mark of the trace stack. */

/* POINT_RETURN of a method whose task is followed. */
enum probe_reply task_returned(const struct method_context *method, uint64_t *call,
                               uint64_t *progress, const void *const *slots);
/* After POINT_ENTRY of a source's GetResult. */
void source_consumed(const struct method_context *method, uint64_t *call, const void *const *slots);
/* Before that call ends, with its outcome in own->frame. */
enum probe_reply source_answered(const struct probe_hit *own, uint64_t call, uint64_t *progress);
task_probe probe_task_completed;
int32_t probe_task_wait(intptr_t zero);

/* scope_probes.c */
task_probe probe_task_scheduled, probe_task_begins, probe_context_begins, probe_other_work_begins,
    probe_scope_ends;
/* The task has ended, perhaps without having run. */
void scope_forget_task(struct app_thread *thread, const void *task);

/* The generated IL calls this after PROBE_WAIT. It may block, and leaves errno alone. */
probe_wait_function probe_wait;
