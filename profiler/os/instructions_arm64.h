/* The few A64 instructions that the profiler recognises. Their encodings are in the Arm
 * Architecture Reference Manual, chapter C4. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    INSTRUCTION_BYTES = 4
};

static inline uint32_t instruction_from(const uint8_t *bytes)
{
    uint32_t instruction;
    memcpy(&instruction, bytes, sizeof instruction);
    return instruction;
}

/* The register that it loads, sets or stores. */
static inline unsigned instruction_register(uint32_t instruction)
{
    return instruction & 31;
}

/* `b` or `bl`. */
static inline bool instruction_is_direct_branch(uint32_t instruction)
{
    return (instruction & 0x7c000000) == 0x14000000;
}

static inline uintptr_t instruction_branch_target(uint32_t instruction, uintptr_t address)
{
    return address + (uintptr_t)((intptr_t)((int32_t)(instruction << 6) >> 6) * INSTRUCTION_BYTES);
}

/* `bl`, `blr`, or a `blr` that authenticates. */
static inline bool instruction_is_call(uint32_t instruction)
{
    return (instruction & 0xfc000000) == 0x94000000 || (instruction & 0xfefff000) == 0xd63f0000;
}

/* `br xN`. */
static inline bool instruction_jumps_to_register(uint32_t instruction, unsigned number)
{
    return instruction == (0xd61f0000 | number << 5);
}

/* `ldr xN, label`. */
static inline bool instruction_loads_literal(uint32_t instruction)
{
    return (instruction & 0xff000000) == 0x58000000;
}

static inline uintptr_t instruction_literal_address(uint32_t instruction, uintptr_t address)
{
    return address + (uintptr_t)((intptr_t)((int32_t)(instruction << 8) >> 13) * INSTRUCTION_BYTES);
}
