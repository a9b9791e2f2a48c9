/* condition  = all { "||" all }
 * all        = comparison { "&&" comparison }
 * comparison = unary [ ("==" | "!=" | "<" | "<=" | ">" | ">=") unary ]
 * unary      = "!" unary | primary { "." name | "[" literal "]" } [ "." method "(" condition ")" ]
 * primary    = literal | name | "(" condition ")" */
#include "agent/conditions/syntax.h"

#include "agent/conditions/lexer.h"
#include "agent/support/nearest.h"
#include "profiler/shared/base/unicode.h"

#include <ctype.h>

struct parser {
    struct lexer lexer;
    const struct source *source;
    struct arena *arena;
    struct error *err;
    unsigned level;
};

static struct syntax *parse_chain(struct parser *parser, enum opcode opcode);

static bool advance(struct parser *parser)
{
    return lexer_next(&parser->lexer, parser->err);
}

static bool expected(struct parser *parser, const char *what)
{
    static const char *const advice[][2] = {
        {"and", "write &&"}, {"AND", "write &&"},           {"or", "write ||"},
        {"OR", "write ||"},  {"is", "write == or != null"},
    };
    struct source_span span = parser->lexer.span;
    if (parser->lexer.kind == TOKEN_END)
        return source_error(parser->source, span, parser->err, "expected %s, but the text ends",
                            what);
    source_error(parser->source, span, parser->err, "expected %s, not %.*s", what,
                 SPAN_TEXT(parser->source, span));
    for (size_t i = 0; i < COUNT_OF(advice); i++)
        if (lexer_is(&parser->lexer, advice[i][0]))
            error_append(parser->err, "; %s", advice[i][1]);
    return false;
}

/* Consumes a closing bracket, which then ends `span`. */
static bool close_with(struct parser *parser, enum token_kind kind, struct source_span *span)
{
    if (parser->lexer.kind != kind)
        return expected(parser, kind == TOKEN_CLOSE ? ")" : "]");
    span->end = parser->lexer.span.end;
    return advance(parser);
}

static void *take(struct parser *parser, size_t size)
{
    void *memory = arena_allocate(parser->arena, 1, size);
    if (!memory)
        error_out_of_memory(parser->err);
    return memory;
}

static struct syntax *make(struct parser *parser, enum opcode opcode, struct source_span span)
{
    struct syntax *syntax = take(parser, sizeof *syntax);
    if (syntax)
        *syntax = (struct syntax){.opcode = opcode, .span = span};
    return syntax;
}

static struct syntax *make_pair(struct parser *parser, enum opcode opcode, struct syntax *left,
                                struct syntax *right)
{
    struct syntax *pair =
        make(parser, opcode, (struct source_span){left->span.start, right->span.end});
    if (pair) {
        pair->first = left;
        left->next = right;
    }
    return pair;
}

/* Consumes the token that opens a level. The caller leaves it. */
static bool enter_level(struct parser *parser)
{
    if (++parser->level > SYNTAX_MAX_LEVELS)
        return source_error(parser->source, parser->lexer.span, parser->err,
                            "a condition nests at most %d levels deep", SYNTAX_MAX_LEVELS);
    return advance(parser);
}

/* Text and names */

static bool set_text(struct syntax *syntax, struct reader units, struct arena *arena)
{
    struct writer utf8 = {0};
    utf8_from_utf16(&utf8, units.next, units.left / sizeof(uint16_t));
    syntax->opcode = OP_TEXT;
    syntax->units = reader_of(arena_copy(arena, units.next, units.left), units.left);
    syntax->text = arena_copy(arena, utf8.data, utf8.size);
    arena->failed |= utf8.failed || units.failed;
    writer_free(&utf8);
    return !arena->failed;
}

bool syntax_is_name(const struct syntax *syntax)
{
    if (syntax->opcode != OP_PATH || syntax->root != ROOT_PARAMETER)
        return false;
    for (const struct syntax_step *step = syntax->steps; step; step = step->next)
        if (step->kind != STEP_MEMBER)
            return false;
    return true;
}

bool syntax_make_text(struct syntax *name, bool whole, struct arena *arena)
{
    struct writer units = {0};
    utf16_from_utf8(&units, name->parameter);
    for (const struct syntax_step *step = name->steps; step; step = step->next) {
        if (whole)
            writer_u16(&units, '.');
        else
            writer_rewind(&units, 0);
        utf16_from_utf8(&units, step->name);
    }
    bool made = set_text(name, writer_contents(&units), arena);
    writer_free(&units);
    return made;
}

static const char *take_name(struct parser *parser)
{
    struct source_span span = parser->lexer.span;
    span.start += parser->source->text[span.start] == '@';
    char *name =
        arena_copy(parser->arena, parser->source->text + span.start, span.end - span.start);
    if (name)
        utf8_repair(name);
    else
        error_out_of_memory(parser->err);
    return name;
}

