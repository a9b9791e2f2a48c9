/* .NET's units of time. A tick is 100 ns. A DateTime counts them from 0001-01-01, and keeps its
 * kind in the top two bits. */
#pragma once

#include <stdint.h>

#define NS_PER_TICK 100
#define TICKS_PER_SECOND INT64_C(10000000)
#define TICKS_PER_DAY (86400 * TICKS_PER_SECOND)
#define DAYS_BEFORE_1970 INT64_C(719162)

enum date_time_kind {
    DATE_TIME_UNSPECIFIED,
    DATE_TIME_UTC,
    DATE_TIME_LOCAL,
    DATE_TIME_LOCAL_IN_DAYLIGHT, /* the first of the two readings of a repeated hour */
};

static inline enum date_time_kind date_time_kind_of(uint64_t kind_and_ticks)
{
    return (enum date_time_kind)(kind_and_ticks >> 62);
}

static inline uint64_t date_time_ticks_of(uint64_t kind_and_ticks)
{
    return kind_and_ticks & UINT64_MAX >> 2;
}
