#include "agent/methods/pattern.h"

#include "profiler/shared/image/tables.h"

#include <ctype.h>

#define EXAMPLE "write it like Shop.Checkout.Total or Checkout.Total(Order, int)"
#define AS_A_LIST "give several patterns as a JSON array"

enum {
    MAX_NUMBER_DIGITS = 9,
    TOKEN_ROW_DIGITS = 6,
};

/* Removes `prefix` and a number from the end, if both are there. */
static bool take_final_number(struct span *text, const char *prefix, uint32_t *number)
{
    struct span rest = *text;
    uint32_t value = 0, scale = 1;
    for (size_t digits = 0; digits < MAX_NUMBER_DIGITS && rest.length > 0 &&
                            isdigit((unsigned char)rest.text[rest.length - 1]);
         digits++, scale *= 10)
        value += scale * (rest.text[--rest.length] - '0');
    if (scale == 1 || !span_take_suffix(&rest, prefix))
        return false;
    *text = rest;
    *number = value;
    return true;
}

static void take_assembly(struct span *text, struct pattern *out)
{
    const char *mark = span_find_outside_brackets(*text, "!(");
    if (!mark || *mark != '!')
        return;
    out->assembly = span_last_word(span_trim(span_between(text->text, mark)));
    span_take_suffix(&out->assembly, ".dll");
    *text = span_trim(span_between(mark + 1, span_end(*text)));
}

/* The assembly's name is taken as it is, whatever it holds. */
static bool take_token(struct span text, struct pattern *out)
{
    static const char digits[] = "0123456789abcdef";
    if (text.length <= TOKEN_ROW_DIGITS)
        return false;
    uint32_t row = 0;
    for (const char *at = span_end(text) - TOKEN_ROW_DIGITS; at < span_end(text); at++) {
        const char *digit = strchr(digits, tolower((unsigned char)*at));
        if (!digit)
            return false;
        row = row * 16 + (uint32_t)(digit - digits);
    }
    text.length -= TOKEN_ROW_DIGITS;
    if (!span_take_suffix(&text, "!0x06") || text.length == 0)
        return false;
    out->assembly = text;
    out->token = token_of(TABLE_METHOD_DEF, row);
    out->name = out->last_part = out->typed_name = span_of("");
    return true;
}

/* A file's name may have parentheses too, as in "Program Files (x86)" or "copy(1)/". */
static bool has_parameters(struct span text)
{
    const char *open = memchr(text.text, '(', text.length);
    if (!open || span_take_prefix(&text, "at ") || memmem(text.text, text.length, ") in ", 5))
        return open != NULL;
    size_t before = (size_t)(open - text.text), after = text.length - before;
    bool is_in_path = memchr(text.text, '/', before) || memchr(text.text, '\\', before) ||
                      memmem(open, after, ")/", 2) || memmem(open, after, ")\\", 2);
    return !is_in_path && !(before > 0 && open[-1] == ' ');
}

/* File.cs:42, File.cs:42:7 as compilers print it, or File.cs:line 42 as stack traces do. */
static bool take_source_line(struct span text, struct pattern *out)
{
    if (has_parameters(text))
        return false;
    if (!take_final_number(&text, ":line ", &out->line) &&
        !take_final_number(&text, ":", &out->line))
        return false;
    take_final_number(&text, ":", &out->line);
    span_take_prefix(&text, "in ");
    out->file = text;
    return true;
}

static bool has_balanced_brackets(struct span text)
{
    for (const char *open; (open = span_find_outside_brackets(text, "<[(>])"));) {
        const char *close = span_closing_bracket(span_between(open, span_end(text)));
        if (!close)
            return false;
        text = span_between(close + 1, span_end(text));
    }
    return true;
}

/* What follows the parameters in a stack trace, such as "+MoveNext()" or the file, is left out. So
 * is what comes before the name, such as "at" or a result type. */
static bool parse_method(struct span text, struct pattern *out, struct error *err)
{
    if (take_final_number(&text, "#", &out->ordinal) && out->ordinal == 0)
        return error_set(err, ERR_INVALID, "counts from #0, but the first method is #1");
    if (span_find_outside_brackets(text, ","))
        return error_set(err, ERR_INVALID, "has a comma outside brackets; " AS_A_LIST);
    const char *open = span_find_outside_brackets(text, "(");
    if (open) {
        const char *close = span_closing_bracket(span_between(open, span_end(text)));
        if (!close || *close != ')')
            return error_set(err, ERR_INVALID, "has a bracket that is not closed; " EXAMPLE);
        out->parameters = span_trim(span_between(open + 1, close));
        text = span_trim(span_between(text.text, open));
    } else if (!span_take_prefix(&text, "at ") && span_find_outside_brackets(text, " ")) {
        return error_set(err, ERR_INVALID, "has a blank in the name; " AS_A_LIST);
    }
    if (!has_balanced_brackets(text))
        return error_set(err, ERR_INVALID, "has a bracket that is not closed; " EXAMPLE);

    out->typed_name = span_last_word(text);
    span_take_prefix(&out->typed_name, "global::");
    dotted_name_write(&out->storage, out->typed_name);
    out->name = span_of(writer_as_text(&out->storage));
    if (out->storage.failed)
        return error_out_of_memory(err);
    if (out->name.length == 0)
        return error_set(err, ERR_INVALID, "names no method; " EXAMPLE);
    struct dotted_part part;
    for (struct span rest = out->name; dotted_name_next(&rest, &part);)
        out->last_part = part.name;
    out->wildcard = memchr(out->name.text, '*', out->name.length) != NULL;
    return true;
}

bool pattern_parse(const char *text, struct pattern *out, struct error *err)
{
    *out = (struct pattern){.text = text};
    if (strnlen(text, PATTERN_MAX_BYTES + 1) > PATTERN_MAX_BYTES)
        return error_set(err, ERR_INVALID, "a pattern may have at most %d bytes",
                         PATTERN_MAX_BYTES);
    if (take_token(span_of(text), out))
        return true;
    struct span rest = span_trim(span_of(text));
    take_assembly(&rest, out);
    struct error cause;
    if (take_source_line(rest, out)) {
        if (out->file.length > 0 && out->line > 0)
            return true;
        error_set(&cause, ERR_INVALID, "needs a file and a line from 1, like Program.cs:42");
    } else if (parse_method(rest, out, &cause)) {
        return true;
    }
    return error_set(err, cause.kind, "the pattern \"%.200s\" %s", text, cause.detail);
}

void pattern_free(struct pattern *pattern)
{
    writer_free(&pattern->storage);
}

bool pattern_allows_assembly(const struct pattern *pattern, const char *name)
{
    return pattern->assembly.length == 0 ||
           dotted_name_matches(pattern->assembly, span_of(name), CASE_ANY);
}
