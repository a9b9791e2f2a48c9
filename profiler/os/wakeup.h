/* Lets an app thread wake the control thread, which polls a descriptor for that. */
#pragma once

#include "profiler/shared/base/error.h"

/* Control thread. Users are counted, and the descriptor is -1 while there is none. */
MUST_USE bool wakeup_acquire(struct error *err);
void wakeup_release(void);
int wakeup_descriptor(void);
/* Whether there was a call of wakeup_send since the last time. */
bool wakeup_take(void);

/* Any thread. Its lock is held only around a system call that does not block. */
void wakeup_send(void);
