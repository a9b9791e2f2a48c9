/* The runtime's stack walk leaves out dynamic methods. This looks for them in the stack's memory,
 * between the frames that it does report. On the search thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct frame_registers {
    uintptr_t instruction, stack, frame;
};

/* From the CONTEXT that DoStackSnapshot gives. */
bool hidden_frames_registers(const void *context, uint32_t size, struct frame_registers *out);

/* Is given a word that may be the place at which a hidden frame stands. If `found_in` is not 0, the
 * word may instead be a leftover in the frame that stands there. */
typedef void hidden_frame_taker(void *context, uintptr_t address, uintptr_t found_in);

/* In a pause. Looks under `caller`. `callee` is the reported frame before it, or NULL. */
void hidden_frames_find(const struct frame_registers *callee, const struct frame_registers *caller,
                        hidden_frame_taker *take, void *context);

/* After the pause. Whether a word with this `found_in` was such a leftover. */
bool hidden_frames_was_leftover(uintptr_t found_in);
