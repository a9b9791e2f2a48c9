#include "agent/methods/dotted_name.h"

#include "profiler/shared/base/glob.h"

#include <ctype.h>

enum {
    MAX_ARITY = 65535
};

/* `suffix` is what follows a name: "`2", "``1", "<K, V>", "[T]" or "`1[[System.Int32, mscorlib]]"
 */
static void read_generics(struct span suffix, struct dotted_part *part)
{
    if (span_take_prefix(&suffix, "``") || span_take_prefix(&suffix, "`")) {
        for (part->arity = 0; suffix.length > 0 && isdigit((unsigned char)*suffix.text);
             suffix = span_between(suffix.text + 1, span_end(suffix)))
            part->arity = MIN_OF(part->arity * 10 + (*suffix.text - '0'), MAX_ARITY);
    }
    const char *end = span_closing_bracket(suffix);
    if (!end || suffix.text[1] == '[') /* assembly-qualified names are not compared */
        return;
    part->arguments = span_between(suffix.text + 1, end);
    if (part->arity != ARITY_UNKNOWN)
        return;
    part->arity = 0;
    for (struct span list = part->arguments, item; span_next_item(&list, &item);)
        part->arity++;
}

bool dotted_name_next(struct span *name, struct dotted_part *part)
{
    if (name->length == 0)
        return false;
    const char *start = name->text, *end = span_end(*name);
    const char *after_dot = start + (*start == '.');
    const char *separator = span_find_outside_brackets(span_between(after_dot, end), ".+/:");
    *name = span_between(separator ? separator : end, end);
    if (!span_take_prefix(name, "::") && separator)
        *name = span_between(separator + 1, end);
    if (separator)
        end = separator;

    /* The brackets that start a compiler's name, as in <Total>b__0, hold no type arguments. */
    const char *made_up = *start == '<' ? span_closing_bracket(span_between(start, end)) : NULL;
    const char *generics =
        span_find_outside_brackets(span_between(made_up ? made_up + 1 : start, end), "`<[");
    if (generics && *generics != '`' &&
        span_closing_bracket(span_between(generics, end)) != end - 1)
        generics = NULL; /* F# puts brackets in the middle of names */
    *part = (struct dotted_part){.name = span_between(start, generics ? generics : end),
                                 .arity = ARITY_UNKNOWN};
    if (generics)
        read_generics(span_between(generics, end), part);
    return true;
}

void dotted_name_write(struct writer *out, struct span name)
{
    const char *separator = "";
    for (struct dotted_part part; dotted_name_next(&name, &part); separator = ".") {
        writer_text(out, separator);
        writer_bytes(out, part.name.text, part.name.length);
    }
}

bool dotted_name_matches(struct span glob, struct span name, enum letter_case letter_case)
{
    return glob_matches(reader_of(glob.text, glob.length), reader_of(name.text, name.length),
                        letter_case == CASE_ANY);
}

bool dotted_name_ends_with(struct span glob, struct span name, enum letter_case letter_case)
{
    return glob_matches_end(reader_of(glob.text, glob.length), reader_of(name.text, name.length),
                            letter_case == CASE_ANY);
}
