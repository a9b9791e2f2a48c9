#include "profiler/kinds/cpu/call_sites_x64.h"

#include "profiler/os/safe_memory.h"
#include "profiler/stacks/calls_x64.h"

#include <string.h>

enum {
    LONGEST_CALL_BYTES = 8,
    DISTANCE_BYTES = 4,
};

bool call_site_ends_at(uint64_t address)
{
    uint8_t before[LONGEST_CALL_BYTES];
    return peek(address - sizeof before, before, sizeof before) &&
           follows_call(before + sizeof before, sizeof before);
}

/* An instruction that ends with a distance counts it from its own end. */
static uint64_t distance_from(uint64_t end, const uint8_t *bytes)
{
    int32_t distance;
    memcpy(&distance, bytes, sizeof distance);
    return end + (uint64_t)distance;
}

static uint64_t pointer_at(uint64_t address)
{
    uint64_t pointer;
    return !peek(address, &pointer, sizeof pointer) ? 0 : pointer;
}

/* An entry of the PLT is jmp [rip+N], perhaps after endbr64 and a bnd prefix. */
static uint64_t past_plt(uint64_t target)
{
    uint8_t code[16];
    if (!peek(target, code, sizeof code))
        return 0;
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == 0xf2;
    if (code[at] != 0xff || code[at + 1] != 0x25)
        return target;
    return pointer_at(distance_from(target + at + 2 + DISTANCE_BYTES, code + at + 2));
}

uint64_t call_site_target(uint64_t address)
{
    uint8_t call[2 + DISTANCE_BYTES];
    if (!peek(address - sizeof call, call, sizeof call))
        return 0;
    uint64_t operand = distance_from(address, call + 2);
    if (call[1] == 0xe8)
        return past_plt(operand);
    return call[0] == 0xff && call[1] == 0x15 ? pointer_at(operand) : 0;
}
