#include "agent/conditions/checker.h"

#include "agent/conditions/matching.h"
#include "agent/support/distinct.h"
#include "profiler/shared/secrets/secret_scan.h"

#include <ctype.h>

/* Forgets the types of the last method. False if this one's metadata cannot be read. */
static bool enter_method(struct checker *checker, size_t index, struct error *err,
                         struct path_context *out)
{
    struct catalog *catalog = checker->declarations.catalog;
    struct catalog_module *module = catalog_find(catalog, checker->methods[index].module_id);
    arena_free(&checker->declarations.types);
    *out = (struct path_context){.source = checker->source,
                                 .declarations = &checker->declarations,
                                 .secrets = checker->secrets,
                                 .module = module,
                                 .md = module ? catalog_metadata(catalog, module, err) : NULL,
                                 .method = checker->methods[index].token,
                                 .line = checker->lines ? checker->lines[index] : NULL,
                                 .err = err};
    if (!module)
        error_set(err, ERR_NOT_FOUND, "a method's module has been unloaded");
    return out->md;
}

/* Warnings */

/* Takes the sentence, and leaves it out if it has been said. */
static void warn(struct checker *checker, struct writer *sentence)
{
    distinct_add_string(checker->warnings, writer_as_text(sentence));
    writer_free(sentence);
}

static void warn_unchecked(struct checker *checker, const struct syntax *path,
                           const struct path_context *context)
{
    const struct declared *owner = context->unchecked_owner;
    struct source_span whole = {path->root_span.start, context->unchecked->span.end};
    struct writer sentence = {0};
    writer_format(&sentence,
                  "%.*s cannot be checked in advance, as %s%s%s; it is null where the "
                  "value has no such readable member or item.",
                  SPAN_TEXT(checker->source, whole),
                  owner->unloaded ? "the assembly of " : "the declared type is ", owner->name,
                  owner->unloaded ? " is not loaded yet" : "");
    warn(checker, &sentence);
}

static void warn_partly(struct checker *checker, const struct syntax *path, size_t failures,
                        const struct error *example)
{
    struct writer sentence = {0};
    writer_format(&sentence, "%.*s cannot be read in %zu of the %zu %s (%s).",
                  SPAN_TEXT(checker->source, path->span), failures, checker->method_count,
                  checker->lines               ? "places"
                  : checker_has_calls(checker) ? "methods"
                                               : "matches",
                  example->detail);
    warn(checker, &sentence);
}

/* Paths */

uint16_t checker_parameter_index(const struct checker *checker, size_t method, const char *name)
{
    if (checker->lines)
        return paths_variable_index(checker->lines[method], name);
    const struct metadata *md =
        catalog_metadata_of(checker->declarations.catalog, checker->methods[method]);
    return md ? paths_parameter_index(md, checker->methods[method].token, name)
              : BYTECODE_NO_PARAMETER;
}

bool checker_check_path(struct checker *checker, struct syntax *path)
{
    struct error problem, furthest = {0};
    uint32_t most_found = 0;
    size_t failures = 0;
    bool warned = false;
    for (size_t i = 0; i < checker->method_count; i++) {
        struct path_context context;
        if (!enter_method(checker, i, &problem, &context) || !paths_type(&context, path)) {
            if (failures++ == 0 || context.parts_found > most_found)
                furthest = problem;
            most_found = MAX_OF(most_found, context.parts_found);
        } else if (context.unchecked && !warned) {
            warn_unchecked(checker, path, &context);
            warned = true;
        }
    }
    if (failures > 0 && failures == checker->method_count) {
        *checker->err = furthest;
        return false;
    }
    if (failures > 0)
        warn_partly(checker, path, failures, &furthest);
    return true;
}

/* False if it is a path that this method lacks. */
static bool side_in(struct path_context *context, struct syntax *syntax, struct side *out)
{
    *out = (struct side){.syntax = syntax};
    if (syntax->opcode < OP_PATH)
        return true;
    out->type = syntax->opcode == OP_PATH ? paths_type(context, syntax) : &declared_bool;
    return out->type;
}

/* Names of constants and types */

static bool is_free_name(struct checker *checker, const struct syntax *syntax)
{
    if (!syntax_is_name(syntax))
        return false;
    for (size_t i = 0; i < checker->method_count; i++)
        if (checker_parameter_index(checker, i, syntax->parameter) != BYTECODE_NO_PARAMETER)
            return false;
    return true;
}

