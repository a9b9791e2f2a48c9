/* Recognises arm64 call instructions from their end. */
#pragma once

#include "profiler/os/instructions_arm64.h"

#include <stdbool.h>
#include <stddef.h>

/* Whether the bytes before `address`, of which `readable` may be read, are a call. */
static inline bool follows_call(const uint8_t *address, size_t readable)
{
    return readable >= INSTRUCTION_BYTES &&
           instruction_is_call(instruction_from(address - INSTRUCTION_BYTES));
}
