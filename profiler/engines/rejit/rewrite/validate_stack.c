/* Follows the evaluation stack along every path (ECMA-335 III.1.7). As in the JIT, code that no
 * path reaches is left alone. */
#include "profiler/engines/rejit/rewrite/validation.h"

#include "profiler/shared/image/stack_kinds.h"

#include <stdlib.h>

/* What is known about the stack before one instruction. */
struct arrival {
    bool joins; /* a branch may lead here */
    bool starts_try;
    bool reached;
    uint16_t depth;
    uint32_t saved; /* where its kinds are in `saved_stacks` */
};

struct flow {
    const struct validation *v;
    struct arrival *arrivals;
    struct writer saved_stacks;
    uint32_t *pending; /* reached, but not yet followed */
    uint32_t pending_count;
    kind_set *arguments, *locals;

    uint32_t index; /* the instruction being run */
    kind_set *stack;
    uint32_t depth;
    const char *broken_rule; /* the first */
};

static void require(struct flow *f, bool holds, const char *rule)
{
    if (!holds && !f->broken_rule)
        f->broken_rule = rule;
}

/* Does nothing for an empty set. */
static void push(struct flow *f, kind_set kinds)
{
    if (kinds == 0)
        return;
    require(f, f->depth < f->v->body.max_stack, "the stack grows past its declared maximum");
    if (!f->broken_rule)
        f->stack[f->depth++] = kinds;
}

static kind_set pop(struct flow *f, kind_set accepted)
{
    require(f, f->depth > 0, "a value is taken from an empty stack");
    kind_set kinds = f->depth > 0 ? f->stack[--f->depth] & accepted : 0;
    require(f, kinds != 0, "a value is of the wrong kind");
    return kinds;
}

static void pop_into(struct flow *f, kind_set destination)
{
    pop(f, kinds_convertible_to(destination));
}

static struct reader saved_stack(const struct flow *f, uint32_t index)
{
    struct reader saved = writer_contents(&f->saved_stacks);
    reader_bytes(&saved, f->arrivals[index].saved);
    return saved;
}

/* The kinds of the first path to arrive stand for all: those of the others must agree with them. */
static void arrive(struct flow *f, uint32_t index)
{
    struct arrival *arrival = &f->arrivals[index];
    if (!arrival->reached) {
        arrival->reached = true;
        arrival->depth = f->depth;
        arrival->saved = f->saved_stacks.size;
        writer_bytes(&f->saved_stacks, f->stack, f->depth);
        f->pending[f->pending_count++] = index;
        return;
    }
    require(f, arrival->depth == f->depth, "paths join with stacks of different depths");
    struct reader saved = saved_stack(f, index);
    for (uint32_t i = 0; i < f->depth; i++)
        require(f, kinds_convertible_to(reader_u8(&saved)) & f->stack[i],
                "paths join with values of different kinds");
}

static void run_variable(struct flow *f, struct il_variable variable)
{
    kind_set kinds = (variable.access >= IL_LOAD_LOCAL ? f->locals : f->arguments)[variable.index];
    require(f, kinds != 0, "a variable is void");
    if (variable.access == IL_STORE_ARGUMENT || variable.access == IL_STORE_LOCAL)
        pop_into(f, kinds);
    else if (variable.access == IL_LOAD_ARGUMENT || variable.access == IL_LOAD_LOCAL)
        push(f, kinds);
    else
        push(f, KIND_BYREF);
}

static void pop_arguments(struct flow *f, struct type_list params)
{
    require(f, f->depth >= params.count, "a value is taken from an empty stack");
    if (f->broken_rule)
        return;
    f->depth -= params.count;
    for (uint32_t i = 0; i < params.count; i++) {
        kind_set wanted = kinds_of_type(signature_next_type(&params.types));
        require(f, f->stack[f->depth + i] & kinds_convertible_to(wanted),
                "an argument is of the wrong kind");
    }
}

static void run_call(struct flow *f, const struct il_instruction *instruction)
{
    struct method_signature callee;
    require(f, signature_method(validation_signature(f->v, instruction->operand), &callee),
            "a signature is malformed");
    if (instruction->opcode == IL_CALLI)
        pop(f, KIND_NATIVE);
    pop_arguments(f, callee.params);
    if (instruction->opcode == IL_NEWOBJ) {
        push(f, KIND_ANY);
        return;
    }
    if (callee.has_this && !callee.explicit_this)
        pop(f, KIND_OBJECT | KIND_BYREF | KIND_NATIVE);
    push(f, kinds_of_type(callee.result));
}

static void run_return(struct flow *f)
{
    kind_set result = kinds_of_type(f->v->signature.result);
    if (result != 0)
        pop_into(f, result);
    require(f, f->depth == 0, "values are left on the stack");
}

