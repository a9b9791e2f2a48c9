/* The types behind ValueTasks that hold no Task: channels, sockets, pipes and pools. They share no
 * place where they complete, but whoever consumes such a ValueTask calls its source's GetResult,
 * once. So that method is probed, for each type as a probed method is first seen to return it. */
#pragma once

#include "profiler/shared/base/error.h"

/* Control thread. Users are counted, and the last one's leaving removes those probes at the next
 * rejit_reconcile. */
MUST_USE bool task_sources_acquire(struct error *err);
void task_sources_release(void);

/* Control thread. Call task_sources_serve when this descriptor is readable. It may be -1. */
int task_sources_descriptor(void);
void task_sources_serve(void);

enum source_state {
    SOURCE_WANTED = 1, /* call wakeup_send, and ask again soon */
    SOURCE_PROBED,
    SOURCE_OUT_OF_REACH,
};

/* In a probe, between app_thread_enter and app_thread_leave, for a call that some capture follows.
 */
enum source_state task_sources_ask(const void *source);
