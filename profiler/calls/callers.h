/* The callers of a probed call. A probe cannot walk its own stack, so it asks for a wait, in which
 * the walk is done. Each distinct stack is sent once, as a RECORD_CALLERS, and calls carry its key.
 */
#pragma once

#include "profiler/capture/capture.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/stacks/addresses.h"

/* Control thread. `serial` is not 0, and tells the captures that have used one slot apart. */
MUST_USE bool callers_start(struct capture *capture, uint16_t serial, struct error *err);
void callers_stop(struct capture *capture);

/* In a probe: whether thread->callers is there for this capture. If not, the next callers_take is
 * for it. */
static inline bool callers_are_taken(struct app_thread *thread, uint8_t slot, uint16_t serial)
{
    if (thread->callers.serial != serial)
        thread->callers = (struct taken_callers){.serial = serial, .slot = slot};
    return thread->callers.is_taken;
}

/* In a probe, once the capture is done with the call's entry. */
static inline void callers_forget(struct app_thread *thread)
{
    thread->callers.serial = 0;
}

/* In the wait. For a stack that is new, it blocks until the agent has been told of it. */
void callers_take(struct app_thread *thread, int timeout_ms);
/* The same in a hook, which has found the callers itself. The call's records may overtake them. */
void callers_give(struct app_thread *thread, struct addresses callers);
