#include "profiler/shared/secrets/named_values.h"

#include "profiler/shared/secrets/credentials.h"
#include "profiler/shared/secrets/scan_units.h"
#include "profiler/shared/secrets/text_names.h"

enum {
    MAX_PADDING_UNITS = 24,
    MAX_PART_HEADER_UNITS = 200,
    MIN_RANDOM_UNITS = 6,
    MIN_RANDOM_LETTERS = 20,
    MIN_SIGNATURE_UNITS = 16,
};

/* Where a value in text ends. Each function is given its start, and leans to the later end. */

/* For a value that has no quotes of its own. */
enum value_setting {
    IN_QUERY,             /* or a form */
    IN_ENCODED_QUERY,     /* a URL that is a parameter of another */
    IN_CONNECTION_STRING, /* it may hold blanks */
    IN_LINE,              /* the same, in pairs of any kind */
    IN_HEADER,            /* all the rest of the line */
    IN_QUOTED_HEADER,     /* the same, inside a string */
    IN_BRACES,            /* as in { a: 1, b: 2 } */
    IN_PROSE,             /* one word */
};

/* Whether a quote here closes a string that the name and its value are inside of. */
static bool value_extents_is_outer_quote(const struct secret_scan *scan, uint32_t place)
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

static uint32_t value_extents_bare(const struct secret_scan *scan, uint32_t start,
                                   enum value_setting setting)
{
    uint32_t end = credentials_skip_scheme(scan, start);
    for (uint16_t unit;
         ascii_is_alphanumeric(unit = unit_at(scan, end)) || !ends_at(scan, end, unit, setting);)
        end++;
    return end;
}

/* Of an array or object of JSON. */
static uint32_t value_extents_brackets(const struct secret_scan *scan, uint32_t start)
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

/* Of a value in ODBC's braces.
 * A brace in the value is doubled. */
static uint32_t value_extents_braces(const struct secret_scan *scan, uint32_t start)
{
    uint32_t end = find_text(scan, start, scan->length, "}");
    while (has_at(scan, end, "}}"))
        end = find_text(scan, end + 2, scan->length, "}");
    return MIN_OF(end + 1, scan->length);
}

/* A name, its sign and the start of its value. */
struct pair {
    uint32_t name_end;
    struct quote name_quote;
    bool is_padded; /* with blanks before the sign */
    struct text_name name;
};

static inline struct pair pair_before(const struct secret_scan *scan, uint32_t sign)
{
    uint32_t end = sign;
    while (is_blank(unit_at(scan, end - 1)) && sign - end < MAX_PADDING_UNITS)
        end--;
    struct quote quote = quote_before(scan, end);
    return (struct pair){end - quote.length, quote, .is_padded = end < sign};
}

/* `word` is in lower case. */
static inline bool name_ends_in(const struct secret_scan *scan, uint32_t end, const char *word)
{
    uint32_t length = (uint32_t)strlen(word);
    return (unit_at(scan, end - 1) | 0x20) == word[length - 1] && has_at(scan, end - length, word);
}

static inline bool name_is(const struct secret_scan *scan, uint32_t end, const char *word)
{
    return name_ends_in(scan, end, word) && starts_word(scan, end - (uint32_t)strlen(word));
}

/* Whether the pair before that of this `value` is a key or name that is a secret's, as in
 * <add key="ApiKey" value="x"/> and {"name":"password","value":"x"}. */
NEVER_INLINE static bool follows_secret_label(const struct secret_scan *scan, struct pair *value)
{
    uint32_t end = value->name_end - (uint32_t)strlen("value") - value->name_quote.length;
    for (int i = 0; i < MAX_PADDING_UNITS && is_one_of(unit_at(scan, end - 1), ", \t\r\n"); i++)
        end--;
    struct quote quote = quote_before(scan, end);
    if (quote.length == 0 ||
        !text_names_judge(scan, end -= quote.length, NAME_QUOTED, &value->name))
        return false;
    uint32_t sign = end;
    while (end - sign < TEXT_NAME_MAX_UNITS && quote_before(scan, sign).length == 0)
        sign--;
    sign -= quote.length + 1;
    sign -= is_blank(unit_at(scan, sign));
    uint32_t label_end = pair_before(scan, sign).name_end;
    return name_ends_in(scan, label_end, "key") || name_ends_in(scan, label_end, "name");
}

static inline bool has_secret_name(const struct secret_scan *scan, struct pair *pair,
                                   enum name_form unquoted)
{
    enum name_form form = pair->name_quote.length > 0 ? NAME_QUOTED : unquoted;
    return text_names_judge(scan, pair->name_end, form, &pair->name) ||
           (name_is(scan, pair->name_end, "value") && follows_secret_label(scan, pair));
}

/* A bool is never a secret, and neither is the lack of one. */
static bool is_keyword(const struct secret_scan *scan, uint32_t start, uint32_t end)
{
    return (end - start == 4 && (has_at(scan, start, "true") || has_at(scan, start, "null"))) ||
           (end - start == 5 && has_at(scan, start, "false"));
}

