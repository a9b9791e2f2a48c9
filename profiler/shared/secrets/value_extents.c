#include "profiler/shared/secrets/value_extents.h"

#include "profiler/shared/secrets/credentials.h"
#include "profiler/shared/secrets/text_names.h"

bool value_extents_is_outer_quote(const struct secret_scan *scan, uint32_t place)
{
    struct quote quote = quote_at(scan, place);
    if (quote.length == 0 || unit_at(scan, place) == '%')
        return false;
    place += quote.length;
    uint16_t next = unit_at(scan, place);
    if (is_one_of(next, ",.:;/)"))
        next = unit_at(scan, ++place);
    return (next <= ' ' && !reaches_cut(scan, place)) || is_one_of(next, "}]>") ||
           quote_at(scan, place).length > 0;
}

/* Whether `name=` follows this delimiter. */
static bool pair_follows(const struct secret_scan *scan, uint32_t delimiter)
{
    bool may_have_blanks = unit_at(scan, delimiter) == ';';
    uint32_t start = delimiter + 1 + is_blank(unit_at(scan, delimiter + 1)), place = start;
    for (; place - start < TEXT_NAME_MAX_UNITS; place++) {
        uint16_t unit = unit_at(scan, place);
        if (!is_in_name(unit) && unit != '%' && !(unit == ' ' && may_have_blanks))
            break;
    }
    place += unit_at(scan, place) == ' ';
    return place > start && unit_at(scan, place) == '=' && unit_at(scan, place + 1) != '=' &&
           !is_line_end(unit_at(scan, place + 1));
}

static bool ends_in_query(const struct secret_scan *scan, uint32_t place, uint16_t unit)
{
    return unit <= ' ' || is_one_of(unit, "&#\"<>") || has_at(scan, place, "\\u0026");
}

static bool ends_among_pairs(const struct secret_scan *scan, uint32_t place, uint16_t unit,
                             enum value_setting setting)
{
    uint16_t next = unit_at(scan, place + 1);
    if (unit == ';')
        return setting != IN_LINE || next <= ' ' || pair_follows(scan, place) ||
               value_extents_is_outer_quote(scan, place + 1);
    if (unit == ' ' || (unit == ',' && next == ' '))
        return setting == IN_PROSE || (unit == ' ' && next == '}') || pair_follows(scan, place);
    if (unit == '&' || unit == ',')
        return setting != IN_CONNECTION_STRING && pair_follows(scan, place);
    return unit == '<' && next == '/';
}

static bool ends_at(const struct secret_scan *scan, uint32_t place, uint16_t unit,
                    enum value_setting setting)
{
    if (is_line_end(unit) || setting == IN_HEADER)
        return is_line_end(unit);
    if (value_extents_is_outer_quote(scan, place))
        return setting != IN_QUOTED_HEADER || unit_at(scan, place + 1) != ',' ||
               !is_blank(unit_at(scan, place + 2));
    switch (setting) {
    case IN_QUERY:
        return ends_in_query(scan, place, unit);
    case IN_ENCODED_QUERY:
        return ends_in_query(scan, place, unit) || has_at(scan, place, "%26");
    case IN_QUOTED_HEADER:
        return has_at(scan, place, "\\r\\n");
    case IN_BRACES:
        return is_one_of(unit, "})]") || (unit == ',' && is_blank(unit_at(scan, place + 1))) ||
               has_at(scan, place, " }");
    default:
        return ends_among_pairs(scan, place, unit, setting);
    }
}

uint32_t value_extents_bare(const struct secret_scan *scan, uint32_t start,
                            enum value_setting setting)
{
    uint32_t end = credentials_skip_scheme(scan, start);
    for (uint16_t unit;
         ascii_is_alphanumeric(unit = unit_at(scan, end)) || !ends_at(scan, end, unit, setting);)
        end++;
    return end;
}

uint32_t value_extents_brackets(const struct secret_scan *scan, uint32_t start)
{
    uint32_t depth = 0;
    for (uint32_t place = start; place < scan->length; place++) {
        uint16_t unit = unit_at(scan, place);
        struct quote quote = quote_at(scan, place);
        if (quote.length > 0)
            place = quote_find_closing(scan, place + quote.length, quote) + quote.length - 1;
        else if (unit == '{' || unit == '[')
            depth++;
        else if ((unit == '}' || unit == ']') && --depth == 0)
            return place + 1;
    }
    return scan->length;
}

/* A brace in the value is doubled. */
uint32_t value_extents_braces(const struct secret_scan *scan, uint32_t start)
{
    uint32_t end = find_text(scan, start, scan->length, "}");
    while (has_at(scan, end, "}}"))
        end = find_text(scan, end + 2, scan->length, "}");
    return MIN_OF(end + 1, scan->length);
}
