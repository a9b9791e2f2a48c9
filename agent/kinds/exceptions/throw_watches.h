/* `values` in an `exceptions` capture: keeps a watch of throws in each of the app's own methods
 * that a group's exceptions pass, for as long as that group lacks its events. A running capture
 * cannot change its methods, so each new set of them gets a side capture, which takes over from the
 * last. */
#pragma once

#include "agent/locals/watches.h"
#include "agent/recording/recording.h"
#include "agent/stacks/frame_table.h"
#include "profiler/shared/wire/events.h"
#include "profiler/shared/wire/records.h"

/* The values of one frame, as the search for a handler passed it. */
struct passed_frame {
    const struct planned_watch *watch;
    struct throw_part throw;
    struct reader parts;
};

struct throw_watches;

/* Both arguments must outlive it. NULL sets `err`. */
MUST_USE struct throw_watches *throw_watches_create(struct recording *recording,
                                                    const json_t *values, struct error *err);
void throw_watches_destroy(struct throw_watches *self); /* accepts NULL */

/* For each event. `reach` leaves out the frames beyond its catch. */
void throw_watches_note_group(struct throw_watches *self, uint32_t number,
                              const struct frame_table *frames, struct stack reach);
void throw_watches_note_values(struct throw_watches *self, uint32_t number);

/* Called often. `is_over` says that the capture has its max_events. */
void throw_watches_tend(struct throw_watches *self, bool is_over);

/* Whether some group may yet get its first event with values. */
bool throw_watches_are_awaited(const struct throw_watches *self);

struct passed_frames VECTOR(struct passed_frame);

/* Lists those of one exception, innermost first. They last until the next call of any of these.
 * False if some frame's may have been lost. */
bool throw_watches_find(struct throw_watches *self, const struct exception_head *exception,
                        struct passed_frames *out);
