#include "profiler/os/jumps.h"

#include "profiler/os/safe_memory.h"

#include <string.h>

enum {
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_INDIRECT_JUMP = 0x25ff,
    RELATIVE_BYTES = 5,
};

/* `jmp rel32` or `jmp [rip + rel32]`. */
uintptr_t jump_target(uintptr_t address)
{
    uint8_t code[6];
    int32_t distance;
    uintptr_t target = 0;
    if (!peek(address, code, sizeof code))
        return 0;
    if (code[0] == OPCODE_JUMP) {
        memcpy(&distance, code + 1, sizeof distance);
        return address + RELATIVE_BYTES + (uintptr_t)(intptr_t)distance;
    }
    memcpy(&distance, code + 2, sizeof distance);
    return (code[0] | code[1] << 8) == OPCODE_INDIRECT_JUMP &&
                   peek(address + 6 + (uintptr_t)(intptr_t)distance, &target, sizeof target)
               ? target
               : 0;
}

bool jump_may_start_with(uintptr_t word)
{
    return (uint8_t)word == OPCODE_JUMP || (uint16_t)word == OPCODE_INDIRECT_JUMP;
}

bool code_may_start_with(uintptr_t word)
{
    (void)word;
    return true;
}

/* The address is either relative to a call or a jump, or is there in full. */
uintptr_t jump_or_constant_at(const uint8_t *bytes, size_t size, uintptr_t address)
{
    (void)size;
    uintptr_t whole;
    int32_t distance;
    memcpy(&whole, bytes + 1, sizeof whole);
    memcpy(&distance, bytes + 1, sizeof distance);
    return bytes[0] == OPCODE_CALL || bytes[0] == OPCODE_JUMP
               ? address + RELATIVE_BYTES + (uintptr_t)(intptr_t)distance
               : whole;
}
