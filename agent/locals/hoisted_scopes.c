/* The PDB has one scope for each number in these names. An optimizing compiler numbers locals and
 * closures apart, so <total>5__2 and <>8__2 may both exist, and the scope is that of either. */
#include "agent/locals/hoisted_scopes.h"

#include "agent/locals/closures.h"
#include "profiler/shared/image/method_code.h"

#include <stdlib.h>

#define LOCAL_MARK ">5__"
#define CLOSURE_MARK ">8__"

/* 0 unless the name has this mark. */
static uint32_t number_in(const char *name, const char *mark)
{
    const char *end = strrchr(name, '>');
    return *name == '<' && end && starts_with(end, mark)
               ? (uint32_t)strtoul(end + strlen(mark), NULL, 10)
               : 0;
}

bool hoisted_has_scope(const char *field_name)
{
    return number_in(field_name, LOCAL_MARK) || number_in(field_name, CLOSURE_MARK);
}

static uint32_t find_sibling(const struct metadata *md, uint32_t field, const char *mark,
                             uint32_t number)
{
    struct token_range fields = metadata_fields(md, metadata_owner(md, field));
    for (uint32_t other = fields.first; other < fields.end; other++)
        if (number_in(metadata_name(md, other), mark) == number)
            return other;
    return 0;
}

/* A machine also clears its fields as the whole method ends. */
static bool clears_at(const struct body *body, uint32_t index)
{
    const struct il_instruction *all = body->code.instructions;
    return (all[index].opcode == IL_STFLD && index > 0 && all[index - 1].opcode == IL_LDNULL) ||
           (index + 1 < body->code.instruction_count && all[index + 1].opcode == IL_INITOBJ);
}

/* From the sequence point of a closure's first use to its last use. No other takes over its field,
 * as one may a local's. */
static struct il_scope span_of_uses(const struct body *body, uint32_t closure)
{
    struct il_scope span = {0};
    uint32_t point_offset = 0;
    for (uint32_t i = 0; i < body->code.instruction_count; i++) {
        uint32_t offset = body->code.instructions[i].offset;
        point_offset = body->facts[i].starts_point ? offset : point_offset;
        if (body->facts[i].field == closure && !(span.end && clears_at(body, i)))
            span = (struct il_scope){span.end ? span.start : point_offset, offset + 1};
    }
    return span;
}

/* A class is allocated before the first statement of its block. A struct needs no such step. */
static bool may_be_scope_of(const struct body *body, struct il_scope scope, uint32_t closure)
{
    const struct metadata *md = body->md;
    struct il_scope uses = span_of_uses(body, closure);
    if (uses.start < scope.start || uses.start >= scope.end)
        return false;
    if (closure_is_struct(md, method_code_field_type(md, closure)))
        return true;
    for (uint32_t i = 0; i < body->code.instruction_count; i++) {
        uint32_t offset = body->code.instructions[i].offset;
        if (body->facts[i].starts_statement && offset >= scope.start && offset < uses.start)
            return false;
    }
    return true;
}

/* A local of a `switch` section that takes over an earlier local's field gives its scope to that
 * one's name. The field is then read before the scope, and written anew. */
static bool was_taken_over(const struct body *body, struct il_scope scope, uint32_t field)
{
    bool was_read = false;
    for (uint32_t i = 0; i < body->code.instruction_count; i++) {
        const struct il_instruction *at = &body->code.instructions[i];
        if (body->facts[i].field != field || at->offset >= scope.end)
            continue;
        if (was_read && at->opcode != IL_LDFLD)
            return true;
        was_read |= at->opcode != IL_STFLD && at->offset < scope.start;
    }
    return false;
}

struct il_scope hoisted_scope_of(const struct body *body, uint32_t field)
{
    const char *name = metadata_name(body->md, field);
    uint32_t as_closure = number_in(name, CLOSURE_MARK),
             number = as_closure ?: number_in(name, LOCAL_MARK);
    struct il_scope scope = pdb_hoisted_scope(body->pdb, body->method, number);
    uint32_t rival = find_sibling(body->md, field, as_closure ? LOCAL_MARK : CLOSURE_MARK, number);
    if (!as_closure && !metadata_is_debug_build(body->md) && was_taken_over(body, scope, field))
        return (struct il_scope){0};
    if (!rival || scope.end == 0)
        return scope;
    if (as_closure)
        return span_of_uses(body, field);
    return may_be_scope_of(body, scope, rival) ? (struct il_scope){0} : scope;
}
