#include "profiler/values/reading/local_time.h"

#include "profiler/shared/base/spell.h"

#include <time.h>

#define SECONDS_BEFORE_1970 (DAYS_BEFORE_1970 * 86400)
#define SECONDS_UNTIL_2100 INT64_C(4102444800)

enum {
    MAX_PERIODS = 512,
    STEP_SECONDS = 6 * 86400, /* no zone has kept an offset for less */
};

/* libc takes a lock to convert a time, so its answers are collected ahead of any probe. */
static struct period {
    int64_t start; /* in UTC seconds since 1970 */
    int32_t offset_seconds;
} periods[MAX_PERIODS];
static uint32_t period_count;

static int32_t offset_at(time_t seconds)
{
    struct tm parts;
    return localtime_r(&seconds, &parts) ? (int32_t)parts.tm_gmtoff : 0;
}

static int64_t first_with_other_offset(int64_t low, int64_t high, int32_t offset)
{
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (offset_at(middle) == offset)
            low = middle;
        else
            high = middle;
    }
    return high;
}

void local_time_load(void)
{
    if (period_count > 0)
        return;
    periods[period_count++] = (struct period){0, offset_at(0)};
    for (int64_t at = 0; at < SECONDS_UNTIL_2100 && period_count < MAX_PERIODS;
         at += STEP_SECONDS) {
        int32_t before = periods[period_count - 1].offset_seconds;
        int32_t after = offset_at(at + STEP_SECONDS);
        if (after != before)
            periods[period_count++] =
                (struct period){first_with_other_offset(at, at + STEP_SECONDS, before), after};
    }
}

/* As in .NET, an hour that is skipped or repeated counts as standard time, unless it is marked. */
static int64_t start_on_the_clock(uint32_t index, bool in_daylight)
{
    int32_t offset = periods[index].offset_seconds, before = periods[index - 1].offset_seconds;
    return periods[index].start + (in_daylight ? MAX_OF(offset, before) : offset);
}

int16_t local_time_offset_minutes(uint64_t kind_and_ticks)
{
    enum date_time_kind kind = date_time_kind_of(kind_and_ticks);
    if (kind < DATE_TIME_LOCAL)
        return SPELL_OFFSET_UNKNOWN;
    int64_t clock =
        (int64_t)date_time_ticks_of(kind_and_ticks) / TICKS_PER_SECOND - SECONDS_BEFORE_1970;
    if (period_count > 1 && (clock < 0 || clock >= SECONDS_UNTIL_2100))
        return SPELL_OFFSET_UNKNOWN;

    uint32_t low = 0, high = period_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (start_on_the_clock(middle, kind == DATE_TIME_LOCAL_IN_DAYLIGHT) <= clock)
            low = middle;
        else
            high = middle;
    }
    return (int16_t)(periods[low].offset_seconds / 60);
}
