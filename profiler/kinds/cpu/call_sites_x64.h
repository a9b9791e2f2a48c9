/* Judges words on a stack that may be return addresses. Any address is safe to pass. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool call_site_ends_at(uint64_t address);

/* Where the call that ends there leads, past the PLT. 0 if there is none, or a register says. */
uint64_t call_site_target(uint64_t address);
