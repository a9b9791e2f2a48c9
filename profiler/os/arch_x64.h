/* What differs by processor. */
#pragma once

#include <stdint.h>

#ifndef __x86_64__
#error "only x86-64 is supported"
#endif

/* As the runtime's ProcessInfo2 reply names it. */
#define ARCH_NAME "x64"

/* The processor's counter, and the kernel's name for it as a clock. */
#define ARCH_TICKS_CLOCK_SOURCE "tsc"

static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* The address of the thread's control block, which no other live thread has. */
static inline uintptr_t arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* How many integer arguments a call passes in registers (x86-64 psABI 3.2.3). */
enum {
    ARCH_REGISTER_ARGUMENTS = 6
};
