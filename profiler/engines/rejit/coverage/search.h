/* The thread that does all that is slow or stops the app: it renews generated code, and waits for
 * old code to leave the stacks. All of this is for the control thread, which never waits for it. */
#pragma once

#include "profiler/engines/rejit/inliners/inlined_copy.h"
#include "profiler/shared/base/error.h"

struct search;

/* Takes over the copies, which were allocated with malloc. NULL if the search cannot be made, and
 * then they remain the caller's. */
MUST_USE struct search *search_start(struct copies copies);
/* NULL until it has ended, which takes a few seconds at most. Then each copy has its obstacle.
 */
const struct copies *search_result(const struct search *search);
/* Cancels it if need be. Accepts NULL. */
void search_release(struct search *search);

/* Once every search has been released: ends the thread, and gives generated code back. */
void search_stop_all(void);
/* The runtime's Shutdown, on any thread. */
void search_shut_down(void);
