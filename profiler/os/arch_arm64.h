/* Include profiler/os/arch.h. arch_x64.h says what each name means. */
#pragma once

#include <stdint.h>

#ifdef __clang__
#ifndef __clang_analyzer__
#error "build with gcc: on arm64, clang's __builtin_dwarf_cfa does not find a probe's slots"
#endif
#endif

#define ARCH_NAME "arm64"

#define ARCH_HAS_HOOKS 0

#define ARCH_TICKS_CLOCK_SOURCE "arch_sys_counter"

/* Without the barrier, the processor may read the counter long before earlier work has ended. */
static inline uint64_t arch_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline uintptr_t arch_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

/* Code that authenticates its return addresses saves them with a signature in the upper bits. The
 * instruction is XPACLRI, which does nothing on a processor that cannot sign. */
static inline uintptr_t arch_plain_return_address(uintptr_t saved)
{
    register uintptr_t link __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(link));
    return link;
}

/* x0 to x28, fp, lr and sp. */
enum {
    ARCH_CONTEXT_REGISTERS_OFFSET = 8,
    ARCH_REGISTER_COUNT = 32,
    ARCH_STACK_REGISTER = 31,
};

/* AAPCS64, "Parameter passing rules". */
enum {
    ARCH_REGISTER_ARGUMENTS = 8
};
