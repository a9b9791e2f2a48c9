/* How to get from the registers at one instruction to those of its caller: a row of the table in
 * DWARF 5, section 6.4.1. The CFA is the stack pointer as it was before the call. */
#pragma once

#include "profiler/kinds/cpu/registers.h"

#include <stdbool.h>

enum location_kind {
    LOCATION_UNCHANGED,
    LOCATION_NONE,      /* for the return address, this marks a thread's first frame */
    LOCATION_VALUE,     /* base + offset */
    LOCATION_IN_MEMORY, /* at base + offset */
};

enum {
    BASE_CFA = REGISTER_COUNT
};

struct location {
    uint8_t kind; /* enum location_kind */
    uint8_t base; /* a register, or BASE_CFA */
    int32_t offset;
};

struct frame_rule {
    struct location cfa, registers[REGISTER_COUNT];
    bool caller_was_interrupted; /* this is a signal's frame */
};
