#include "profiler/shared/secrets/text_names.h"

enum {
    MAX_INDENT_UNITS = 32,
    DELIMITER_UNITS = 8, /* the longest escape, and some */
    DECODED_UNITS = TEXT_NAME_MAX_UNITS + MAX_INDENT_UNITS + DELIMITER_UNITS,
};

/* Returns where the name and the word before it start, with their escapes as they are. */
static inline uint32_t walk_back(const struct secret_scan *scan, uint32_t end, enum name_form form,
                                 bool *may_be_secret)
{
    const struct secret_names *rules = scan->rules;
    uint32_t least = MAX_OF(end - MIN_OF(end, TEXT_NAME_MAX_UNITS), scan->floor);
    uint32_t place = end <= scan->length ? end : least; /* a look before the start wraps around */
    uint32_t gram = 0, blanks_left = form == NAME_QUOTED ? TEXT_NAME_MAX_UNITS : 1;
    bool passes = rules->has_non_ascii;
    for (; place > least; place--) {
        uint16_t unit = unit_within(scan, place - 1);
        if (ascii_is_alphanumeric(unit)) {
            gram = secret_names_gram(gram, unit);
            passes |= secret_names_may_start(rules, gram);
        } else if (unit == '%') {
            passes = true;
        } else if (unit == ' ' || unit == '+' ? blanks_left-- == 0
                   : unit == ':'              ? form == NAME_BARE
                                              : !is_in_name(unit)) {
            break;
        }
    }
    *may_be_secret = passes;
    return place;
}

static int hex_at(const struct secret_scan *scan, uint32_t place, uint32_t digit_count)
{
    int number = 0;
    for (uint32_t i = 0; i < digit_count; i++) {
        uint16_t digit = ascii_folded(unit_at(scan, place + i), true);
        if (!ascii_is_digit(digit) && (digit < 'a' || digit > 'f'))
            return -1;
        number = number * 16 + (ascii_is_digit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return number;
}

/* Consumes one character, which may be an escape of a URL, of JSON or of XML. */
static uint16_t decode(const struct secret_scan *scan, uint32_t *place, uint32_t end)
{
    uint16_t unit = unit_at(scan, (*place)++);
    int coded;
    if (unit == '%' && (coded = hex_at(scan, *place, 2)) >= 0) {
        *place += 2;
        return (uint16_t)coded;
    }
    if (unit == '\\' && unit_at(scan, *place) == 'u' &&
        (coded = hex_at(scan, *place + 1, 4)) >= 0) {
        *place += 5;
        return (uint16_t)coded;
    }
    if (unit == '\\' && is_one_of(unit_at(scan, *place), "nrt"))
        return unit_at(scan, (*place)++) == 't' ? ' ' : '"';
    if (unit == '&' && has_at(scan, *place, "amp;")) {
        *place += 4;
    } else if (unit >= 0x80 && !scan->is_utf16) {
        struct reader bytes = reader_of(scan->units + *place - 1, end - *place + 1);
        unit = (uint16_t)utf8_next(&bytes);
        *place = end - (uint32_t)bytes.left;
    }
    return unit == '+' ? ' ' : unit;
}

static uint32_t word_start(const uint16_t *units, uint32_t end, enum name_form form)
{
    while (end > 0 && (is_in_name(units[end - 1]) || (units[end - 1] == ':' && form != NAME_BARE) ||
                       (units[end - 1] == ' ' && form == NAME_QUOTED)))
        end--;
    return end;
}

static void judge_decoded(const struct secret_names *rules, const uint16_t *units, uint32_t count,
                          enum name_form form, struct text_name *out)
{
    uint32_t start = word_start(units, count, form), first = start;
    if (start > 0 && units[start - 1] == ' ')
        first = word_start(units, start - 1, NAME_BARE);
    /* A dash alone starts an item of a list. */
    out->follows_word = first + 1 < start && (first + 2 < start || units[first] != '-');

    uint32_t secret_end = start + secret_names_find(rules, units + start, count - start);
    if (secret_end == start && out->follows_word) {
        secret_end = first + secret_names_find(rules, units + first, count - first);
        out->follows_word = secret_end <= start;
    }
    out->is_secret = secret_end > start;
    while (secret_end < count && !ascii_is_letter(units[secret_end]))
        secret_end++;
    bool key_follows = secret_end < count && count - secret_end == 3 &&
                       (units[secret_end] | 0x20) == 'k' && (units[count - 2] | 0x20) == 'e' &&
                       (units[count - 1] | 0x20) == 'y';
    out->ends_in_secret = out->is_secret && (secret_end == count || key_follows);

    while (first > 0 && is_blank(units[first - 1]))
        first--;
    out->delimiter = first > 0 && units[first - 1] != '\r' ? units[first - 1] : '\n';
}

NEVER_INLINE static void read_from(const struct secret_scan *scan, uint32_t start, uint32_t end,
                                   enum name_form form, struct text_name *out)
{
    uint16_t units[DECODED_UNITS] = {0};
    uint32_t count = 0;
    for (int i = 0; i < MAX_INDENT_UNITS && is_blank(unit_at(scan, start - 1)); i++)
        start--;
    start = MAX_OF(start - MIN_OF(start, DELIMITER_UNITS), scan->floor);
    while (start < end)
        units[count++] = decode(scan, &start, end);
    judge_decoded(scan->rules, units, count, form, out);
}

bool text_names_judge(const struct secret_scan *scan, uint32_t end, enum name_form form,
                      struct text_name *out)
{
    bool may_be_secret;
    uint32_t start = walk_back(scan, end, form, &may_be_secret);
    if (may_be_secret)
        read_from(scan, start, end, form, out);
    return may_be_secret && out->is_secret;
}

void text_names_read(const struct secret_scan *scan, uint32_t end, enum name_form form,
                     struct text_name *out)
{
    bool ignored;
    read_from(scan, walk_back(scan, end, form, &ignored), end, form, out);
}
