/* The runtime's stack walk leaves out dynamic methods. This looks for them in the stack's memory,
 * between the frames that it does report. For x86-64, on the search thread, in a pause. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct frame_registers {
    uintptr_t instruction, stack, frame;
};

/* From the CONTEXT that DoStackSnapshot gives. */
bool hidden_frames_registers(const void *context, uint32_t size, struct frame_registers *out);

/* Gives each word that may be the place at which a hidden frame under `caller` stands. `callee` is
 * the reported frame before it, or NULL. */
void hidden_frames_find(const struct frame_registers *callee, const struct frame_registers *caller,
                        void (*take)(void *context, uintptr_t address), void *context);
