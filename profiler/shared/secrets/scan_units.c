#include "profiler/shared/secrets/scan_units.h"

enum {
    MAX_BACKSLASHES = 7 /* a string in a string in a string in JSON */
};

static bool is_quote_mark(uint16_t unit)
{
    return unit == '"' || unit == '\'';
}

struct quote quote_at(const struct secret_scan *scan, uint32_t place)
{
    uint16_t first = unit_at(scan, place), backslashes = 0;
    if (first == '%')
        return (struct quote){'"', has_at(scan, place, "%22") ? 3 : 0};
    if (first == '&')
        return (struct quote){'"', has_at(scan, place, "&quot;") ? 6 : 0};
    while (backslashes < MAX_BACKSLASHES && unit_at(scan, place + backslashes) == '\\')
        backslashes++;
    uint16_t mark = unit_at(scan, place + backslashes);
    if (is_quote_mark(mark))
        return (struct quote){mark, backslashes + 1};
    bool is_coded = backslashes > 0 && has_at(scan, place + backslashes, "u0022");
    return (struct quote){'"', is_coded ? backslashes + 5 : 0};
}

struct quote quote_before(const struct secret_scan *scan, uint32_t end)
{
    uint16_t last = unit_at(scan, end - 1);
    struct quote quote = {last, 1};
    if (last == '2' && has_at(scan, end - 6, "\\u0022"))
        quote = (struct quote){'"', 6};
    else if (last == '2' || last == ';')
        return (struct quote){'"', has_at(scan, end - 3, "%22")      ? 3
                                   : has_at(scan, end - 6, "&quot;") ? 6
                                                                     : 0};
    else if (!is_quote_mark(last))
        return (struct quote){0};
    for (int i = 0; i < MAX_BACKSLASHES && unit_at(scan, end - quote.length - 1) == '\\'; i++)
        quote.length++;
    return quote;
}

/* JSON escapes a quote by a backslash, and SQL and connection strings by doubling it. */
uint32_t quote_find_closing(const struct secret_scan *scan, uint32_t start, struct quote opening)
{
    for (uint32_t place = start; place < scan->length;) {
        uint16_t unit = unit_at(scan, place);
        if (opening.length > 1) {
            struct quote quote = quote_at(scan, place);
            if (quote.length == opening.length && quote.mark == opening.mark)
                return place;
            place += MAX_OF(quote.length, 1);
        } else if (unit == opening.mark && unit_at(scan, place + 1) != unit) {
            return place;
        } else {
            place += unit == '\\' || unit == opening.mark ? 2 : 1;
        }
    }
    return scan->length;
}

bool starts_word(const struct secret_scan *scan, uint32_t place)
{
    return !ascii_is_alphanumeric(unit_at(scan, place - 1)) || unit_at(scan, place - 2) == '\\' ||
           unit_at(scan, place - 3) == '%' || has_at(scan, place - 6, "\\u");
}
