#include "profiler/os/jumps.h"

#include "profiler/os/instructions_arm64.h"
#include "profiler/os/safe_memory.h"

/* The 64-bit forms, which put 16 bits anywhere in a register. */
#define MOVE_WIDE_BITS 0xff800000
#define MOVN 0x92800000
#define MOVZ 0xd2800000
#define MOVK 0xf2800000

static bool is_direct_jump(uint32_t instruction)
{
    return instruction_is_direct_branch(instruction) && !instruction_is_call(instruction);
}

/* `ldr xN, label; br xN`. Returns the label's address, or 0. */
static uintptr_t word_jumped_through(const uint32_t code[2], uintptr_t address)
{
    return instruction_loads_literal(code[0]) &&
                   instruction_jumps_to_register(code[1], instruction_register(code[0]))
               ? instruction_literal_address(code[0], address)
               : 0;
}

uintptr_t jump_target(uintptr_t address)
{
    uint32_t code[2];
    uintptr_t target;
    if (!peek(address, code, sizeof code))
        return 0;
    if (is_direct_jump(code[0]))
        return instruction_branch_target(code[0], address);
    return peek(word_jumped_through(code, address), &target, sizeof target) ? target : 0;
}

bool jump_may_start_with(uintptr_t word)
{
    return is_direct_jump((uint32_t)word) || instruction_loads_literal((uint32_t)word);
}

/* An address or a small number would have `udf` as its second instruction. */
bool code_may_start_with(uintptr_t word)
{
    return word >> 48 != 0;
}

/* A branch reaches 128 MB. For a place beyond that, the runtime has it lead to a jump stub, whose
 * word lies just after its two instructions. */
static uintptr_t beyond_jump_stub(uintptr_t address)
{
    struct {
        uint32_t code[2];
        uintptr_t target;
    } stub;
    return peek(address, &stub, sizeof stub) &&
                   word_jumped_through(stub.code, address) == address + sizeof stub.code
               ? stub.target
               : address;
}

/* The JIT builds a constant with a `movz` or `movn`, and then a `movk` for each further part. */
static uintptr_t built_constant(const uint8_t *bytes, size_t size)
{
    const uint32_t first = instruction_from(bytes);
    const bool is_inverted = (first & MOVE_WIDE_BITS) == MOVN;
    uintptr_t value = 0;
    for (size_t at = 0; at < size; at += INSTRUCTION_BYTES) {
        uint32_t instruction = instruction_from(bytes + at);
        if (at > 0 && ((instruction & MOVE_WIDE_BITS) != MOVK ||
                       instruction_register(instruction) != instruction_register(first)))
            break;
        unsigned shift = (instruction >> 21 & 3) * 16;
        value &= ~((uintptr_t)UINT16_MAX << shift);
        value |= (uintptr_t)(uint16_t)(instruction >> 5) << shift;
        if (at == 0 && is_inverted)
            value = ~value;
    }
    return value;
}

uintptr_t jump_or_constant_at(const uint8_t *bytes, size_t size, uintptr_t address)
{
    if (address % INSTRUCTION_BYTES != 0)
        return 0;
    uint32_t instruction = instruction_from(bytes);
    if (instruction_is_direct_branch(instruction))
        return beyond_jump_stub(instruction_branch_target(instruction, address));
    if (instruction_loads_literal(instruction))
        return peek_word(instruction_literal_address(instruction, address));
    return (instruction & MOVE_WIDE_BITS) == MOVZ || (instruction & MOVE_WIDE_BITS) == MOVN
               ? built_constant(bytes, size)
               : 0;
}
