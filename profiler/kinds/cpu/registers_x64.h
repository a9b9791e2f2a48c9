/* The registers that unwinding needs, numbered as in the x86-64 psABI, "DWARF Register Number
 * Mapping". */
#pragma once

#include <stdint.h>
#include <ucontext.h>

enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT,
    RETURN_ADDRESS_COLUMN = REGISTER_PC,
    /* Code may keep data this far below the stack pointer. */
    RED_ZONE_BYTES = 128,
};

struct registers {
    uint64_t at[REGISTER_COUNT];
};

static inline void registers_from_context(struct registers *out, const ucontext_t *context)
{
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        out->at[i] = (uint64_t)context->uc_mcontext.gregs[places[i]];
}
