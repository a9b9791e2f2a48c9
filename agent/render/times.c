#include "agent/render/times.h"

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/spell.h"

#include <stdlib.h>

static uint64_t ticks_of(int64_t wall_ns)
{
    return (uint64_t)(DAYS_BEFORE_1970 * TICKS_PER_DAY + wall_ns / NS_PER_TICK);
}

void times_write_time_of_day(struct writer *out, int64_t wall_ns)
{
    uint64_t ticks = ticks_of(wall_ns);
    spell_clock(out, ticks);
    writer_u8(out, '.');
    spell_unsigned(out, ticks % TICKS_PER_SECOND / 10, 6);
    writer_u8(out, 'Z');
}

void times_write_rfc3339(struct writer *out, int64_t wall_ns)
{
    spell_date(out, ticks_of(wall_ns) / TICKS_PER_DAY);
    writer_u8(out, 'T');
    times_write_time_of_day(out, wall_ns);
}

json_t *times_to_json(int64_t wall_ns)
{
    char storage[64];
    struct writer text = writer_fixed(storage, sizeof storage);
    times_write_rfc3339(&text, wall_ns);
    return json_string(writer_as_text(&text));
}

int64_t times_read_rfc3339(const char *text)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S.", &parts);
    int64_t seconds = rest ? timegm(&parts) : -1;
    if (seconds < 0 || seconds >= INT64_MAX / NS_PER_S || strspn(rest, "0123456789") != 6)
        return -1;
    return seconds * NS_PER_S + strtol(rest, NULL, 10) * NS_PER_US;
}
