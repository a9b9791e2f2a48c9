/* The registers that unwinding needs, numbered as in "DWARF for the Arm 64-bit Architecture". */
#pragma once

#include <stdint.h>
#include <ucontext.h>

enum {
    REGISTER_FP = 29,
    REGISTER_LR,
    REGISTER_SP,
    REGISTER_PC,
    REGISTER_COUNT,
    RETURN_ADDRESS_COLUMN = REGISTER_LR,
    RED_ZONE_BYTES = 0,
};

struct registers {
    uint64_t at[REGISTER_COUNT];
};

static inline void registers_from_context(struct registers *out, const ucontext_t *context)
{
    for (unsigned i = 0; i <= REGISTER_LR; i++)
        out->at[i] = context->uc_mcontext.regs[i];
    out->at[REGISTER_SP] = context->uc_mcontext.sp;
    out->at[REGISTER_PC] = context->uc_mcontext.pc;
}
