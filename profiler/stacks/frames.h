/* Numbers the distinct frames, and tells each capture of those that it uses. Ids last until the
 * last resolver client has closed. Resolver's thread only. */
#pragma once

#include "profiler/shared/wire/stacks.h"

/* `frame->id` is ignored. FRAME_ID_UNKNOWN when the table is full. */
uint32_t frames_intern(const struct frame_definition *frame);

/* False for an id that has no definition. Its names last as long as the id. */
bool frames_describe(uint32_t id, struct frame_definition *frame);

/* Writes the frame's RECORD_FRAME, unless the slot has had it. False if the ring is full. */
MUST_USE bool frames_announce(uint8_t slot, uint32_t id);

/* The rest is the resolver's own. */
void frames_forget_slot(uint8_t slot);
void frames_stop(void);
