#include "profiler/shared/secrets/secret_scan.h"

#include "profiler/shared/secrets/candidates.h"
#include "profiler/shared/secrets/card_numbers.h"
#include "profiler/shared/secrets/credentials.h"
#include "profiler/shared/secrets/named_values.h"
#include "profiler/shared/secrets/scan_units.h"
#include "profiler/shared/secrets/xml_elements.h"

static bool recognize(struct secret_scan *scan, uint32_t place, struct secret_span *out)
{
    switch (unit_at(scan, place)) {
    case ':':
        if (unit_at(scan, place + 1) == '/' || has_at(scan, place + 1, "\\/"))
            return credentials_in_url(scan, place, out);
        return named_values_after_colon(scan, place, place + 1, out);
    case '=':
        return named_values_after_equals(scan, place, place + 1, out);
    case '%':
        if (has_at(scan, place, "%3d"))
            return named_values_after_equals(scan, place, place + 3, out);
        return has_at(scan, place, "%3a") && named_values_after_colon(scan, place, place + 3, out);
    case '<':
        xml_elements_note_content(scan, place);
        return false;
    case '-':
        return credentials_pem_key(scan, place, out);
    case 'e':
        return credentials_jwt(scan, place, out);
    case 'B':
    case 'b':
        return credentials_after_scheme(scan, place, out);
    default:
        return card_numbers_at(scan, place, out);
    }
}

static inline uint32_t candidates_from(const struct secret_scan *scan, uint32_t place)
{
    const uint8_t *units = scan->units + ((size_t)place << scan->is_utf16);
    uint8_t padded[CANDIDATES_READ_UNITS * sizeof(uint16_t)];
    if (scan->length - place < CANDIDATES_READ_UNITS) {
        memset(padded, 0, sizeof padded);
        units = memcpy(padded, units, (size_t)(scan->length - place) << scan->is_utf16);
    }
    return candidates_in(units, scan->is_utf16);
}

/* Moves `*place` on to the next step that has any, if there is one before `until`. With no call in
 * this loop, its constants stay in registers. */
static inline uint32_t next_candidates(const struct secret_scan *scan, uint32_t *place,
                                       uint32_t until)
{
    uint32_t whole_until =
        MIN_OF(until, scan->length - MIN_OF(scan->length, CANDIDATES_READ_UNITS));
    uint32_t at = *place, found = 0;
    if (scan->is_utf16)
        while (at < whole_until && !(found = candidates_in(scan->units + 2 * (size_t)at, true)))
            at += CANDIDATES_STEP_UNITS;
    else
        while (at < whole_until && !(found = candidates_in(scan->units + at, false)))
            at += CANDIDATES_STEP_UNITS;
    *place = at;
    return found || at >= until ? found : candidates_from(scan, at);
}

static bool take(struct secret_scan *scan, const struct secret_span *span)
{
    scan->position = scan->floor = span->end;
    return true;
}

/* A secret among the element's attributes may have run into its content. */
static bool take_element(struct secret_scan *scan, struct secret_span *out)
{
    bool is_left = span_of(MAX_OF(scan->element.start, scan->floor), scan->element.end, out);
    scan->element.end = 0;
    return is_left && take(scan, out);
}

bool secret_scan_next(struct secret_scan *scan, uint32_t until, struct secret_span *out)
{
    until = MIN_OF(until, scan->length);
    uint32_t place = scan->position;
    for (; place < until; place += CANDIDATES_STEP_UNITS) {
        for (uint32_t found = next_candidates(scan, &place, until); found; found &= found - 1) {
            uint32_t candidate = place + (uint32_t)__builtin_ctz(found);
            if (scan->element.end > 0 && candidate >= scan->element.start &&
                take_element(scan, out))
                return true;
            if (recognize(scan, candidate, out))
                return take(scan, out);
        }
        if (place >= until)
            break;
    }
    scan->position = MIN_OF(place, scan->length);
    return scan->element.end > 0 && scan->position >= scan->element.start &&
           take_element(scan, out);
}

bool secret_scan_finds_any(const struct secret_names *rules, const char *text)
{
    struct secret_scan scan = {rules, (const uint8_t *)text, .length = (uint32_t)strlen(text)};
    struct secret_span span;
    return secret_scan_next(&scan, scan.length, &span);
}
