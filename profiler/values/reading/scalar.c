#include "profiler/values/reading/scalar.h"

#include "profiler/shared/base/date_time.h"
#include "profiler/shared/base/spell.h"
#include "profiler/shared/wire/values.h"

#include <stdint.h>
#include <time.h>

/* The app's time zone, for DateTime values of the local kind. */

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

/* Layout thread, before any DateTime is read. Only the first call does anything. */
static void local_time_load(void)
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

/* Given a DateTime's kind and ticks. SPELL_OFFSET_UNKNOWN if it is not local, or lies outside the
 * years 1970 to 2099 in a zone whose offset changes. In a probe. */
static int16_t local_time_offset_minutes(uint64_t kind_and_ticks)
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

/* IEEE 754 binary16. */
static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
    double magnitude;
    if (exponent == 0x1f)
        magnitude = fraction ? __builtin_nan("") : __builtin_inf();
    else if (exponent == 0)
        magnitude = fraction * 0x1p-24;
    else
        magnitude = (0x400 + fraction) * 0x1p-25 * (double)(UINT32_C(1) << exponent);
    return bits >> 15 ? -magnitude : magnitude;
}

static bool read_float(struct reading *reading, struct value value, struct scalar *out)
{
    uint16_t half = 0;
    float single = 0;
    if (value.layout->size == sizeof out->real)
        return value_read(reading, value, 0, &out->real, sizeof out->real);
    if (value.layout == &layout_float) {
        bool read = value_read(reading, value, 0, &single, sizeof single);
        out->real = single;
        return read;
    }
    bool read = value_read(reading, value, 0, &half, sizeof half);
    out->real = from_half(half);
    return read;
}

static inline bool read_part(struct reading *reading, struct value value, int part, void *out,
                             size_t size)
{
    return value_read(reading, view_stored(value, part), 0, out, size);
}

static bool read_date_time_offset(struct reading *reading, struct value value, struct scalar *out)
{
    int64_t minutes;
    if (view_stored(value, 0).layout->kind != LAYOUT_DATE_TIME)
        return reading_fail(reading, &layout_unfamiliar);
    if (!read_part(reading, value, 0, &out->bits, sizeof out->bits) ||
        !value_integer(reading, view_stored(value, 1), &minutes))
        return false;
    out->bits = date_time_ticks_of(out->bits);
    out->offset_minutes = (int16_t)minutes;
    return true;
}

bool value_scalar(struct reading *reading, struct value value, struct scalar *out)
{
    *out = (struct scalar){0};
    switch (value.layout->kind) {
    case LAYOUT_FLOAT:
        return read_float(reading, value, out);
    case LAYOUT_WIDE_INTEGER:
        return read_part(reading, value, 0, &out->wide[0], sizeof out->wide[0]) &&
               read_part(reading, value, 1, &out->wide[1], sizeof out->wide[1]);
    case LAYOUT_DECIMAL:
        return read_part(reading, value, 0, &out->decimal.flags, sizeof out->decimal.flags) &&
               read_part(reading, value, 1, &out->decimal.high, sizeof out->decimal.high) &&
               read_part(reading, value, 2, &out->decimal.low, sizeof out->decimal.low);
    case LAYOUT_GUID:
        return value.layout->size == sizeof out->guid
                   ? value_read(reading, value, 0, out->guid, sizeof out->guid)
                   : reading_fail(reading, &layout_unfamiliar);
    case LAYOUT_DATE_TIME:
        if (!value_bits(reading, view_stored(value, 0), &out->bits))
            return false;
        out->offset_minutes = local_time_offset_minutes(out->bits);
        return true;
    case LAYOUT_DATE_TIME_OFFSET:
        return read_date_time_offset(reading, value, out);
    case LAYOUT_DATE_ONLY:
    case LAYOUT_TIME_ONLY:
    case LAYOUT_TIME_SPAN:
        return value_bits(reading, view_stored(value, 0), &out->bits);
    default:
        return value_bits(reading, value, &out->bits);
    }
}

static void encode_bits(struct writer *out, enum value_tag tag, uint64_t bits)
{
    writer_u8(out, tag);
    writer_u64(out, bits);
}

static void encode_float(struct writer *out, const struct layout *layout, double real)
{
    float single = (float)real;
    bool is_double = layout->size == sizeof real;
    writer_u8(out, is_double ? VALUE_FLOAT64 : VALUE_FLOAT32);
    if (is_double)
        writer_bytes(out, &real, sizeof real);
    else
        writer_bytes(out, &single, sizeof single);
}

static void encode_wide(struct writer *out, const struct layout *layout, const uint64_t *halves)
{
    unsigned __int128 magnitude = (unsigned __int128)halves[1] << 64 | halves[0];
    bool negative = layout->is_signed && halves[1] >> 63;
    if (negative)
        magnitude = -magnitude;
    if (magnitude <= INT64_MAX) {
        encode_bits(out, VALUE_SIGNED, halves[0]);
        return;
    }
    char text[sizeof "-340282366920938463463374607431768211455"];
    char *first = text + sizeof text;
    *--first = '\0';
    for (; magnitude > 0; magnitude /= 10)
        *--first = (char)('0' + magnitude % 10);
    if (negative)
        *--first = '-';
    writer_u8(out, VALUE_TEXT);
    writer_string(out, first);
}

