/* Keeps a call's locals from its `return` or its throw until its end is seen. By then a `finally`
 * may have changed them, and an async method has cleared its own. It takes no lock. */
#pragma once

#include "profiler/calls/call_capture_state.h"

struct exit_locals *exit_locals_create(void);      /* NULL when out of memory */
void exit_locals_free(struct exit_locals *locals); /* accepts NULL */

/* At a call's end. Appends a PART_EXIT_LOCALS, if any were kept. */
void exit_locals_write(struct capture_turn turn, struct writer *out);
/* After that, and for a call that is not recorded too. */
void exit_locals_forget(struct capture_turn turn);
