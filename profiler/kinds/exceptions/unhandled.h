/* Sees an exception reach its thread's outermost frame with no catch in sight. The runtime then
 * ends the process and tells a profiler nothing more, so the thread is held until the agent has the
 * event and has asked for the names of its frames. The runtime's callbacks call these. */
#pragma once

#include "profiler/runtime/corprof.h"

#include <stdbool.h>

/* Control thread, once CoreLib is known. */
void unhandled_prepare(void);

/* For a throw or a rethrow. `number` is from recent.h, or 0 for one that no capture follows. */
void unhandled_on_thrown(uint64_t number, class_id type);

/* The search for a catch has come to a frame. If that is the outermost, this fills `out`. */
struct last_frame {
    uint64_t number, address;
    class_id type;
};
bool unhandled_on_search(function_id function, struct last_frame *out);

/* Any thread that is not in cooperative mode. Returns once the agent has dealt with all that is in
 * the ring, or after a second. */
void unhandled_await_agent(uint8_t slot);
