/* ECMA-335 I.12.4.2: how exception regions nest, and how control enters and leaves them. */
#include "profiler/engines/rejit/rewrite/validation.h"

#include <stdlib.h>

enum region_kind {
    REGION_METHOD,
    REGION_TRY,
    REGION_FILTER,
    REGION_CATCH,   /* also the handler of a filter */
    REGION_FINALLY, /* also a fault handler */
};

struct region {
    enum region_kind kind;
    uint32_t start, end;
    const struct il_clause *clause;
    const struct region *parent;
};

struct region_tree {
    const struct validation *v;
    struct region *regions; /* the method first, and each before those that it holds */
    uint32_t count;
    const struct region **innermost; /* for each instruction */
};

static bool holds(const struct region *region, uint32_t index)
{
    return index >= region->start && index < region->end;
}

static bool follows_prefix(const struct il_body *body, uint32_t index)
{
    return index > 0 && il_is_prefix(body->instructions[index - 1].opcode);
}

static bool add_region(struct region_tree *tree, const struct il_clause *clause,
                       enum region_kind kind, uint32_t start, uint32_t end)
{
    tree->regions[tree->count++] = (struct region){kind, start, end, clause, NULL};
    if (start >= end)
        return validation_fail(tree->v, start, "a region is empty");
    if (follows_prefix(&tree->v->body, start) || follows_prefix(&tree->v->body, end))
        return validation_fail(tree->v, start, "a region parts a prefix from its instruction");
    return true;
}

static bool add_clause(struct region_tree *tree, const struct il_clause *clause)
{
    bool catches = clause->kind == IL_CATCH || clause->kind == IL_FILTER;
    return add_region(tree, clause, REGION_TRY, clause->try_start, clause->try_end) &&
           add_region(tree, clause, catches ? REGION_CATCH : REGION_FINALLY, clause->handler_start,
                      clause->handler_end) &&
           (clause->kind != IL_FILTER ||
            add_region(tree, clause, REGION_FILTER, clause->filter_start, clause->handler_start));
}

/* Of two with one range, the later clause is the outer. */
static int outer_first(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return a->clause > b->clause ? -1 : a->clause < b->clause;
}

static bool check_nesting(const struct region_tree *tree, const struct region *region)
{
    const struct region *parent = region->parent;
    if (region->end > parent->end || parent->clause == region->clause)
        return validation_fail(tree->v, region->start, "regions overlap");
    if (parent->kind == REGION_FILTER)
        return validation_fail(tree->v, region->start, "a region lies in a filter");
    if (parent->clause && parent->clause < region->clause)
        return validation_fail(tree->v, region->start, "a clause is listed after one around it");
    return true;
}

static bool link_regions(struct region_tree *tree)
{
    qsort(tree->regions + 1, tree->count - 1, sizeof *tree->regions, outer_first);
    const struct region *open = tree->regions;
    struct region *next = tree->regions + 1, *end = tree->regions + tree->count;
    for (uint32_t i = 0; i < tree->v->body.instruction_count; i++) {
        while (open->parent && !holds(open, i))
            open = open->parent;
        for (; next < end && next->start == i; open = next++) {
            next->parent = open;
            if (!check_nesting(tree, next))
                return false;
        }
        tree->innermost[i] = open;
    }
    return true;
}

/* What lies around the region of `clause` that starts at `start`. Clauses that protect one range
 * do not count as lying in one another. */
static const struct region *surroundings(const struct region_tree *tree,
                                         const struct il_clause *clause, uint32_t start)
{
    const struct region *region = tree->innermost[start];
    while (region->clause != clause)
        region = region->parent;
    const struct region *around = region->parent;
    while (region->kind == REGION_TRY && around->kind == REGION_TRY &&
           around->start == region->start && around->end == region->end)
        around = around->parent;
    return around;
}

static bool check_handler_lies_beside_try(const struct region_tree *tree,
                                          const struct il_clause *clause)
{
    const struct region *around = surroundings(tree, clause, clause->try_start);
    if (surroundings(tree, clause, clause->handler_start) != around ||
        (clause->kind == IL_FILTER && surroundings(tree, clause, clause->filter_start) != around))
        return validation_fail(tree->v, clause->handler_start,
                               "a handler and its try lie in different regions");
    return true;
}

