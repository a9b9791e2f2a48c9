/* How many exceptions of each type were thrown while they were watched, for /metrics. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/writer.h"

/* Control thread, without modules_lock. */
void type_totals_open(void);
void type_totals_close(void);
/* Appends them as MESSAGE_READ_TOTALS has them. */
void type_totals_write(struct writer *out);

/* The throwing thread. */
void type_totals_count(class_id type);

/* Names the classes that were counted since the last time. It must run before any is unloaded.
 * With modules_lock held. */
void type_totals_settle(void);
