#include "agent/locals/body.h"

#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/source_name.h"

enum {
    IL_LDC_I4_M1 = 0x15,
    IL_LDC_I4_S = 0x1f,
    IL_BLT_UN = 0x44,
    /* The states of C#'s machines. */
    STATE_RUNNING = -1,
    STATE_FIRST_OF_ITERATOR = 0,
    STATE_FIRST_ASYNC_YIELD = -4,
    STATE_CACHED_WITHIN = 4, /* instructions from the start of MoveNext */
};

bool body_constant_at(const struct body *body, uint32_t index, int32_t *value)
{
    const struct il_instruction *instruction = &body->code.instructions[index];
    *value = instruction->opcode == IL_LDC_I4_S ? (int8_t)instruction->operand
             : instruction->opcode == IL_LDC_I4 ? (int32_t)instruction->operand
                                                : instruction->opcode - IL_LDC_I4_0;
    return instruction->opcode >= IL_LDC_I4_M1 && instruction->opcode <= IL_LDC_I4;
}

struct il_variable body_variable_at(const struct body *body, uint32_t index)
{
    const struct il_instruction *instruction = &body->code.instructions[index];
    return il_variable_of(instruction->opcode, instruction->operand);
}

bool body_awaits_at(const struct body *body, uint32_t index)
{
    uint32_t callee = method_code_callee(body->md, &body->code.instructions[index]);
    return callee && metadata_type_is(body->md, method_code_owner(body->md, callee),
                                      COMPILER_SERVICES, "AsyncHelpers");
}

uint32_t body_successor_count(const struct body *body, uint32_t index, enum body_view view)
{
    const struct il_instruction *instruction = &body->code.instructions[index];
    if (view == VIEW_SOURCE && body->facts[index].source_next)
        return 1;
    return instruction->case_count + il_is_branch(instruction->opcode) +
           (il_falls_through(instruction->opcode) && index + 1 < body->code.instruction_count);
}

uint32_t body_successor(const struct body *body, uint32_t index, enum body_view view,
                        uint32_t which)
{
    const struct il_instruction *instruction = &body->code.instructions[index];
    if (view == VIEW_SOURCE && body->facts[index].source_next)
        return body->facts[index].source_next - 1;
    if (which < instruction->case_count)
        return body->code.cases[instruction->operand + which];
    return which == 0 && il_is_branch(instruction->opcode) ? (uint32_t)instruction->operand
                                                           : index + 1;
}

static void note_lines(struct body *body)
{
    struct sequence_points all = pdb_points(body->pdb, body->method);
    struct instruction_facts last = {0};
    bool has_point = pdb_next_point(&all);
    for (uint32_t i = 0; i < body->code.instruction_count; i++) {
        uint32_t offset = body->code.instructions[i].offset;
        last.starts_point = last.starts_statement = false;
        for (; has_point && all.point.il_offset <= offset; has_point = pdb_next_point(&all)) {
            last.starts_point = all.point.il_offset == offset;
            last.starts_statement = last.starts_point && !all.point.hidden;
            last.document = all.point.hidden ? last.document : all.point.document;
            last.line = all.point.hidden ? last.line : all.point.line;
        }
        body->facts[i] = last;
    }
}

static void note_operands(struct body *body)
{
    const struct il_body *code = &body->code;
    for (uint32_t i = 0; i < code->instruction_count; i++) {
        const struct il_instruction *instruction = &code->instructions[i];
        if (instruction->opcode >= IL_LDFLD && instruction->opcode <= IL_STFLD)
            body->facts[i].field = method_code_field(body->md, (uint32_t)instruction->operand);
        if (il_is_branch(instruction->opcode))
            body->facts[instruction->operand].is_target = true;
    }
    for (uint32_t i = 0; i < code->case_count; i++)
        body->facts[code->cases[i]].is_target = true;
    for (uint32_t i = 0; i < code->clause_count; i++) {
        body->facts[code->clauses[i].handler_start].is_target = true;
        body->facts[code->clauses[i].filter_start].is_target = true;
    }
}

/* From beq on: ==, then >=, >, <=, <, and after != the same four without a sign. */
static bool is_taken(enum il_opcode branch, int32_t left, int32_t right)
{
    if (branch == IL_BEQ || branch == IL_BNE_UN)
        return (left == right) == (branch == IL_BEQ);
    int order =
        branch > IL_BNE_UN ? COMPARE((uint32_t)left, (uint32_t)right) : COMPARE(left, right);
    const bool truths[] = {order >= 0, order > 0, order <= 0, order < 0};
    return truths[branch - (branch > IL_BNE_UN ? IL_BNE_UN : IL_BEQ) - 1];
}

/* `index` follows a load of the state. Where that leads to a branch, the source has just one way.
 */
