/* Where machine code leads. All reads of the app's memory are safe ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where the code at this address goes, if it starts with an unconditional jump to a fixed place or
 * through a word near it. 0 for other code. */
uintptr_t jump_target(uintptr_t address);

/* False if code that starts with this word is no such jump. */
bool jump_may_start_with(uintptr_t word);

/* False if no method starts with this word. */
bool code_may_start_with(uintptr_t word);

/* The address that the code at `address` may call, jump to or load as a constant. Any place in a
 * method may be tried, so most answers are no address at all. `bytes` is a copy of the code from
 * there on, `size` bytes and a word more. */
uintptr_t jump_or_constant_at(const uint8_t *bytes, size_t size, uintptr_t address);
