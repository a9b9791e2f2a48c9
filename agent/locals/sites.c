#include "agent/locals/sites.h"

#include "profiler/shared/image/method_code.h"

#include <stdlib.h>

enum {
    MAX_EPILOGUE_STEPS = 16
};

/* Visits each instruction once. Failure shows in `pending`. */
struct flood {
    bool *is_reached;
    struct instruction_list pending;
};

static struct flood flood_of(const struct body *body)
{
    struct flood flood = {.is_reached = calloc(body->code.instruction_count, sizeof(bool))};
    flood.pending.failed = !flood.is_reached;
    return flood;
}

static void flood_add(struct flood *flood, uint32_t index)
{
    if (flood->pending.failed || flood->is_reached[index])
        return;
    flood->is_reached[index] = true;
    vector_add(&flood->pending, index);
}

static void flood_add_successors(struct flood *flood, const struct body *body, uint32_t index)
{
    for (uint32_t i = 0; i < body_successor_count(body, index, VIEW_SOURCE); i++)
        flood_add(flood, body_successor(body, index, VIEW_SOURCE, i));
}

static void flood_add_entries(struct flood *flood, const struct body *body)
{
    flood_add(flood, 0);
    for (uint32_t i = 0; i < body->code.clause_count; i++) {
        const struct il_clause *clause = &body->code.clauses[i];
        flood_add(flood, clause->kind == IL_FILTER ? clause->filter_start : clause->handler_start);
    }
}

static bool flood_next(struct flood *flood, uint32_t *index)
{
    if (flood->pending.count == 0 || flood->pending.failed)
        return false;
    *index = flood->pending.at[--flood->pending.count];
    return true;
}

static void flood_free(struct flood *flood, struct instruction_list *out)
{
    out->failed |= flood->pending.failed;
    free(flood->is_reached);
    vector_free(&flood->pending);
}

static bool is_on(const struct body *body, uint32_t index, uint32_t document, uint32_t line)
{
    return body->facts[index].line == line && body->facts[index].document == document;
}

static void add_loops_within_line(struct flood *flood, const struct body *body, uint32_t document,
                                  uint32_t line)
{
    for (uint32_t i = 0, first_on_line = 0; i < body->code.instruction_count; i++) {
        const struct il_instruction *instruction = &body->code.instructions[i];
        if (!is_on(body, i, document, line))
            first_on_line = i + 1;
        else if (il_is_branch(instruction->opcode) && instruction->operand <= i &&
                 instruction->operand >= first_on_line)
            flood_add(flood, (uint32_t)instruction->operand);
    }
}

/* The flood runs from every other line's statements up to this line's. */
void sites_of_line(const struct body *body, uint32_t document, uint32_t line,
                   struct instruction_list *out)
{
    struct flood flood = flood_of(body);
    flood_add_entries(&flood, body);
    add_loops_within_line(&flood, body, document, line);
    for (uint32_t i = 0; i < body->code.instruction_count; i++)
        if (body->facts[i].starts_statement && !is_on(body, i, document, line))
            flood_add(&flood, i);
    for (uint32_t index; flood_next(&flood, &index);) {
        if (body->facts[index].starts_statement && is_on(body, index, document, line))
            continue;
        flood_add_successors(&flood, body, index);
        if (body->code.instructions[index].opcode == IL_ENDFILTER &&
            !is_on(body, index, document, line) && index + 1 < body->code.instruction_count)
            flood_add(&flood, index + 1);
    }
    for (uint32_t i = 0; !flood.pending.failed && i < body->code.instruction_count; i++)
        if (flood.is_reached[i] && body->facts[i].starts_statement &&
            is_on(body, i, document, line))
            vector_add(out, i);
    flood_free(&flood, out);
}

/* Whether nothing is left to do from here on but to return. An async method's result is set just
 * after the catch that surrounds all of its source. */
