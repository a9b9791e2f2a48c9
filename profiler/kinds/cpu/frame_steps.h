/* How a frame is left for its caller's, which differs by processor. */
#pragma once

#include "profiler/kinds/cpu/cursor.h"
#include "profiler/stacks/places.h"

enum outcome leave_managed(struct cursor *cursor, const struct place *place);
/* Native code that has a rule in .eh_frame. */
enum outcome leave_described(struct cursor *cursor, const struct frame_rule *described);
/* Other native code, and the runtime's stubs. */
enum outcome leave_undescribed(struct cursor *cursor, const struct place *place);
