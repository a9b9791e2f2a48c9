#include "agent/methods/span.h"

#include <ctype.h>
#include <string.h>

struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

struct span span_between(const char *start, const char *end)
{
    return (struct span){start, end - start};
}

const char *span_end(struct span span)
{
    return span.text + span.length;
}

struct span span_trim(struct span span)
{
    while (span.length > 0 && isspace((unsigned char)span.text[0]))
        span = span_between(span.text + 1, span_end(span));
    while (span.length > 0 && isspace((unsigned char)span.text[span.length - 1]))
        span.length--;
    return span;
}

bool span_is(struct span span, const char *text)
{
    return span_take_prefix(&span, text) && span.length == 0;
}

bool span_take_prefix(struct span *span, const char *prefix)
{
    size_t length = strlen(prefix);
    if (length > span->length || memcmp(span->text, prefix, length) != 0)
        return false;
    *span = span_between(span->text + length, span_end(*span));
    return true;
}

bool span_take_suffix(struct span *span, const char *suffix)
{
    size_t length = strlen(suffix);
    if (length > span->length || memcmp(span_end(*span) - length, suffix, length) != 0)
        return false;
    span->length -= length;
    return true;
}

struct span span_take_last_part(struct span *span, const char *separators)
{
    const char *start = span_end(*span);
    while (start > span->text && !strchr(separators, start[-1]))
        start--;
    struct span last = span_between(start, span_end(*span));
    span->length -= last.length + (start > span->text);
    return last;
}

static int depth_change(char c)
{
    return (c == '<' || c == '[' || c == '(') - (c == '>' || c == ']' || c == ')');
}

const char *span_find_outside_brackets(struct span span, const char *characters)
{
    int depth = 0;
    for (size_t i = 0; i < span.length; i++) {
        if (depth <= 0 && strchr(characters, span.text[i]))
            return span.text + i;
        depth += depth_change(span.text[i]);
    }
    return NULL;
}

const char *span_closing_bracket(struct span span)
{
    int depth = 0;
    for (size_t i = 0; i < span.length; i++) {
        depth += depth_change(span.text[i]);
        if (depth <= 0)
            return i > 0 ? span.text + i : NULL;
    }
    return NULL;
}

struct span span_last_word(struct span span)
{
    for (const char *blank; (blank = span_find_outside_brackets(span, " \t"));)
        span = span_between(blank + 1, span_end(span));
    return span;
}

bool span_next_item(struct span *list, struct span *item)
{
    if (!list->text)
        return false;
    const char *comma = span_find_outside_brackets(*list, ",");
    *item = span_trim(comma ? span_between(list->text, comma) : *list);
    *list = comma ? span_between(comma + 1, span_end(*list)) : (struct span){0};
    return true;
}