static bool take_value(const struct secret_scan *scan, uint32_t start, uint32_t end,
                       struct secret_span *out)
{
    return !is_keyword(scan, start, end) && span_of(start, end, out);
}

static bool take_quoted(const struct secret_scan *scan, uint32_t start, struct secret_span *out)
{
    struct quote quote = quote_at(scan, start);
    start += quote.length;
    return take_value(scan, start, quote_find_closing(scan, start, quote), out);
}

/* After an equals sign */

/* A parameter of SQL, such as @p0, $1 or @password, or a hole in a template, such as {Token}. */
static bool is_placeholder(const struct secret_scan *scan, const struct pair *pair, uint32_t start)
{
    uint16_t sigil = unit_at(scan, start);
    uint32_t end = start + 1, digits = 0;
    if (!is_one_of(sigil, "@:$?{"))
        return false;
    for (uint16_t unit; ascii_is_alphanumeric(unit = unit_at(scan, end)) || unit == '_'; end++)
        digits += ascii_is_digit(unit);
    uint16_t next = unit_at(scan, end);
    if (reaches_cut(scan, end) ||
        (sigil == '{' ? next != '}' : next > ' ' && !is_one_of(next, ",);\"")))
        return false;
    uint32_t letters = end - start - 1 - digits;
    struct text_name name;
    if (digits <= 2 && (letters == 0 || (letters == 1 && unit_at(scan, start + 1) == 'p')))
        return true;
    if (digits == 0 && text_names_judge(scan, end, NAME_BARE, &name) && !name.follows_word)
        return true;
    return sigil == '@' && pair->is_padded && pair->name.delimiter != ';' &&
           (pair->name.delimiter != '\n' || pair->name.follows_word);
}

static enum value_setting setting_after_equals(const struct pair *pair, bool is_encoded)
{
    const struct text_name *name = &pair->name;
    if (is_encoded)
        return IN_ENCODED_QUERY;
    if (name->delimiter == ';')
        return IN_CONNECTION_STRING;
    if (pair->is_padded)
        return IN_LINE;
    if (name->follows_word)
        return IN_PROSE;
    return is_one_of(name->delimiter, "?&#")      ? IN_QUERY
           : is_one_of(name->delimiter, "\n\"'>") ? IN_LINE
                                                  : IN_PROSE;
}

static bool take_assigned(const struct secret_scan *scan, const struct pair *pair, uint32_t after,
                          enum value_setting setting, struct secret_span *out)
{
    /* One sign more makes a comparison, a lambda, or an entry of a map in PHP or Ruby. */
    bool is_arrow = unit_at(scan, after) == '>' && pair->name_quote.length > 0;
    if (pair->is_padded && !is_arrow && is_one_of(unit_at(scan, after), "=>"))
        return false;
    bool may_be_padded =
        pair->is_padded || is_arrow || setting == IN_CONNECTION_STRING || setting == IN_LINE;
    uint32_t start = may_be_padded ? skip_blanks(scan, after + is_arrow) : after;
    if (is_placeholder(scan, pair, start) || (start > after && !pair->is_padded && !is_arrow &&
                                              value_extents_bare(scan, after, setting) == after))
        return false;
    start += has_at(scan, start, "n'");
    bool is_in_query = setting == IN_QUERY || setting == IN_ENCODED_QUERY;
    if (quote_at(scan, start).length > 0 && !value_extents_is_outer_quote(scan, start) &&
        (!is_in_query || unit_at(scan, start) != '%'))
        return take_quoted(scan, start, out);
    uint32_t rest =
        unit_at(scan, start) == '{' && !is_in_query ? value_extents_braces(scan, start) : start;
    return take_value(scan, start, value_extents_bare(scan, rest, setting), out);
}

/* That of a signed URL or request. Elsewhere the word more often means a method's. */
NEVER_INLINE static bool take_signature(const struct secret_scan *scan, struct pair *pair,
                                        uint32_t after, bool is_encoded, struct secret_span *out)
{
    text_names_read(scan, pair->name_end, NAME_BARE, &pair->name);
    enum value_setting setting = setting_after_equals(pair, is_encoded);
    bool is_in_query = setting == IN_QUERY || setting == IN_ENCODED_QUERY;
    uint32_t start = after + quote_at(scan, after).length, end = start;
    while (end - start < MIN_SIGNATURE_UNITS &&
           (ascii_is_alphanumeric(unit_at(scan, end)) || is_one_of(unit_at(scan, end), "%+/-_~")))
        end++;
    return (is_in_query || end - start == MIN_SIGNATURE_UNITS || reaches_cut(scan, end)) &&
           !secret_names_allow(scan->rules, "signature") &&
           take_assigned(scan, pair, after, is_in_query ? setting : IN_PROSE, out);
}