static bool is_epilogue(const struct body *body, uint32_t index)
{
    const struct il_body *code = &body->code;
    for (int steps = 0; steps < MAX_EPILOGUE_STEPS && index < code->instruction_count; steps++) {
        enum il_opcode opcode = il_long_form(code->instructions[index].opcode);
        if (body->machine == STATE_MACHINE_ASYNC
                ? code->clause_count > 0 &&
                      index == code->clauses[code->clause_count - 1].handler_end
                : opcode == IL_RET)
            return true;
        if (opcode == IL_BR || opcode == IL_LEAVE)
            index = (uint32_t)code->instructions[index].operand;
        else if (opcode == IL_NOP || body_variable_at(body, index).access == IL_LOAD_LOCAL)
            index++;
        else
            return false;
    }
    return false;
}

/* A jump out of a loop or an `if` block is no `return`, though it may lead to the method's end. It
 * is then the last place at which that block's variables are there. */
static bool returns_at(const struct body *body, uint32_t index)
{
    enum il_opcode opcode = il_long_form(body->code.instructions[index].opcode);
    return (opcode == IL_RET || opcode == IL_BR || opcode == IL_LEAVE) && is_epilogue(body, index);
}

void sites_of_returns(const struct body *body, struct instruction_list *out)
{
    struct flood flood = flood_of(body);
    flood_add_entries(&flood, body);
    for (uint32_t i = 0; i < body->code.clause_count; i++)
        flood_add(&flood, body->code.clauses[i].handler_start);
    for (uint32_t index; flood_next(&flood, &index);)
        if (!returns_at(body, index))
            flood_add_successors(&flood, body, index);
    for (uint32_t i = 0; !flood.pending.failed && i < body->code.instruction_count; i++)
        if (flood.is_reached[i] && returns_at(body, i))
            vector_add(out, i);
    flood_free(&flood, out);
}

/* The JIT joins the call that makes a task with its await, which an instruction between them would
 * undo. The longest such form is: call; stloc; ldloca; ldc; call ConfigureAwait; await. */
static bool leads_to_await(const struct body *body, uint32_t index)
{
    enum {
        LONGEST_FORM = 5
    };
    uint32_t end = MIN_OF(index + LONGEST_FORM, body->code.instruction_count);
    for (; body->machine == STATE_MACHINE_RUNTIME_ASYNC && index < end; index++) {
        if (body_awaits_at(body, index))
            return true;
        if (body->code.instructions[index].opcode == IL_CALLVIRT &&
            strcmp(metadata_name(body->md,
                                 method_code_callee(body->md, &body->code.instructions[index])),
                   "ConfigureAwait") != 0)
            return false;
    }
    return false;
}

void sites_of_throws(const struct body *body, struct instruction_list *out)
{
    for (uint32_t i = 0; i < body->code.instruction_count; i++) {
        enum il_opcode before = i > 0 ? body->code.instructions[i - 1].opcode : IL_NOP;
        bool follows_call =
            before == IL_CALL || before == IL_CALLVIRT || before == IL_CALLI || before == IL_NEWOBJ;
        if (i == 0 || body->facts[i].starts_point || body->facts[i].is_target ||
            (follows_call && !leads_to_await(body, i)))
            vector_add(out, i);
    }
}

static bool captures_exception(const struct body *body, uint32_t index)
{
    uint32_t callee = method_code_callee(body->md, &body->code.instructions[index]);
    return callee && strcmp(metadata_name(body->md, callee), "Capture") == 0 &&
           metadata_type_is(body->md, method_code_owner(body->md, callee),
                            "System.Runtime.ExceptionServices", "ExceptionDispatchInfo");
}

/* Such code has no statement, unlike a `throw;`. It throws the pending exception again, and then
 * takes the pending jump. */
void sites_behind_awaiting_finally(const struct body *body, struct instruction_list *out)
{
    struct flood flood = flood_of(body);
    for (uint32_t i = 0, point = 0; i < body->code.instruction_count; i++) {
        point = body->facts[i].starts_point ? i : point;
        if (!body->facts[point].starts_statement && captures_exception(body, i))
            flood_add(&flood, point);
    }
    for (uint32_t index; flood_next(&flood, &index);)
        if (!body->facts[index].starts_statement)
            flood_add_successors(&flood, body, index);
    for (uint32_t i = 0; !flood.pending.failed && i < body->code.instruction_count; i++)
        if (flood.is_reached[i] && !body->facts[i].starts_statement)
            vector_add(out, i);
    flood_free(&flood, out);
}