static bool read_name(struct parser *parser, struct syntax *syntax)
{
    static const struct {
        const char *text;
        enum opcode opcode;
        enum path_root root;
    } words[] = {
        {"null", OP_NULL, 0},
        {"false", OP_FALSE, 0},
        {"true", OP_TRUE, 0},
        {"this", OP_PATH, ROOT_THIS},
        {"$return", OP_PATH, ROOT_RETURN},
        {"$exception", OP_PATH, ROOT_EXCEPTION},
        {"$duration", OP_PATH, ROOT_DURATION},
    };
    syntax->root_span = syntax->span;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (lexer_is(&parser->lexer, words[i].text)) {
            syntax->opcode = words[i].opcode;
            syntax->root = words[i].root;
            return true;
        }
    }
    if (parser->source->text[syntax->span.start] == '$')
        return expected(parser, "$return, $exception or $duration");
    syntax->parameter = take_name(parser);
    return syntax->parameter;
}

/* Operands */

static struct syntax *parse_group(struct parser *parser)
{
    uint32_t start = parser->lexer.span.start;
    struct syntax *inner = enter_level(parser) ? parse_chain(parser, OP_OR) : NULL;
    if (!inner || !close_with(parser, TOKEN_CLOSE, &inner->span))
        return NULL;
    inner->span.start = start;
    parser->level--;
    return inner;
}

static struct syntax *parse_primary(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer->kind == TOKEN_OPEN)
        return parse_group(parser);
    struct syntax *syntax = make(parser, OP_PATH, lexer->span);
    if (!syntax)
        return NULL;
    bool read = true;
    if (lexer->kind == TOKEN_NUMBER) {
        syntax->opcode = OP_NUMBER;
        syntax->number = lexer->number;
    } else if (lexer->kind == TOKEN_TEXT) {
        read = set_text(syntax, writer_contents(&lexer->units), parser->arena) ||
               error_out_of_memory(parser->err);
    } else {
        read = lexer->kind == TOKEN_NAME ? read_name(parser, syntax) : expected(parser, "a value");
    }
    return read && advance(parser) ? syntax : NULL;
}

static bool add_step(struct parser *parser, struct syntax *path, struct syntax_step step)
{
    if (path->opcode != OP_PATH || path->root == ROOT_DURATION)
        return source_error(parser->source, step.span, parser->err, "%.*s has no members or items",
                            SPAN_TEXT(parser->source, path->span));
    if (++path->step_count > BYTECODE_MAX_STEPS)
        return source_error(parser->source, step.span, parser->err,
                            "a path goes at most %d levels deep", BYTECODE_MAX_STEPS);
    struct syntax_step **link = &path->steps;
    while (*link)
        link = &(*link)->next;
    *link = take(parser, sizeof step);
    if (*link)
        **link = step;
    path->span.end = step.span.end;
    return *link;
}

static struct syntax *parse_unary(struct parser *parser);

static bool parse_index(struct parser *parser, struct syntax *path)
{
    struct syntax_step step = {.kind = STEP_INDEX, .span = parser->lexer.span};
    step.index = enter_level(parser) ? parse_unary(parser) : NULL;
    if (!step.index)
        return false;
    if (syntax_is_name(step.index) && isupper((uint8_t)step.index->parameter[0]) &&
        !syntax_make_text(step.index, false, parser->arena))
        return error_out_of_memory(parser->err);
    if (step.index->opcode >= OP_PATH)
        return source_error(parser->source, step.index->span, parser->err,
                            "an index is a number, a string in quotes or an enum's name");
    parser->level--;
    return close_with(parser, TOKEN_CLOSE_INDEX, &step.span) && add_step(parser, path, step);
}

/* At the parenthesis after a name. */
static struct syntax *parse_call(struct parser *parser, struct syntax *receiver,
                                 struct syntax_step method)
{
    static const char *const names[] = {"Contains", "StartsWith", "EndsWith", "ContainsKey"};
    static const enum opcode opcodes[] = {OP_CONTAINS, OP_STARTS_WITH, OP_ENDS_WITH, OP_CONTAINS};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(method.name, names[i]) != 0)
            continue;
        if (receiver->opcode > OP_PATH) {
            source_error(parser->source, method.span, parser->err,
                         "%s needs text or a collection before it", method.name);
            return NULL;
        }
        struct syntax *argument = parse_group(parser);
        struct syntax *call = argument ? make_pair(parser, opcodes[i], receiver, argument) : NULL;
        if (call)
            argument->span = (struct source_span){argument->span.start + 1, argument->span.end - 1};
        return call;
    }
    bool is_property = strcmp(method.name, "Count") == 0 || strcmp(method.name, "Length") == 0;
    source_error(parser->source, method.span, parser->err,
                 is_property ? "write %s without parentheses"
                             : "a condition runs none of the app's code, so it cannot call %s",
                 method.name);
    if (!is_property)
        nearest_suggest(parser->err, method.name, names, COUNT_OF(names));
    return NULL;
}

