/* A thread that blocks signals, and lets them in only while it waits, gets a timer's pending signal
 * as soon as the wait begins. The kernel never restarts such a wait after a handler. */
#pragma once

#include <ucontext.h>

/* For a handler that runs with all signals blocked, so that no other can have ended the wait too.
 * Has the thread make the call again, if it was such a wait and the code shows which one. */
void interrupted_wait_restart(ucontext_t *context);
