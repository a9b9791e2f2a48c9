#include "agent/methods/match_parameters.h"

#include "profiler/shared/image/names.h"
#include "profiler/shared/image/parameters.h"

#include <ctype.h>

enum {
    MAX_SPELLING_BYTES = 2048,
    MAX_TUPLE_ITEMS = 7, /* the rest of a longer tuple is a tuple in the eighth place */
};

struct comparison {
    const struct metadata *md;
    uint32_t method;
    enum letter_case letter_case;
    enum parameter_fit *fit;
};

static bool same_type(const struct comparison *c, struct span typed, struct reader type);

static struct span written(const struct writer *w)
{
    return (struct span){(const char *)w->data, w->size};
}

static bool equal_but_for_blanks(struct span a, struct span b)
{
    for (;; a = span_between(a.text + 1, span_end(a)), b = span_between(b.text + 1, span_end(b))) {
        a = span_trim(a);
        b = span_trim(b);
        if (a.length == 0 || b.length == 0 || a.text[0] != b.text[0])
            return a.length == 0 && b.length == 0;
    }
}

static bool is_our_spelling(const struct comparison *c, struct span typed, struct reader type,
                            enum name_style style)
{
    char storage[MAX_SPELLING_BYTES];
    struct writer spelling = writer_fixed(storage, sizeof storage);
    names_type(&spelling, c->md, type, c->method, style);
    return equal_but_for_blanks(typed, written(&spelling));
}

/* "int count" and "List<int> items" lose their last word; "int []" does not. */
static struct span without_name(struct span typed)
{
    struct span name = span_last_word(typed);
    bool identifier = name.length > 0 && (isalpha((unsigned char)name.text[0]) ||
                                          strchr("_@", name.text[0]) || name.text[0] & 0x80);
    bool named = identifier && name.text != typed.text && !memchr(name.text, '<', name.length);
    return named ? span_trim(span_between(typed.text, name.text)) : typed;
}

/* Consumes as many of `types` as `typed` lists. An item left empty, as in List<>, fits any. */
static bool same_arguments(const struct comparison *c, struct span typed, struct type_list *types)
{
    for (struct span item; span_next_item(&typed, &item); types->count--)
        if (types->count == 0 ||
            !same_type(c, without_name(item), signature_next_type(&types->types)))
            return false;
    return true;
}

static bool same_tuple(const struct comparison *c, struct span items, struct signature_type type)
{
    if (type.element != ELEMENT_GENERICINST ||
        !starts_with(metadata_name(c->md, type.token), "ValueTuple`"))
        return false;
    struct span item;
    for (uint32_t i = 0; i < MIN_OF(type.arguments.count, MAX_TUPLE_ITEMS); i++)
        if (!span_next_item(&items, &item) ||
            !same_type(c, without_name(item), signature_next_type(&type.arguments.types)))
            return false;
    if (type.arguments.count <= MAX_TUPLE_ITEMS)
        return !items.text;
    struct signature_type rest;
    return signature_decode_type(signature_next_type(&type.arguments.types), &rest) &&
           same_tuple(c, items, rest);
}

/* Removes a final "[]" or "[,]" and returns its rank, or 0. */
static uint32_t take_brackets(struct span *typed)
{
    struct span rest = *typed;
    if (!span_take_suffix(&rest, "]"))
        return 0;
    uint32_t rank = 1;
    while (span_take_suffix(&rest, ","))
        rank++;
    if (!span_take_suffix(&rest, "["))
        return 0;
    *typed = rest;
    return rank;
}

/* Reflection and stack traces put the outermost array's brackets last, and C# puts them first.
 * is_our_spelling has tried the way of C#, so a jagged array that matches here does so loosely. */
static bool same_array(const struct comparison *c, struct span typed, struct reader type)
{
    uint32_t first_rank = 0;
    for (uint32_t rank; (rank = take_brackets(&typed)) > 0;) {
        struct signature_type layer;
        if (!signature_decode_type(type, &layer) ||
            (layer.element != ELEMENT_SZARRAY && layer.element != ELEMENT_ARRAY) ||
            rank != (layer.element == ELEMENT_ARRAY ? layer.number : 1))
            return false;
        first_rank = first_rank > 0 ? first_rank : rank;
        if (rank != first_rank)
            *c->fit = PARAMETERS_FIT_LOOSELY;
        type = layer.inner;
    }
    return same_type(c, typed, type);
}

static bool is_nullable(const struct comparison *c, const struct signature_type *type)
{
    return metadata_type_is(c->md, type->token, "System", "Nullable`1");
}

/* On a reference type or a generic parameter, "?" is only an annotation. */
static bool same_nullable(const struct comparison *c, struct span inner, struct reader type,
                          const struct signature_type *decoded)
{
    if (is_nullable(c, decoded))
        return same_type(c, inner, signature_type_at(decoded->arguments, 0));
    bool primitive = decoded->element < ELEMENT_STRING || decoded->element == ELEMENT_I ||
                     decoded->element == ELEMENT_U;
    return !primitive && !decoded->value_type && same_type(c, inner, type);
}

/* "System.Int32" or "Int32" for int. */
static bool names_primitive(struct span name, enum element element)
{
    span_take_prefix(&name, "System.");
    const char *keyword = names_keyword_of_type(name.text, name.length);
    if (span_is(name, "dynamic"))
        keyword = "object";
    return keyword && names_keyword(element) && strcmp(keyword, names_keyword(element)) == 0;
}

