/* What the events of several kinds begin with. */
#pragma once

#include "profiler/shared/base/writer.h"

/* Opens the object, with `seq` and `time`. */
void event_head_write_json(struct writer *out, uint64_t seq, int64_t wall_ns);

/* `name` is UTF-8, and empty for none. The first appends the member `thread`, after a comma. The
 * second ends the event's first line: "  thread 41 (Worker)  #7". */
void event_head_write_thread_json(struct writer *out, uint32_t id, struct reader name);
void event_head_write_thread_text(struct writer *out, uint32_t id, struct reader name,
                                  uint64_t seq);
