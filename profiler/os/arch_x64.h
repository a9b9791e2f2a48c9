/* Include profiler/os/arch.h. */
#pragma once

#include <stdint.h>

/* As the runtime's ProcessInfo2 reply names it. */
#define ARCH_NAME "x64"

/* Whether the `elt` engine knows what the runtime's stubs save for a hook. */
#define ARCH_HAS_HOOKS 1

/* The processor's counter, and the kernel's name for it as a clock. */
#define ARCH_TICKS_CLOCK_SOURCE "tsc"

static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* The address that a saved return address stands for. */
static inline uintptr_t arch_plain_return_address(uintptr_t saved)
{
    return saved;
}

/* The address of the thread's control block, which no other live thread has. */
static inline uintptr_t arch_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* Where the runtime's CONTEXT has its integer registers, and which of them is the stack pointer. */
enum {
    ARCH_CONTEXT_REGISTERS_OFFSET = 0x78,
    ARCH_REGISTER_COUNT = 16,
    ARCH_STACK_REGISTER = 4,
};

/* How many integer arguments a call passes in registers (x86-64 psABI 3.2.3). */
enum {
    ARCH_REGISTER_ARGUMENTS = 6
};