/* A name with no generic arguments at all fits every instance. */
static bool same_generics(const struct comparison *c, struct span typed,
                          const struct signature_type *type)
{
    struct type_list rest = type->arguments;
    bool listed = false;
    struct dotted_part part = {.arity = ARITY_UNKNOWN};
    while (dotted_name_next(&typed, &part)) {
        if (part.arguments.text && !same_arguments(c, part.arguments, &rest))
            return false;
        listed |= part.arguments.text != NULL;
    }
    uint32_t arity;
    source_name_of_type(metadata_name(c->md, type->token), &arity);
    return listed ? rest.count == 0 : part.arity == ARITY_UNKNOWN || part.arity == (int)arity;
}

static bool same_named_type(const struct comparison *c, struct span typed, struct reader type,
                            const struct signature_type *decoded)
{
    char name_storage[MAX_SPELLING_BYTES], path_storage[MAX_SPELLING_BYTES];
    struct writer name = writer_fixed(name_storage, sizeof name_storage);
    struct writer path = writer_fixed(path_storage, sizeof path_storage);
    span_take_prefix(&typed, "global::");
    dotted_name_write(&name, typed);
    if (decoded->token != 0)
        names_type_path(&path, c->md, decoded->token);
    else if (names_primitive(written(&name), decoded->element))
        return true;
    else
        names_type(&path, c->md, type, c->method, NAME_SHORT);
    if (decoded->token == 0)
        return dotted_name_matches(written(&name), written(&path), c->letter_case);
    return dotted_name_ends_with(written(&name), written(&path), c->letter_case) &&
           same_generics(c, typed, decoded);
}

/* Each level of recursion takes a layer off `type`, whose depth decoding has bounded, or a "?" off
 * `typed`, of which no two may be adjacent. */
static bool same_type(const struct comparison *c, struct span typed, struct reader type)
{
    typed = span_trim(typed);
    struct signature_type decoded;
    if (!signature_decode_type(type, &decoded))
        return false;
    if (typed.length == 0 || span_is(typed, "*") || is_our_spelling(c, typed, type, NAME_SHORT) ||
        is_our_spelling(c, typed, type, NAME_FULL))
        return true;

    struct span inner = typed;
    if (take_brackets(&inner) > 0)
        return same_array(c, typed, type);
    if (span_take_suffix(&inner, "?")) {
        inner = span_trim(inner);
        return !span_take_suffix(&(struct span){inner.text, inner.length}, "?") &&
               same_nullable(c, inner, type, &decoded);
    }
    if (span_take_suffix(&inner, "*")) /* a pointer rather than a wildcard */
        return decoded.element == ELEMENT_PTR && same_type(c, inner, decoded.inner);
    if (span_take_prefix(&inner, "(") && span_take_suffix(&inner, ")"))
        return same_tuple(c, inner, decoded);
    return same_named_type(c, typed, type, &decoded);
}

/* Leaves just the type of `ref int count`, `Int32& count` or `int count = 1`. */
static struct span declared_type(struct span typed, bool *by_reference)
{
    const char *value = span_find_outside_brackets(typed, "=");
    if (value)
        typed = span_trim(span_between(typed.text, value));
    *by_reference = false;
    for (;; typed = span_trim(typed)) {
        if (span_take_prefix(&typed, "ref ") || span_take_prefix(&typed, "out ") ||
            span_take_prefix(&typed, "in "))
            *by_reference = true;
        else if (!span_take_prefix(&typed, "this ") && !span_take_prefix(&typed, "params ") &&
                 !span_take_prefix(&typed, "scoped ") && !span_take_prefix(&typed, "readonly "))
            break;
    }
    *by_reference |= span_take_suffix(&typed, " ByRef");
    typed = without_name(typed);
    *by_reference |= span_take_suffix(&typed, "&");
    return typed;
}

static bool next_in_source(struct parameters *list, struct parameter *out)
{
    while (parameters_next(list, out))
        if (!out->closure)
            return true;
    return false;
}

/* A stack trace gives a function pointer no type, just a name. */
static bool is_unspelled(struct span item, const struct parameter *parameter)
{
    return signature_element(parameter->type) == ELEMENT_FNPTR && span_is(item, parameter->name);
}

enum parameter_fit match_parameters(struct span typed, const struct metadata *md, uint32_t method,
                                    enum letter_case letter_case)
{
    enum parameter_fit fit = PARAMETERS_FIT;
    struct comparison c = {md, method, letter_case, &fit};
    struct parameters list;
    struct parameter parameter;
    if (!parameters_begin(&list, md, method))
        return PARAMETERS_DIFFER;
    if (typed.length == 0)
        typed.text = NULL;

    for (struct span item; span_next_item(&typed, &item);) {
        if (!typed.text && (span_is(item, "*") || span_is(item, "...")))
            return fit;
        if (span_take_prefix(&item, "<>c__DisplayClass"))
            continue;
        bool by_reference;
        struct span type = declared_type(item, &by_reference);
        if (!next_in_source(&list, &parameter) ||
            (by_reference && parameter.passing == PASS_BY_VALUE) ||
            !(is_unspelled(item, &parameter) || same_type(&c, type, parameter.type)))
            return PARAMETERS_DIFFER;
        if (!by_reference && parameter.passing != PASS_BY_VALUE)
            fit = PARAMETERS_FIT_LOOSELY;
    }
    return next_in_source(&list, &parameter) ? PARAMETERS_DIFFER : fit;
}
