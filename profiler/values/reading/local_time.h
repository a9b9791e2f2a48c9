/* The app's time zone, for DateTime values of the local kind. */
#pragma once

#include <stdint.h>

/* Layout thread, before any DateTime is read. Only the first call does anything. */
void local_time_load(void);

/* Given a DateTime's kind and ticks. SPELL_OFFSET_UNKNOWN if it is not local, or lies outside the
 * years 1970 to 2099 in a zone whose offset changes. In a probe. */
int16_t local_time_offset_minutes(uint64_t kind_and_ticks);
