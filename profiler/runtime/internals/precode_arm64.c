#include "profiler/runtime/internals/precode.h"

#include "profiler/os/instructions_arm64.h"
#include "profiler/os/jumps.h"
#include "profiler/os/safe_memory.h"

#define DMB_ISHLD 0xd50339bf
#define B_EQ_OVER_JUMP 0x54000060

enum {
    JUMP_BYTES = 2 * INSTRUCTION_BYTES,
    SCRATCH_REGISTER = 11,
    FUNCTION_REGISTER = 12,
};

static bool loads(uint32_t instruction, unsigned number)
{
    return instruction_loads_literal(instruction) && instruction_register(instruction) == number;
}

/* ldr x11, target; br x11; ldr x12, function; ldr x11, compiler; br x11
 * Some versions begin the second half with a barrier. How far off the data is depends on the size
 * of a page, so that is taken from the instructions. */
uintptr_t precode_data_of(uintptr_t precode)
{
    uint32_t code[6];
    if (!peek(precode, code, sizeof code))
        return 0;
    size_t half = code[2] == DMB_ISHLD ? 3 : 2;
    if (!loads(code[0], SCRATCH_REGISTER) ||
        !instruction_jumps_to_register(code[1], SCRATCH_REGISTER) ||
        !loads(code[half], FUNCTION_REGISTER) || !loads(code[half + 1], SCRATCH_REGISTER) ||
        !instruction_jumps_to_register(code[half + 2], SCRATCH_REGISTER))
        return 0;
    uintptr_t data = instruction_literal_address(code[0], precode);
    uintptr_t function_place =
        instruction_literal_address(code[half], precode + half * INSTRUCTION_BYTES);
    return function_place == data + offsetof(struct precode_data, function) ? data : 0;
}

uintptr_t precode_compile_entry(uintptr_t precode)
{
    return precode + JUMP_BYTES;
}

/* ldr x9, . + 8; br x9 */
const uintptr_t patched_stub_start = 0xd61f012058000049;

/* The patch has replaced four instructions. They, and in some versions one more, do the counting.
 * The rest is: b.eq done; ldr x9, code; br x9; done: ... */
uintptr_t counting_stub_code(uintptr_t stub)
{
    uint32_t code[6];
    if (!peek(stub, code, sizeof code))
        return 0;
    size_t branch = code[4] == B_EQ_OVER_JUMP ? 4 : 5;
    return code[branch] == B_EQ_OVER_JUMP ? jump_target(stub + (branch + 1) * INSTRUCTION_BYTES)
                                          : 0;
}