static void run_plain(struct flow *f, enum il_opcode opcode)
{
    struct stack_effect effect = stack_effect_of(opcode);
    kind_set taken[COUNT_OF(effect.takes)] = {0};
    for (uint32_t i = effect.take_count; i > 0; i--)
        taken[i - 1] = pop(f, effect.takes[i - 1]);
    if (effect.gives_arithmetic) {
        effect.gives = kinds_of_arithmetic(taken[0], taken[1]);
        require(f, effect.gives != 0, "operands are of different kinds");
    }
    if (opcode == IL_LOCALLOC || opcode == IL_ENDFILTER || opcode == IL_JMP)
        require(f, f->depth == 0, "values are left on the stack");
    push(f, effect.gives_first ? taken[0] : effect.gives);
}

static void run(struct flow *f, const struct il_instruction *instruction)
{
    enum il_opcode opcode = il_long_form(instruction->opcode);
    struct il_variable variable = il_variable_of(opcode, instruction->operand);
    if (variable.access != IL_NO_ACCESS) {
        run_variable(f, variable);
    } else if (opcode == IL_CALL || opcode == IL_CALLVIRT || opcode == IL_CALLI ||
               opcode == IL_NEWOBJ) {
        run_call(f, instruction);
    } else if (opcode == IL_RET) {
        run_return(f);
    } else if (opcode == IL_DUP) {
        kind_set kinds = pop(f, KIND_ANY);
        push(f, kinds);
        push(f, kinds);
    } else if (opcode == IL_LEAVE) {
        f->depth = 0;
    } else {
        run_plain(f, opcode);
    }
}

/* From a pending instruction up to the next place where paths join. */
static void follow(struct flow *f, uint32_t start)
{
    const struct il_body *body = &f->v->body;
    f->depth = f->arrivals[start].depth;
    struct reader saved = saved_stack(f, start);
    reader_copy(&saved, f->stack, f->depth);
    for (f->index = start;; f->index++) {
        const struct il_instruction *instruction = &body->instructions[f->index];
        require(f, f->depth == 0 || !f->arrivals[f->index].starts_try,
                "a try starts with values on the stack");
        if (f->v->depths)
            f->v->depths[f->index] = (uint16_t)f->depth;
        run(f, instruction);
        if (il_is_branch(instruction->opcode))
            arrive(f, instruction->operand);
        for (uint32_t i = 0; i < instruction->case_count; i++)
            arrive(f, body->cases[instruction->operand + i]);
        if (f->broken_rule || !il_falls_through(instruction->opcode))
            return;
        if (f->arrivals[f->index + 1].joins) {
            arrive(f, f->index + 1);
            return;
        }
    }
}

static void mark_joins(struct flow *f)
{
    const struct il_body *body = &f->v->body;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        if (il_is_branch(body->instructions[i].opcode))
            f->arrivals[body->instructions[i].operand].joins = true;
    }
    for (uint32_t i = 0; i < body->case_count; i++)
        f->arrivals[body->cases[i]].joins = true;
}

static void enter_handlers(struct flow *f, const struct il_clause *clause)
{
    f->arrivals[clause->try_start].starts_try = true;
    f->index = clause->handler_start;
    f->depth = 0;
    if (clause->kind == IL_CATCH || clause->kind == IL_FILTER)
        push(f, KIND_OBJECT);
    arrive(f, clause->handler_start);
    if (clause->kind == IL_FILTER)
        arrive(f, clause->filter_start);
}

static void read_kinds(struct type_list list, kind_set *out)
{
    for (uint32_t i = 0; i < list.count; i++)
        out[i] = kinds_of_type(signature_next_type(&list.types));
}

static bool follow_all(struct flow *f)
{
    const struct validation *v = f->v;
    f->arguments[0] = KIND_OBJECT | KIND_BYREF; /* `this`, if there is one */
    read_kinds(v->signature.params, f->arguments + v->signature.has_this);
    read_kinds(v->locals, f->locals);
    mark_joins(f);

    arrive(f, 0);
    for (uint32_t i = 0; i < v->body.clause_count && !f->broken_rule; i++)
        enter_handlers(f, &v->body.clauses[i]);
    while (f->pending_count > 0 && !f->broken_rule && !f->saved_stacks.failed)
        follow(f, f->pending[--f->pending_count]);
    if (f->saved_stacks.failed)
        return error_out_of_memory(v->err);
    return !f->broken_rule || validation_fail(v, f->index, f->broken_rule);
}

bool validate_stack(const struct validation *v)
{
    struct flow f = {
        .v = v,
        .arrivals = calloc(v->body.instruction_count, sizeof *f.arrivals),
        .pending = calloc(v->body.instruction_count, sizeof *f.pending),
        .arguments = calloc(v->signature.params.count + 1, sizeof *f.arguments),
        .locals = calloc(v->locals.count + 1, sizeof *f.locals),
        .stack = calloc(v->body.max_stack + 1, sizeof *f.stack),
    };
    bool valid = f.arrivals && f.pending && f.arguments && f.locals && f.stack
                     ? follow_all(&f)
                     : error_out_of_memory(v->err);
    free(f.arrivals);
    free(f.pending);
    free(f.arguments);
    free(f.locals);
    free(f.stack);
    writer_free(&f.saved_stacks);
    return valid;
}