void scalar_encode(struct writer *out, const struct layout *layout, const struct scalar *scalar)
{
    switch (layout->kind) {
    case LAYOUT_BOOL:
        writer_u8(out, VALUE_BOOL);
        writer_u8(out, scalar->bits != 0);
        break;
    case LAYOUT_CHAR:
        writer_u8(out, VALUE_STRING);
        writer_u32(out, 1);
        writer_u32(out, 1);
        writer_u16(out, (uint16_t)scalar->bits);
        break;
    case LAYOUT_ENUM:
        writer_u8(out, VALUE_ENUM);
        writer_u32(out, layout->id);
        writer_u64(out, scalar->bits);
        break;
    case LAYOUT_POINTER:
        encode_bits(out, VALUE_POINTER, scalar->bits);
        break;
    case LAYOUT_FLOAT:
        encode_float(out, layout, scalar->real);
        break;
    case LAYOUT_WIDE_INTEGER:
        encode_wide(out, layout, scalar->wide);
        break;
    case LAYOUT_DECIMAL:
    case LAYOUT_GUID:
        writer_u8(out, layout->kind == LAYOUT_GUID ? VALUE_GUID : VALUE_DECIMAL);
        writer_bytes(out, scalar->guid, sizeof scalar->guid);
        break;
    case LAYOUT_DATE_TIME:
    case LAYOUT_DATE_TIME_OFFSET:
        encode_bits(out,
                    layout->kind == LAYOUT_DATE_TIME ? VALUE_DATE_TIME : VALUE_DATE_TIME_OFFSET,
                    scalar->bits);
        writer_u16(out, (uint16_t)scalar->offset_minutes);
        break;
    case LAYOUT_DATE_ONLY:
        writer_u8(out, VALUE_DATE_ONLY);
        writer_u32(out, (uint32_t)scalar->bits);
        break;
    case LAYOUT_TIME_ONLY:
        encode_bits(out, VALUE_TIME_ONLY, scalar->bits);
        break;
    case LAYOUT_TIME_SPAN:
        encode_bits(out, VALUE_TIME_SPAN, scalar->bits);
        break;
    default:
        encode_bits(out, layout->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED, scalar->bits);
    }
}

static struct value resolve_nullable(struct reading *reading, struct value nullable)
{
    int64_t has_value;
    if (!value_integer(reading, view_stored(nullable, 0), &has_value))
        return value_of(reading->failure);
    return has_value ? view_stored(nullable, 1) : value_of(&layout_null);
}

/* It is seen through, so a path has no use for its members. */
static void finish_nullable(const struct view_draft *draft)
{
    draft->layout->name_count = 0;
}

static void finish_signed(const struct view_draft *draft)
{
    draft->layout->is_signed = true;
}

static void finish_date_time(const struct view_draft *draft)
{
    (void)draft;
    local_time_load();
}

const struct view scalar_views[] = {
    {"System", "Half", LAYOUT_FLOAT, .parts = {{"_value", FIELD_INTEGER}}},
    {"System", "Int128", LAYOUT_WIDE_INTEGER,
     .parts = {{"_lower", FIELD_INT64}, {"_upper", FIELD_INT64}}, .finish = finish_signed},
    {"System", "UInt128", LAYOUT_WIDE_INTEGER,
     .parts = {{"_lower", FIELD_INT64}, {"_upper", FIELD_INT64}}},
    {"System", "Decimal", LAYOUT_DECIMAL,
     .parts = {{"_flags", FIELD_INT32}, {"_hi32", FIELD_INT32}, {"_lo64", FIELD_INT64}}},
    {"System", "Guid", LAYOUT_GUID, .parts = {{"_a", FIELD_INT32}, {"_k", FIELD_INTEGER}}},
    {"System", "DateTime", LAYOUT_DATE_TIME, .parts = {{"_dateData", FIELD_INT64}},
     .finish = finish_date_time},
    {"System", "DateTimeOffset", LAYOUT_DATE_TIME_OFFSET,
     .parts = {{"_dateTime", FIELD_ANY}, {"_offsetMinutes", FIELD_INTEGER}}},
    {"System", "DateOnly", LAYOUT_DATE_ONLY, .parts = {{"_dayNumber", FIELD_INT32}}},
    {"System", "TimeOnly", LAYOUT_TIME_ONLY, .parts = {{"_ticks", FIELD_INT64}}},
    {"System", "TimeSpan", LAYOUT_TIME_SPAN, .parts = {{"_ticks", FIELD_INT64}}},
    {"System", "Nullable`1", LAYOUT_WRAPPER,
     .parts = {{"hasValue", FIELD_INTEGER}, {"value", FIELD_ANY}}, .resolve = resolve_nullable,
     .finish = finish_nullable},
    {"Microsoft.FSharp.Core", "FSharpValueOption`1", LAYOUT_WRAPPER,
     .parts = {{"_tag", FIELD_INT32}, {"item", FIELD_ANY}}, .resolve = resolve_nullable,
     .finish = finish_nullable},
    {"Microsoft.FSharp.Core", "FSharpOption`1", LAYOUT_WRAPPER, .parts = {{"value", FIELD_ANY}},
     .resolve = view_first_part},
    {0},
};