static struct syntax *parse_member(struct parser *parser, struct syntax *owner)
{
    if (!advance(parser) || (parser->lexer.kind != TOKEN_NAME && !expected(parser, "a name")))
        return NULL;
    struct syntax_step step = {
        .kind = lexer_is(&parser->lexer, "$type") ? STEP_TYPE : STEP_MEMBER,
        .span = parser->lexer.span,
        .name = take_name(parser),
    };
    if (!step.name || !advance(parser))
        return NULL;
    if (parser->lexer.kind == TOKEN_OPEN)
        return parse_call(parser, owner, step);
    if (owner->root == ROOT_EXCEPTION && !owner->steps && strcmp(step.name, "Type") == 0)
        step.kind = STEP_TYPE;
    return add_step(parser, owner, step) ? owner : NULL;
}

static struct syntax *parse_not(struct parser *parser)
{
    struct syntax *negation = make(parser, OP_NOT, parser->lexer.span);
    if (!negation || !enter_level(parser))
        return NULL;
    negation->first = parse_unary(parser);
    if (!negation->first)
        return NULL;
    parser->level--;
    negation->span.end = negation->first->span.end;
    return negation;
}

static struct syntax *parse_unary(struct parser *parser)
{
    if (parser->lexer.opcode == OP_NOT)
        return parse_not(parser);
    struct syntax *syntax = parse_primary(parser);
    while (syntax) {
        if (parser->lexer.kind == TOKEN_DOT)
            syntax = parse_member(parser, syntax);
        else if (parser->lexer.kind != TOKEN_OPEN_INDEX)
            break;
        else if (!parse_index(parser, syntax))
            return NULL;
    }
    return syntax;
}

/* Operators */

static struct syntax *parse_comparison(struct parser *parser)
{
    struct syntax *left = parse_unary(parser);
    enum opcode opcode = parser->lexer.opcode;
    if (!left || opcode < OP_EQUAL)
        return left;
    struct syntax *right = advance(parser) ? parse_unary(parser) : NULL;
    if (!right)
        return NULL;
    if (parser->lexer.opcode < OP_EQUAL)
        return make_pair(parser, opcode, left, right);
    source_error(parser->source, parser->lexer.span, parser->err,
                 "comparisons cannot be chained; join them with &&, or use parentheses");
    return NULL;
}

static struct syntax *parse_link(struct parser *parser, enum opcode opcode)
{
    return opcode == OP_OR ? parse_chain(parser, OP_AND) : parse_comparison(parser);
}

static struct syntax *parse_chain(struct parser *parser, enum opcode opcode)
{
    struct syntax *last = parse_link(parser, opcode);
    if (!last || parser->lexer.opcode != opcode)
        return last;
    struct syntax *chain = make(parser, opcode, last->span);
    if (!chain)
        return NULL;
    for (chain->first = last; parser->lexer.opcode == opcode; last = last->next) {
        last->next = advance(parser) ? parse_link(parser, opcode) : NULL;
        if (!last->next)
            return NULL;
    }
    chain->span.end = last->span.end;
    return chain;
}

static bool check_length(const struct source *source, struct error *err)
{
    /* No character takes more than four bytes. */
    uint32_t size = (uint32_t)strnlen(source->text, 4 * SYNTAX_MAX_CHARACTERS + 1);
    if (size <= 4 * SYNTAX_MAX_CHARACTERS &&
        source_count_characters(source->text, (struct source_span){0, size}) <=
            SYNTAX_MAX_CHARACTERS)
        return true;
    return error_set(err, ERR_INVALID, "%s holds at most 4,096 characters; shorten it",
                     source->item < 0 ? "a condition" : "a path");
}

struct syntax *syntax_parse_condition(const struct source *source, struct arena *arena,
                                      struct error *err)
{
    struct parser parser = {.lexer.source = source, .source = source, .arena = arena, .err = err};
    struct syntax *syntax =
        check_length(source, err) && advance(&parser) ? parse_chain(&parser, OP_OR) : NULL;
    if (syntax && parser.lexer.kind != TOKEN_END && !expected(&parser, "an operator"))
        syntax = NULL;
    writer_free(&parser.lexer.units);
    return syntax;
}

struct syntax *syntax_parse_path(const struct source *source, struct arena *arena,
                                 struct error *err)
{
    struct syntax *syntax = syntax_parse_condition(source, arena, err);
    if (!syntax || syntax->opcode == OP_PATH)
        return syntax;
    source_error(source, syntax->span, err,
                 "expected a path, such as order.Lines[0].Sku; a test goes in `when`");
    return NULL;
}
