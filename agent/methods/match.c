#include "agent/methods/match.h"

#include "agent/methods/match_parameters.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/state_machine.h"

#include <ctype.h>

enum {
    SCORE_MATCH = 1,
    SCORE_EXACT_PARAMETERS = 1,
    SCORE_WHOLE_NAME = 2,
};

struct candidate {
    const struct metadata *md;
    uint32_t method;
    const char *raw_name;
    struct source_name source;
};

static struct span part_span(struct name_part part)
{
    return (struct span){part.text, part.length};
}

static struct span type_name(const struct metadata *md, uint32_t type, uint32_t *arity)
{
    return part_span(source_name_of_type(metadata_name(md, type), arity));
}

/* For an extension block C# declares each member twice: as a static method of the class around it,
 * and as one that never runs in a type of this name. */
static bool is_extension_skeleton(const struct metadata *md, uint32_t method)
{
    const char *name = metadata_name(md, metadata_owner(md, method));
    return starts_with(name, "<G>$") || starts_with(name, "<M>$");
}

bool match_is_scaffolding(const struct metadata *md, uint32_t method)
{
    uint32_t type = metadata_owner(md, method);
    const char *name = metadata_name(md, type);
    if (starts_with(name, "<>c") || starts_with(name, "_Closure$__"))
        return *metadata_name(md, method) == '.';
    if (made_type_is_task_glue(md, method) || is_extension_skeleton(md, method))
        return true;
    enum made_kind kind = made_type_of(md, type).kind;
    if (kind == MADE_NONE || kind == MADE_FSHARP_CLOSURE)
        return kind == MADE_FSHARP_CLOSURE && *metadata_name(md, method) == '.';
    /* No one writes a type of such a name, which spares the search for its method. */
    return *name == '<' || state_machine_source(md, type) != 0;
}

static bool contains(struct reader text, struct span word, enum letter_case letter_case)
{
    if (letter_case == CASE_EXACT)
        return text.left > 0 && memmem(text.next, text.left, word.text, word.length);
    for (size_t i = 0; i + word.length <= text.left; i++)
        if ((text.next[i] | 0x20) == (word.text[0] | 0x20) &&
            strncasecmp((const char *)text.next + i, word.text, word.length) == 0)
            return true;
    return false;
}

/* Every run of letters in a name that we spell comes from the metadata, but for "lambda". */
bool match_is_possible(const struct matcher *m, const struct metadata *md)
{
    static const char lambda[] = "lambda";
    for (const char *next = m->pattern->name.text; *next;) {
        struct span word = {next, 0};
        while (isalpha((unsigned char)next[word.length]))
            word.length++;
        next += MAX_OF(word.length, 1);
        if (word.length > 0 && !contains(reader_of(lambda, strlen(lambda)), word, m->letter_case) &&
            !contains(metadata_strings(md), word, m->letter_case))
            return false;
    }
    return true;
}

/* Spares most methods the spelling of their names. */
static bool may_match(const struct matcher *m, const char *raw_name)
{
    const char *last_part = m->pattern->last_part.text;
    if (m->pattern->wildcard || *raw_name == '.')
        return true;
    if (*raw_name == '<' && strncasecmp(last_part, "lambda-", strlen("lambda-")) == 0)
        return true;
    return (m->letter_case == CASE_ANY ? strcasestr : strstr)(raw_name, last_part) != NULL;
}

static struct span spelled(const struct matcher *m)
{
    return (struct span){m->name.data ? (const char *)m->name.data : "", m->name.size};
}

/* The parts of the pattern before the one that has the first wildcard. */
static struct span literal_parts(const struct pattern *pattern)
{
    const char *star = memchr(pattern->name.text, '*', pattern->name.length);
    const char *dot = star ? memrchr(pattern->name.text, '.', star - pattern->name.text) : NULL;
    return span_between(pattern->name.text, dot ? dot : pattern->name.text);
}

static bool names_a_type_around(const struct matcher *m, const struct candidate *c)
{
    struct span parts = literal_parts(m->pattern);
    struct span last = span_take_last_part(&parts, ".");
    uint32_t type = c->source.type, arity;
    for (size_t depth = 0; type != 0 && depth < METADATA_MAX_NESTING; depth++) {
        if (dotted_name_matches(last, type_name(c->md, type, &arity), m->letter_case))
            return true;
        type = metadata_enclosing_type(c->md, type);
    }
    return false;
}

static bool spelling_matches(const struct matcher *m)
{
    return (m->start == START_AT_NAMESPACE ? dotted_name_matches : dotted_name_ends_with)(
        m->pattern->name, spelled(m), m->letter_case);
}

static void spell_type(struct matcher *m, const struct metadata *md, uint32_t type)
{
    m->name.size = 0;
    names_type_path(&m->name, md, type);
    writer_text(&m->name, ".");
}

static bool alias_matches(struct matcher *m, const struct candidate *c, struct span member)
{
    spell_type(m, c->md, c->source.type);
    dotted_name_write(&m->name, member);
    return spelling_matches(m);
}

/* Order.Order and Order.ctor. The type's name alone is not enough. */
static bool constructor_matches(struct matcher *m, const struct candidate *c)
{
    uint32_t arity;
    if (m->pattern->wildcard || m->pattern->last_part.text == m->pattern->name.text)
        return false;
    return alias_matches(m, c, span_of(c->raw_name + 1)) ||
           (strcmp(c->raw_name, ".ctor") == 0 &&
            alias_matches(m, c, type_name(c->md, c->source.type, &arity)));
}

