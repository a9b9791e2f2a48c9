/* Where a hooked call lies on its thread's stack, on x86-64. The profiling interface does not say,
 * so this reads the start of what the runtime's own stub saves for a hook, on .NET 8 to 11.
 * See ProfileEnterNaked in the runtime's vm/amd64/asmhelpers.S. */
#pragma once

#include "profiler/stacks/addresses.h"

struct saved_registers {
    uintptr_t function, rbp, hook_rsp, rip, caller_rsp;
};

/* What a hook's COR_PRF_ELT_INFO points at. */
struct hook_info {
    const struct saved_registers *registers;
};

/* The same in all the hooks of one call, also across on-stack replacement. A callee's is lower. */
static inline uintptr_t frames_place_of_call(const struct hook_info *info)
{
    return info->registers->caller_rsp;
}

/* In an Enter hook: the callers, by their frame pointers, since .NET 10 walks no stack for a hook.
 * The caller of a method that keeps no frame pointer is missed. `room` is at least 2. */
struct addresses frames_find_callers(const struct hook_info *info, uint64_t *storage, size_t room);
