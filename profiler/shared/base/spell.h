/* Numbers, Guids, dates and times as System.Text.Json writes them, without quotes. Nothing here
 * calls libc, so a probe may spell into a fixed writer. */
#pragma once

#include "profiler/shared/base/date_time.h"
#include "profiler/shared/base/writer.h"

enum {
    SPELL_MAX_BYTES = 48, /* of any Guid, date or time */
    SPELL_OFFSET_UNKNOWN = INT16_MIN,
};

/* Zeros in front make up `least_digits`, which is at most 20. */
void spell_unsigned(struct writer *out, uint64_t number, int least_digits);
void spell_signed(struct writer *out, int64_t number);
/* The low `digits` hexadecimal digits, in lower case. */
void spell_hex(struct writer *out, uint64_t number, int digits);

/* From the 16 bytes of a System.Decimal, with its scale: "19.90". */
void spell_decimal(struct writer *out, struct reader bytes);

/* From 16 bytes as they lie in memory. */
void spell_guid(struct writer *out, const uint8_t *bytes);
/* The reverse, from either letter case. False if `text` is anything else. */
bool spell_read_guid(const char *text, uint8_t *bytes);

/* "2024-05-01" */
void spell_date(struct writer *out, uint64_t days);
/* "12:00:00", for the whole seconds of the day. */
void spell_clock(struct writer *out, uint64_t ticks);
/* The offset from UTC is used only for a local time. */
void spell_date_time(struct writer *out, uint64_t kind_and_ticks, int16_t offset_minutes);
void spell_date_time_offset(struct writer *out, uint64_t utc_ticks, int16_t offset_minutes);
/* "[-][d.]hh:mm:ss[.fffffff]", which serves TimeOnly too. */
void spell_time_span(struct writer *out, int64_t ticks);
