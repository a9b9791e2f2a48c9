/* A copy of the app's process with just the calling thread, in which its memory stands still. The
 * app cannot notice it: it has none of the app's descriptors, takes no signal, and sends none. */
#pragma once

#include "profiler/os/mappings.h"

/* `work` runs in the copy, which then ends. Another thread may have held any lock, so it must not
 * call malloc. Of shared memory it can write only to `results`. The calling thread must outlive the
 * copy, which is killed when that ends. Returns its id, or -1 with errno set. */
long process_copy_start(void (*work)(void *context), void *context, struct span results);

/* Reaps it if it has ended, without waiting. */
bool process_copy_has_ended(long id, bool *has_faulted);
/* Kills and reaps one that has not been reaped. */
void process_copy_end(long id);