static bool is_accessor(const struct candidate *c, struct span *member)
{
    uint32_t flags = metadata_cell(c->md, c->method, COL_METHOD_FLAGS);
    bool may_extend = flags & MEMBER_FLAG_STATIC; /* an extension's accessor is a plain method */
    return (flags & METHOD_FLAG_SPECIAL_NAME || may_extend) &&
           (span_take_prefix(member, "get_") || span_take_prefix(member, "set_") ||
            span_take_prefix(member, "add_") || span_take_prefix(member, "remove_"));
}

/* Order.IDisposable.Dispose, with as much of the interface's namespace as one likes. Without
 * "Order." it names the interface's own method, which stands for all implementations. */
static bool explicit_name_matches(struct matcher *m, const struct candidate *c)
{
    m->name.size = 0;
    dotted_name_write(&m->name, span_of(c->raw_name));
    if (dotted_name_ends_with(m->pattern->name, spelled(m), m->letter_case))
        return false;
    struct dotted_part part;
    for (struct span rest = span_of(c->raw_name);
         dotted_name_next(&rest, &part) && rest.length > 0;)
        if (alias_matches(m, c, span_between(part.name.text, span_end(rest))))
            return true;
    return false;
}

/* As reflection and stack traces have it: Program.<>c.<Main>b__0_1. */
static bool raw_name_matches(struct matcher *m, const struct candidate *c)
{
    spell_type(m, c->md, metadata_owner(c->md, c->method));
    dotted_name_write(&m->name, span_of(c->raw_name));
    return spelling_matches(m);
}

static bool other_name_matches(struct matcher *m, const struct candidate *c)
{
    const struct pattern *pattern = m->pattern;
    if (memchr(pattern->name.text, '<', pattern->name.length) ||
        memchr(pattern->name.text, '$', pattern->name.length))
        return raw_name_matches(m, c);
    if (c->source.role != ROLE_ITSELF || c->source.kind == SOURCE_LAMBDA)
        return false;
    if (c->source.kind == SOURCE_LOCAL_FUNCTION)
        return !pattern->wildcard && alias_matches(m, c, part_span(c->source.detail));
    if (*c->raw_name == '.')
        return constructor_matches(m, c);
    struct span member = part_span(c->source.member);
    if (is_accessor(c, &member) && alias_matches(m, c, member))
        return true;
    return !pattern->wildcard && explicit_name_matches(m, c);
}

static unsigned name_score(struct matcher *m, const struct candidate *c)
{
    if (c->source.role != ROLE_BODY) {
        m->name.size = 0;
        names_method(&m->name, c->md, c->method);
        if (dotted_name_matches(m->pattern->name, spelled(m), m->letter_case))
            return SCORE_MATCH + SCORE_WHOLE_NAME;
        if (spelling_matches(m))
            return SCORE_MATCH;
    }
    return other_name_matches(m, c) ? SCORE_MATCH : 0;
}

static bool type_arity_fits(const struct matcher *m, const struct candidate *c,
                            const struct dotted_part *part)
{
    bool named = false;
    uint32_t type = metadata_owner(c->md, c->method), arity;
    for (size_t depth = 0; type != 0 && depth < METADATA_MAX_NESTING; depth++) {
        if (dotted_name_matches(part->name, type_name(c->md, type, &arity), m->letter_case)) {
            if ((int)arity == part->arity)
                return true;
            named = true;
        }
        type = metadata_enclosing_type(c->md, type);
    }
    return !named; /* it is an interface, or the method around a lambda */
}

static bool arities_fit(const struct matcher *m, const struct candidate *c)
{
    struct token_range own = metadata_generic_params(c->md, c->method);
    struct dotted_part part;
    for (struct span rest = m->pattern->typed_name; dotted_name_next(&rest, &part);) {
        if (part.arity == ARITY_UNKNOWN)
            continue;
        bool of_method = rest.length == 0 && *c->raw_name != '.';
        if (of_method ? part.arity != (int)(own.end - own.first) : !type_arity_fits(m, c, &part))
            return false;
    }
    return true;
}

unsigned match_method(struct matcher *m, const struct metadata *md, uint32_t method)
{
    const struct pattern *pattern = m->pattern;
    struct candidate c = {.md = md, .method = method, .raw_name = metadata_name(md, method)};
    if (!may_match(m, c.raw_name) || is_extension_skeleton(md, method) ||
        (pattern->wildcard && match_is_scaffolding(md, method)))
        return 0;
    source_name_of(md, method, &c.source);
    if (m->start == START_AT_TYPE && !names_a_type_around(m, &c))
        return 0;
    unsigned score = name_score(m, &c);
    if (score == 0 || !arities_fit(m, &c))
        return 0;
    if (pattern->parameters.text) {
        enum parameter_fit fit = match_parameters(pattern->parameters, md, method, m->letter_case);
        if (fit == PARAMETERS_DIFFER)
            return 0;
        score += fit == PARAMETERS_FIT ? SCORE_EXACT_PARAMETERS : 0;
    }
    return pattern->wildcard ? SCORE_MATCH : score;
}
