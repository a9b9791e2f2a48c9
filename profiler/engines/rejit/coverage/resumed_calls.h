/* While a chain of runtime-async calls runs, its task does not refer to it. The innermost call is
 * on a stack, and only the frame of CoreLib's dispatcher refers to the callers that wait for it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void resumed_call_taker(void *context, uintptr_t code_address);

/* Search thread, in a pause, with MASK_STACK_SNAPSHOT. Gives an address in the code of each call
 * that is on a stack, or waits for one that is. Returns false if a call may have been missed
 * because it was on its way between the heap and a stack. */
bool resumed_calls_visit(resumed_call_taker *take, void *context);