/* `leaves` is for the instruction `leave`. */
static bool check_transfer(const struct region_tree *tree, uint32_t from, uint32_t to, bool leaves)
{
    const struct region *common = tree->innermost[from];
    const struct il_clause *left_catch = NULL;
    for (; !holds(common, to); common = common->parent) {
        if (!leaves)
            return validation_fail(tree->v, from, "control passes out of a region without leave");
        if (common->kind != REGION_TRY && common->kind != REGION_CATCH)
            return validation_fail(tree->v, from, "a leave passes out of a finally or filter");
        left_catch = common->kind == REGION_CATCH ? common->clause : NULL;
    }
    for (const struct region *r = tree->innermost[to]; r != common; r = r->parent) {
        /* A catch may go back into its own try, as Visual Basic's Resume does. */
        bool resumes =
            left_catch && r->start == left_catch->try_start && r->end == left_catch->try_end;
        if (r->kind != REGION_TRY || (r->start != to && !resumes))
            return validation_fail(tree->v, from,
                                   "control enters a handler, or a try past its start");
    }
    return true;
}

static bool check_branch(const struct region_tree *tree, uint32_t from, uint32_t to, bool leaves)
{
    if (follows_prefix(&tree->v->body, to))
        return validation_fail(tree->v, from, "a branch skips a prefix");
    return check_transfer(tree, from, to, leaves);
}

static const struct region *nearest_handler(const struct region *region)
{
    while (region->kind == REGION_TRY)
        region = region->parent;
    return region;
}

static bool belongs_in(const struct region *region, enum il_opcode opcode, uint32_t index)
{
    if (region->kind == REGION_FILTER && index + 1 == region->end)
        return opcode == IL_ENDFILTER;
    switch (opcode) {
    case IL_RET:
    case IL_JMP:
    case IL_TAIL:
        return region->kind == REGION_METHOD;
    case IL_ENDFILTER:
        return false;
    case IL_ENDFINALLY:
        return region->kind == REGION_FINALLY;
    case IL_RETHROW:
        return nearest_handler(region)->kind == REGION_CATCH;
    case IL_LOCALLOC:
        return nearest_handler(region)->kind == REGION_METHOD;
    default:
        return true;
    }
}

static bool check_instruction(const struct region_tree *tree, uint32_t index)
{
    const struct il_body *body = &tree->v->body;
    const struct il_instruction *instruction = &body->instructions[index];
    enum il_opcode opcode = il_long_form(instruction->opcode);
    if (!belongs_in(tree->innermost[index], opcode, index))
        return validation_fail(tree->v, index, "an instruction is not allowed in its region");
    if (il_is_branch(opcode) &&
        !check_branch(tree, index, instruction->operand, opcode == IL_LEAVE))
        return false;
    for (uint32_t i = 0; i < instruction->case_count; i++) {
        if (!check_branch(tree, index, body->cases[instruction->operand + i], false))
            return false;
    }
    if (!il_falls_through(opcode))
        return true;
    if (index + 1 == body->instruction_count)
        return validation_fail(tree->v, index, "control runs past the end");
    return check_transfer(tree, index, index + 1, false);
}

static bool check_tree(struct region_tree *tree)
{
    const struct il_body *body = &tree->v->body;
    tree->regions[tree->count++] = (struct region){.end = body->instruction_count};
    bool valid = true;
    for (uint32_t i = 0; valid && i < body->clause_count; i++)
        valid = add_clause(tree, &body->clauses[i]);
    if (!valid || !link_regions(tree))
        return false;
    if (nearest_handler(tree->innermost[0])->kind != REGION_METHOD)
        return validation_fail(tree->v, 0, "the method starts in a handler");
    for (uint32_t i = 0; valid && i < body->clause_count; i++)
        valid = check_handler_lies_beside_try(tree, &body->clauses[i]);
    for (uint32_t i = 0; valid && i < body->instruction_count; i++)
        valid = check_instruction(tree, i);
    return valid;
}

bool validate_regions(const struct validation *v)
{
    struct region_tree tree = {
        .v = v,
        .regions = calloc(1 + 3 * v->body.clause_count, sizeof *tree.regions),
        .innermost = calloc(v->body.instruction_count, sizeof *tree.innermost),
    };
    bool valid = tree.regions && tree.innermost ? check_tree(&tree) : error_out_of_memory(v->err);
    free(tree.regions);
    free(tree.innermost);
    return valid;
}
