#include "profiler/shared/base/spell.h"

enum {
    FRACTION_DIGITS = 7
};

void spell_unsigned(struct writer *out, uint64_t number, int least_digits)
{
    char digits[20];
    int count = 0;
    do {
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0 || count < least_digits);
    writer_bytes(out, digits + sizeof digits - count, (size_t)count);
}

static uint64_t spell_sign(struct writer *out, int64_t number)
{
    if (number >= 0)
        return (uint64_t)number;
    writer_u8(out, '-');
    return -(uint64_t)number;
}

void spell_signed(struct writer *out, int64_t number)
{
    spell_unsigned(out, spell_sign(out, number), 1);
}

void spell_hex(struct writer *out, uint64_t number, int digits)
{
    while (digits-- > 0)
        writer_u8(out, (uint8_t) "0123456789abcdef"[number >> 4 * digits & 0xf]);
}

/* The first three groups are little-endian integers. */
static const uint8_t guid_order[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};

static bool starts_guid_group(size_t i)
{
    return i == 4 || i == 6 || i == 8 || i == 10;
}

void spell_guid(struct writer *out, const uint8_t *bytes)
{
    for (size_t i = 0; i < sizeof guid_order; i++) {
        if (starts_guid_group(i))
            writer_u8(out, '-');
        spell_hex(out, bytes[guid_order[i]], 2);
    }
}

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 'a' - 'A';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

bool spell_read_guid(const char *text, uint8_t *bytes)
{
    for (size_t i = 0; i < sizeof guid_order; i++, text += 2) {
        if ((starts_guid_group(i) && *text++ != '-') || hex_value(text[0]) < 0 ||
            hex_value(text[1]) < 0)
            return false;
        bytes[guid_order[i]] = (uint8_t)(hex_value(text[0]) * 16 + hex_value(text[1]));
    }
    return *text == '\0';
}

static void spell_field(struct writer *out, char separator, uint64_t number)
{
    writer_u8(out, (uint8_t)separator);
    spell_unsigned(out, number, 2);
}

/* Years are counted from 1 March, which puts each leap day last, in eras of 400 years. */
void spell_date(struct writer *out, uint64_t days)
{
    enum {
        DAYS_PER_ERA = 146097,
        MARCH_TO_JANUARY_DAYS = 306,
    };
    days += MARCH_TO_JANUARY_DAYS;
    uint64_t of_era = days % DAYS_PER_ERA;
    uint64_t year = (of_era - of_era / 1460 + of_era / 36524 - of_era / (DAYS_PER_ERA - 1)) / 365;
    uint64_t of_year = of_era - (365 * year + year / 4 - year / 100);
    uint64_t month = (5 * of_year + 2) / 153;

    spell_unsigned(out, days / DAYS_PER_ERA * 400 + year + (month >= 10), 4);
    spell_field(out, '-', (month + 2) % 12 + 1);
    spell_field(out, '-', of_year - (153 * month + 2) / 5 + 1);
}

void spell_clock(struct writer *out, uint64_t ticks)
{
    uint64_t seconds = ticks % TICKS_PER_DAY / TICKS_PER_SECOND;
    spell_unsigned(out, seconds / 3600, 2);
    spell_field(out, ':', seconds / 60 % 60);
    spell_field(out, ':', seconds % 60);
}

static void spell_moment(struct writer *out, uint64_t ticks)
{
    spell_date(out, ticks / TICKS_PER_DAY);
    writer_u8(out, 'T');
    spell_clock(out, ticks);

    uint64_t fraction = ticks % TICKS_PER_SECOND;
    if (fraction == 0)
        return;
    int digits = FRACTION_DIGITS;
    for (; fraction % 10 == 0; fraction /= 10)
        digits--;
    writer_u8(out, '.');
    spell_unsigned(out, fraction, digits);
}

static void spell_offset(struct writer *out, int minutes)
{
    uint64_t magnitude = (uint64_t)(minutes < 0 ? -minutes : minutes);
    spell_field(out, minutes < 0 ? '-' : '+', magnitude / 60);
    spell_field(out, ':', magnitude % 60);
}

void spell_date_time(struct writer *out, uint64_t kind_and_ticks, int16_t offset_minutes)
{
    enum date_time_kind kind = date_time_kind_of(kind_and_ticks);
    spell_moment(out, date_time_ticks_of(kind_and_ticks));
    if (kind == DATE_TIME_UTC)
        writer_u8(out, 'Z');
    else if (kind != DATE_TIME_UNSPECIFIED && offset_minutes != SPELL_OFFSET_UNKNOWN)
        spell_offset(out, offset_minutes);
}

void spell_date_time_offset(struct writer *out, uint64_t utc_ticks, int16_t offset_minutes)
{
    spell_moment(out, utc_ticks + (uint64_t)(offset_minutes * 60 * TICKS_PER_SECOND));
    spell_offset(out, offset_minutes);
}

void spell_time_span(struct writer *out, int64_t ticks)
{
    uint64_t magnitude = spell_sign(out, ticks);
    if (magnitude >= TICKS_PER_DAY) {
        spell_unsigned(out, magnitude / TICKS_PER_DAY, 1);
        writer_u8(out, '.');
    }
    spell_clock(out, magnitude);
    if (magnitude % TICKS_PER_SECOND != 0) {
        writer_u8(out, '.');
        spell_unsigned(out, magnitude % TICKS_PER_SECOND, FRACTION_DIGITS);
    }
}

void spell_decimal(struct writer *out, struct reader bytes)
{
    uint32_t flags = reader_u32(&bytes);
    unsigned __int128 magnitude = (unsigned __int128)reader_u32(&bytes) << 64;
    magnitude |= reader_u64(&bytes);
    if (flags >> 31 && magnitude != 0)
        writer_u8(out, '-');

    int scale = (int)(flags >> 16 & UINT8_MAX), count = 0;
    uint8_t digits[UINT8_MAX + 1];
    for (; magnitude > 0 || count <= scale; magnitude /= 10)
        digits[count++] = (uint8_t)('0' + magnitude % 10);
    while (count > 0) {
        if (count == scale)
            writer_u8(out, '.');
        writer_u8(out, digits[--count]);
    }
}
