/* An event of the kind `counters`. It is stored as its time and its length, each an i64, and then a
 * u32 id and a double for each counter. The id is that of a DEFINITION_COUNTER. */
#pragma once

#include "agent/recording/kind.h"

#define COUNTER_LIMIT 1e300 /* so that no rounding makes a value infinite */
#define UNIT_SHARE "share"
#define UNIT_SIZE "bytes"
#define UNIT_PER_SECOND "/s" /* ends the unit of a rate */

struct counter_value {
    const char *name, *unit; /* UTF-8; they live as long as the definitions */
    double value;            /* within COUNTER_LIMIT */
};

struct counter_event {
    int64_t wall_ns, length_ns; /* the end of the time that it covers, and how long that is */
    struct reader values;       /* has failed if the event is damaged */
    const struct definitions *definitions;
};

struct counter_event counter_event_open(struct reader body, const struct definitions *definitions);
/* False at the end, and if the event is damaged. */
bool counter_event_next(struct counter_event *event, struct counter_value *counter);

bool counter_event_write(struct writer *out, const struct stored_event *stored,
                         enum output_format format);
/* What heads a standard counter in text, or NULL for any other. */
const char *counter_label(const char *name);
/* For people: "45.1%", "85.0 MB", "12/s". */
void counter_write_value(struct writer *out, double value, const char *unit);
