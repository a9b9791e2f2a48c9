/* An event of `objects` or `statics`: one value, or its selected paths, and where it is. */
#pragma once

#include "agent/recording/kind.h"

extern const struct field value_event_fields[];

/* `place` is a JSON object: the members that say where it is. It is taken. `parts` are the
 * profiler's. False if those are malformed. */
bool value_event_add(struct recording *recording, int64_t time_ns, json_t *place,
                     struct reader parts);

event_writer value_event_write;