/* The sort of what `other` would compare a name with: an enum, a type, open, or else null. */
static enum sort sort_beside(struct checker *checker, enum opcode opcode, struct syntax *other)
{
    enum sort found = SORT_NULL;
    for (size_t i = 0; i < checker->method_count && other->opcode == OP_PATH; i++) {
        struct error ignored;
        struct path_context context;
        const struct declared *type =
            enter_method(checker, i, &ignored, &context) ? paths_type(&context, other) : NULL;
        if (type && opcode == OP_CONTAINS && (type->sort == SORT_LIST || type->sort == SORT_MAP))
            type = type->sort == SORT_MAP ? type->key : type->item;
        if (type && (type->sort == SORT_ENUM || type->sort == SORT_TYPE))
            return type->sort;
        if (type && type->sort == SORT_OPEN)
            found = SORT_OPEN;
    }
    return found;
}

/* A name that is no parameter's stands for a constant or a type, where one would fit. Beside a
 * value of unknown type it takes a capital letter, so that a mistyped parameter is still an error.
 */
static bool settle_name(struct checker *checker, enum opcode opcode, struct syntax *name,
                        struct syntax *other)
{
    if (!is_free_name(checker, name))
        return true;
    enum sort sort = sort_beside(checker, opcode, other);
    bool capital = isupper((uint8_t)name->parameter[0]);
    if (sort == SORT_NULL || (!capital && (sort != SORT_ENUM || name->steps)))
        return true;
    return syntax_make_text(name, sort == SORT_TYPE, checker->arena) ||
           error_out_of_memory(checker->err);
}

/* Tests */

static bool check_operand(struct checker *checker, struct syntax *syntax)
{
    if (syntax->opcode < OP_PATH)
        return true;
    return syntax->opcode == OP_PATH ? checker_check_path(checker, syntax)
                                     : checker_check_condition(checker, syntax);
}

/* Passes if the types fit in some method, or if no method has both sides. */
NEVER_INLINE static bool check_sides(struct checker *checker, struct syntax *test)
{
    bool refused = false;
    for (size_t i = 0; i < checker->method_count; i++) {
        struct error problem;
        struct path_context context;
        struct side left, right;
        if (!enter_method(checker, i, &problem, &context) ||
            !side_in(&context, test->first, &left) || !side_in(&context, test->first->next, &right))
            continue;
        if (matching_check(checker->source, test->opcode, left, right, &problem))
            return true;
        if (!refused)
            *checker->err = problem;
        refused = true;
    }
    return !refused;
}

/* A request is stored and shown, and whether it matches would tell the secret. */
static bool check_no_secret(struct checker *checker, const struct syntax *side)
{
    return side->opcode != OP_TEXT || !checker->secrets ||
           !secret_scan_finds_any(checker->secrets, side->text) ||
           error_set(checker->err, ERR_INVALID,
                     "a text in `when` holds a secret, which a condition cannot read; compare "
                     "the part before it with StartsWith");
}

static bool check_test(struct checker *checker, struct syntax *test)
{
    struct syntax *left = test->first, *right = left->next;
    if (!check_no_secret(checker, left) || !check_no_secret(checker, right) ||
        !settle_name(checker, test->opcode, right, left) ||
        (test->opcode < OP_CONTAINS && !settle_name(checker, test->opcode, left, right)) ||
        !check_operand(checker, left))
        return false;
    if (check_operand(checker, right))
        return check_sides(checker, test);
    if (syntax_is_name(right) && !right->steps && is_free_name(checker, right))
        error_append(checker->err, ". If it is text, put it in quotes");
    return false;
}

NEVER_INLINE static bool check_truth(struct checker *checker, struct syntax *value)
{
    if (value->opcode == OP_TRUE || value->opcode == OP_FALSE)
        return true;
    for (size_t i = 0; i < checker->method_count && value->opcode == OP_PATH; i++) {
        struct error ignored;
        struct path_context context;
        const struct declared *type =
            enter_method(checker, i, &ignored, &context) ? paths_type(&context, value) : NULL;
        if (type && (type->sort == SORT_BOOL || type->sort == SORT_OPEN))
            return true;
    }
    return source_error(checker->source, value->span, checker->err,
                        "%.*s is neither true nor false; compare it with something, as in "
                        "`%.*s != null`",
                        SPAN_TEXT(checker->source, value->span),
                        SPAN_TEXT(checker->source, value->span));
}

bool checker_check_condition(struct checker *checker, struct syntax *condition)
{
    if (condition->opcode <= OP_PATH)
        return check_operand(checker, condition) && check_truth(checker, condition);
    if (condition->opcode >= OP_EQUAL)
        return check_test(checker, condition);
    for (struct syntax *part = condition->first; part; part = part->next)
        if (!checker_check_condition(checker, part))
            return false;
    return true;
}