/* RFC 7578, section 4.2: the content follows the part's headers, up to the next boundary. */
NEVER_INLINE static bool take_form_part(const struct secret_scan *scan, uint32_t after,
                                        struct secret_span *out)
{
    struct text_name name;
    uint32_t name_end = after + (unit_at(scan, after) == '"');
    while (name_end - after < TEXT_NAME_MAX_UNITS && is_in_name(unit_at(scan, name_end)))
        name_end++;
    if (!text_names_judge(scan, name_end, NAME_BARE, &name))
        return false;
    uint32_t gap = find_text(scan, name_end, name_end + MAX_PART_HEADER_UNITS, "\r\n\r\n");
    return has_at(scan, gap, "\r\n\r\n") &&
           take_value(scan, gap + 4, find_text(scan, gap + 4, scan->length, "\r\n--"), out);
}

bool named_values_after_equals(const struct secret_scan *scan, uint32_t sign, uint32_t after,
                               struct secret_span *out)
{
    struct pair pair = pair_before(scan, sign);
    bool is_encoded = after > sign + 1;
    if (has_secret_name(scan, &pair, NAME_WITH_PATH))
        return take_assigned(scan, &pair, after, setting_after_equals(&pair, is_encoded), out);
    if (name_is(scan, sign, "sig") || name_ends_in(scan, sign, "signature"))
        return take_signature(scan, &pair, after, is_encoded, out);
    return name_ends_in(scan, sign, "form-data; name") && take_form_part(scan, after, out);
}

/* After a colon */

/* Prose has "invalid token: expected a comma". A secret's start is unlike any word. */
static bool looks_random(const struct secret_scan *scan, uint32_t start)
{
    uint32_t end = start;
    bool has_digit = false;
    for (uint16_t unit; end - start < MIN_RANDOM_LETTERS; end++) {
        unit = unit_at(scan, end);
        if (!ascii_is_alphanumeric(unit) && !is_one_of(unit, "-_+!@#$%^&*"))
            break;
        has_digit |= ascii_is_digit(unit);
    }
    if (end - start == MIN_RANDOM_LETTERS || reaches_cut(scan, end))
        return true;
    return has_digit && end - start >= MIN_RANDOM_UNITS && unit_at(scan, end) != ':';
}

static bool take_random(const struct secret_scan *scan, uint32_t start, struct secret_span *out)
{
    uint32_t quote_length = quote_at(scan, start).length;
    if (!looks_random(scan, start + quote_length))
        return false;
    return quote_length > 0 ? take_quoted(scan, start, out)
                            : span_of(start, value_extents_bare(scan, start, IN_PROSE), out);
}

static bool take_json(const struct secret_scan *scan, const struct pair *pair, uint32_t after,
                      struct secret_span *out)
{
    uint32_t start = skip_white_space(scan, after), end = start;
    uint16_t first = unit_at(scan, start);
    if (quote_at(scan, start).length > 0)
        return take_quoted(scan, start, out);
    if (first == '{' || first == '[')
        end = value_extents_brackets(scan, start);
    else if (ascii_is_digit(first) || first == '-')
        while (ascii_is_alphanumeric(unit_at(scan, end)) || is_one_of(unit_at(scan, end), "+-."))
            end++;
    else
        return take_random(scan, start, out);
    *out = (struct secret_span){start, end, .needs_quotes = pair->name_quote.length == 1};
    return true;
}

/* Without a blank it is more often a key of configuration, a host and its port, or a file and its
 * line. */
static bool take_header(const struct secret_scan *scan, const struct text_name *name,
                        uint32_t after, struct secret_span *out)
{
    uint32_t start = skip_blanks(scan, after);
    bool is_quoted = quote_at(scan, start).length > 0 && !value_extents_is_outer_quote(scan, start);
    bool is_in_braces = is_one_of(name->delimiter, "{(,;|");
    bool starts_entry = name->ends_in_secret && !name->follows_word &&
                        (is_in_braces || is_one_of(name->delimiter, "\n<>\"'"));
    if (start == after && !is_quoted && (!name->ends_in_secret || !looks_random(scan, start)))
        return false;
    if (!starts_entry || (start == after && !is_quoted && name->delimiter != '\n'))
        return take_random(scan, start, out);
    if (is_quoted)
        return take_quoted(scan, start, out);
    enum value_setting setting = is_in_braces                        ? IN_BRACES
                                 : is_one_of(name->delimiter, "\"'") ? IN_QUOTED_HEADER
                                                                     : IN_HEADER;
    return take_value(scan, start, value_extents_bare(scan, start, setting), out);
}

bool named_values_after_colon(const struct secret_scan *scan, uint32_t sign, uint32_t after,
                              struct secret_span *out)
{
    struct pair pair = pair_before(scan, sign);
    if (!has_secret_name(scan, &pair, NAME_BARE))
        return false;
    if (pair.name_quote.length > 0)
        return take_json(scan, &pair, after, out);
    return after == sign + 1 && take_header(scan, &pair.name, after, out);
}