static void settle_dispatch(struct body *body, uint32_t index, int32_t state)
{
    int32_t other = 0;
    for (bool has_other = false; index + 1 < body->code.instruction_count; index++) {
        const struct il_instruction *instruction = &body->code.instructions[index];
        enum il_opcode opcode = il_long_form(instruction->opcode);
        uint32_t next = index + 1, target = (uint32_t)instruction->operand;
        if (!has_other && body_constant_at(body, index, &other)) {
            has_other = true;
            continue;
        }
        if (has_other && opcode == IL_SUB) {
            state = (int32_t)((uint32_t)state - (uint32_t)other);
            has_other = false;
            continue;
        }
        if (has_other && opcode >= IL_BEQ && opcode <= (enum il_opcode)IL_BLT_UN)
            next = is_taken(opcode, state, other) ? target : next;
        else if (!has_other && (opcode == IL_BRFALSE || opcode == IL_BRTRUE))
            next = (state != 0) == (opcode == IL_BRTRUE) ? target : next;
        else if (!has_other && opcode == IL_SWITCH)
            next =
                (uint32_t)state < instruction->case_count ? body->code.cases[target + state] : next;
        else
            return;
        body->facts[index].source_next = next + 1;
        return;
    }
}

bool body_stores_constant(const struct body *body, uint32_t index, uint32_t field, int32_t *value)
{
    if (body->facts[index].field != field || body->code.instructions[index].opcode != IL_STFLD ||
        index == 0)
        return false;
    do
        index--;
    while (index > 0 && (body->code.instructions[index].opcode == IL_DUP ||
                         body_variable_at(body, index).access == IL_STORE_LOCAL));
    return body_constant_at(body, index, value);
}

static bool stores_suspended_state(const struct body *body, uint32_t index)
{
    int32_t state;
    if (!body_stores_constant(body, index, body->state_field, &state))
        return false;
    if (body->machine == STATE_MACHINE_ITERATOR)
        return state > STATE_FIRST_OF_ITERATOR;
    return state > STATE_RUNNING ||
           (body->machine == STATE_MACHINE_ASYNC_ITERATOR && state <= STATE_FIRST_ASYNC_YIELD);
}

/* The compiler puts the place at which a machine resumes right after that at which it leaves. */
static void link_machine(struct body *body)
{
    int32_t first =
        body->machine == STATE_MACHINE_ITERATOR ? STATE_FIRST_OF_ITERATOR : STATE_RUNNING;
    uint32_t cached = UINT32_MAX;
    bool is_suspending = false;
    for (uint32_t i = 0; i + 1 < body->code.instruction_count; i++) {
        enum il_opcode opcode = il_long_form(body->code.instructions[i].opcode);
        struct il_variable variable = body_variable_at(body, i),
                           next = body_variable_at(body, i + 1);
        bool reads_field = opcode == IL_LDFLD && body->facts[i].field == body->state_field;
        if (reads_field && i < STATE_CACHED_WITHIN && next.access == IL_STORE_LOCAL)
            cached = next.index;
        if (reads_field || (variable.access == IL_LOAD_LOCAL && variable.index == cached))
            settle_dispatch(body, i + 1, first);
        if (is_suspending && (opcode == IL_RET || opcode == IL_LEAVE))
            body->facts[i].source_next = i + 2;
        is_suspending =
            il_falls_through(opcode) && (is_suspending || stores_suspended_state(body, i));
    }
}

static void note_machine(struct body *body)
{
    struct source_name source;
    struct state_machine machine;
    source_name_of(body->md, body->method, &source);
    state_machine_of(body->md, source.method, &machine);
    body->state_field =
        metadata_find_field(body->md, metadata_owner(body->md, body->method), "<>1__state");
    if (machine.kind == STATE_MACHINE_RUNTIME_ASYNC)
        body->machine = machine.kind;
    if (body->state_field && machine.move_next == body->method) {
        body->machine = machine.kind;
        link_machine(body);
    }
}

bool body_open(struct body *body, struct catalog *catalog, struct method_ref method,
               struct error *err)
{
    *body = (struct body){catalog, catalog_find(catalog, method.module_id), .method = method.token};
    if (!body->module)
        return error_set(err, ERR_UNSUPPORTED, "an assembly was unloaded just now; try again");
    struct error why;
    body->pdb = catalog_pdb(catalog, body->module, &why);
    if (!body->pdb)
        return error_set(err, ERR_UNSUPPORTED, "%s has no lines or locals: %s", body->module->name,
                         why.detail);
    body->md = catalog_metadata(catalog, body->module, err);
    if (!body->md)
        return false;
    if (!il_decode(catalog_method_body(catalog, body->module, method.token), &body->code, &why))
        return error_set(err, ERR_UNSUPPORTED, "a method's IL cannot be read: %s", why.detail);
    body->facts = arena_allocate(&body->arena, body->code.instruction_count, sizeof *body->facts);
    if (!body->facts)
        return error_out_of_memory(err);
    note_lines(body);
    note_operands(body);
    note_machine(body);
    return true;
}

void body_free(struct body *body)
{
    il_free(&body->code);
    arena_free(&body->arena);
}
