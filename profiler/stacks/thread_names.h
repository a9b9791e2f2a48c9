/* The names of the app's threads. The kernel keeps only 15 bytes of one, and the runtime has no
 * call that gives it, so it is read from the managed Thread object. */
#pragma once

#include "profiler/runtime/corprof.h"

#include <stddef.h>

enum {
    THREAD_NAME_MAX_UNITS = 200,
    THREAD_OS_NAME_BYTES = 16,
};

/* Learns where names are kept, unless that is known. False if they cannot be read in this runtime.
 * On a thread of ours, without modules_lock. */
bool thread_names_prepare(void);

/* Copies the start of the name as UTF-16, and returns how many units; 0 for none. Objects must be
 * standing still: call it while the runtime is suspended, or for the current thread in cooperative
 * mode. No lock, allocation or system call. */
size_t thread_names_copy(runtime_thread_id thread, uint16_t units[THREAD_NAME_MAX_UNITS]);

/* The kernel's name, or "". A thread that was given none has that of the one that started it. */
void thread_names_of_os_thread(uint32_t os_id, char name[THREAD_OS_NAME_BYTES]);

/* The managed Thread itself, or NULL. Only while objects stand still. */
const uint8_t *thread_names_managed(runtime_thread_id thread);

/* The class of a method of CoreLib, or 0. Asking by a class's token needs a thread that may load
 * types. */
class_id thread_names_class_of(uint32_t core_method);
