/* CPU-time timers, and the handler that copies a thread's registers and stack when one expires.
 *
 * They use the signal with which the runtime interrupts its own threads. Any other could arrive
 * while the runtime handles a null reference on its small alternate stack, and overflow it. */
#pragma once

#include "profiler/kinds/cpu/registers.h"
#include "profiler/os/running_threads.h"
#include "profiler/shared/base/macros.h"
#include "profiler/shared/wire/cpu.h"

#include <stdbool.h>
#include <time.h>

/* What the handler gives to resolver_post_raw, ahead of the stack's bytes. */
struct raw_sample {
    struct registers registers;
    uintptr_t stack_address;
    bool stack_is_whole;
    uint32_t thread_id;
    uint32_t periods; /* more than 1 where the kernel's tick is the longer */
    char thread_name[CPU_THREAD_NAME_BYTES];
};

/* Installs the handler, for good, and checks that it is safe and works. Returns NULL, or static
 * text that completes "timers are not used, because ...". Control thread. */
MUST_USE const char *timer_signal_prepare(void);

/* After that has passed: false once the app has changed the handlers, as Go's runtime does. */
bool timer_signal_is_still_safe(void);
/* Likewise: whether the calling thread takes the signal, and has ample stack for it. */
bool timer_signal_suits_this_thread(void);

/* While a slot is open, the handler posts its samples, and counts those that do not fit. */
void timer_signal_open_slot(uint8_t slot);
void timer_signal_close_slot(uint8_t slot);
uint64_t timer_signal_dropped(uint8_t slot);

/* Any thread. It expires at once, and then after each period of that thread's CPU time. Returns the
 * kernel's timer, or -1 with errno set. */
int timer_signal_start_timer(uint8_t slot, uint32_t thread_id, int64_t period_ns);
void timer_signal_delete_timer(int timer);
/* The handler stops the timer of a thread that has been blocking the signal, is near the end of its
 * stack, or is on another stack, such as a coroutine's. */
bool timer_signal_has_stopped_timer(int timer);
