/* Pieces of a pattern or a name, and ways to take them apart. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Text that is borrowed and has no final zero. */
struct span {
    const char *text;
    size_t length;
};

struct span span_of(const char *text);
struct span span_between(const char *start, const char *end);
const char *span_end(struct span span);
struct span span_trim(struct span span);
bool span_is(struct span span, const char *text);
/* These remove the text and return true, if the span has it there. */
bool span_take_prefix(struct span *span, const char *prefix);
bool span_take_suffix(struct span *span, const char *suffix);

/* Removes what follows the last of `separators`, or all of it, and returns that. The separator
 * goes too. */
struct span span_take_last_part(struct span *span, const char *separators);

/* The first of `characters` that is outside all brackets of the kinds <>, [] and (), or NULL. An
 * opening bracket can itself be found. */
const char *span_find_outside_brackets(struct span span, const char *characters);
/* The bracket that closes the one that the span starts with, or NULL. */
const char *span_closing_bracket(struct span span);
/* What follows the last blank outside brackets, or all of it. */
struct span span_last_word(struct span span);

/* Takes the next item of a list with commas. Start with the whole list; false when it is used up.
 * An empty list has one empty item. */
bool span_next_item(struct span *list, struct span *item);
