#include "profiler/shared/secrets/card_numbers.h"

#include "profiler/shared/secrets/scan_units.h"

enum {
    PREFIX_DIGITS = 4,
    GROUP_DIGITS = 4,
    MAX_DIGITS = 19,
    HARMLESS_DIGITS = 6, /* they name only the issuer */
};

/* Each has 16 digits, or the other number given. The 18 of a DateTime's ticks and the 13 of a
 * barcode are left out. */
static const struct issuer {
    uint16_t first_prefix, last_prefix;
    uint8_t other_length;
} issuers[] = {
    {2200, 2204, 19}, /* Mir */
    {2221, 2720, 16}, /* Mastercard */
    {3000, 3059, 14}, /* Diners Club */
    {3400, 3499, 15}, /* American Express */
    {3528, 3589, 19}, /* JCB */
    {3600, 3699, 14}, /* Diners Club */
    {3700, 3799, 15}, /* American Express */
    {3800, 3999, 14}, /* Diners Club */
    {4000, 4999, 19}, /* Visa */
    {5000, 6999, 19}, /* Mastercard, Maestro, Discover, UnionPay, RuPay */
};

static const struct issuer *find_issuer(const struct secret_scan *scan, uint32_t start)
{
    uint32_t prefix = 0;
    for (uint32_t i = 0; i < PREFIX_DIGITS; i++)
        prefix = prefix * 10 + unit_at(scan, start + i) - '0';
    for (const struct issuer *issuer = issuers; issuer < issuers + COUNT_OF(issuers); issuer++)
        if (prefix >= issuer->first_prefix && prefix <= issuer->last_prefix)
            return issuer;
    return NULL;
}

/* ISO/IEC 7812-1, annex B. */
static bool passes_luhn_check(const uint8_t *digits, uint32_t count)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t digit = digits[count - 1 - i] * (1 + i % 2);
        sum += digit > 9 ? digit - 9 : digit;
    }
    return sum % 10 == 0;
}

/* Numbers of 14 and 15 digits are printed in groups of 4, 6 and the rest. */
static bool ends_group(uint32_t count, const struct issuer *issuer)
{
    return count % GROUP_DIGITS == 0 || (count == 10 && issuer->other_length < 16);
}

/* Whether this mark, between the number and `beyond`, makes it a piece of a fraction or a Guid. */
static bool joins(uint16_t mark, uint16_t beyond, uint16_t separator)
{
    return (mark == '.' && ascii_is_digit(beyond)) ||
           (mark == '-' && separator == '-' && ascii_is_alphanumeric(beyond));
}

static bool ends_number(const struct secret_scan *scan, uint32_t end, uint16_t separator)
{
    uint16_t next = unit_at(scan, end);
    return !ascii_is_alphanumeric(next) && !joins(next, unit_at(scan, end + 1), separator);
}

/* 0 if no card number starts here. */
static uint32_t find_end(const struct secret_scan *scan, uint32_t start, uint16_t separator,
                         const struct issuer *issuer)
{
    uint8_t digits[MAX_DIGITS];
    uint32_t count = 0, place = start, end = 0;
    while (count < MAX_DIGITS && ascii_is_digit(unit_at(scan, place))) {
        digits[count++] = (uint8_t)(unit_at(scan, place++) - '0');
        if ((count == 16 || count == issuer->other_length) && ends_number(scan, place, separator) &&
            passes_luhn_check(digits, count))
            end = place;
        place += separator && unit_at(scan, place) == separator && ends_group(count, issuer);
    }
    return count > HARMLESS_DIGITS && reaches_cut(scan, place) ? scan->length : end;
}

bool card_numbers_at(const struct secret_scan *scan, uint32_t start, struct secret_span *out)
{
    uint16_t separator = unit_at(scan, start + GROUP_DIGITS);
    if (ascii_is_digit(separator))
        separator = 0;
    else if (!is_one_of(separator, " -+"))
        return false;
    /* Dates and most other numbers end here. */
    if (!ascii_is_digit(unit_at(scan, start + HARMLESS_DIGITS + (separator != 0))) ||
        !starts_word(scan, start) ||
        joins(unit_at(scan, start - 1), unit_at(scan, start - 2), separator))
        return false;
    const struct issuer *issuer = find_issuer(scan, start);
    return issuer && span_of(start, find_end(scan, start, separator, issuer), out) &&
           !secret_names_allow(scan->rules, "card number");
}
