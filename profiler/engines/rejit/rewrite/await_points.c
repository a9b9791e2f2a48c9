/* Such a method awaits by calling AsyncHelpers. Where that call directly follows the one that makes
 * the task, the JIT joins the two and allocates no task. A point between them would undo that, so
 * both forms are kept:
 *
 *     if (call & CALL_TRACE_MARK) {
 *         task = Callee();
 *         AWAITING(); result = AsyncHelpers.Await(task); AWAITED();
 *     } else {
 *         result = AsyncHelpers.Await(Callee());
 *     }
 *
 * An await that throws goes on in a handler, so each begins with `if (call & CALL_IS_AWAITING)
 * AWAITED();`. */
#include "profiler/engines/rejit/rewrite/await_points.h"

#include "profiler/shared/image/rows.h"

#include <stdlib.h>

enum {
    IS_JOIN = 1, /* it can be reached other than from the instruction before */
    STARTS_HANDLER = 2,
    STARTS_AWAIT = 4,
    IS_AWAIT = 8,
};

/* 0 unless the instruction is a call. */
static uint32_t callee_of(const struct emitter *e, uint32_t index)
{
    const struct il_instruction *instruction = &e->code.original->instructions[index];
    if (instruction->opcode != IL_CALL && instruction->opcode != IL_CALLVIRT)
        return 0;
    struct method_spec_row instance;
    return metadata_method_spec(e->request->metadata, instruction->operand, &instance)
               ? instance.method
               : (uint32_t)instruction->operand;
}

static bool is_await(const struct emitter *e, uint32_t index)
{
    const struct metadata *md = e->request->metadata;
    uint32_t callee = callee_of(e, index);
    return callee &&
           metadata_type_is(md, metadata_owner(md, callee), COMPILER_SERVICES, "AsyncHelpers");
}

static bool accesses(const struct emitter *e, uint32_t index, enum il_access access)
{
    const struct il_instruction *instruction = &e->code.original->instructions[index];
    return il_variable_of(instruction->opcode, instruction->operand).access == access;
}

/* The forms that the JIT joins are: call; [[stloc; ldloca;] ldc.i4; call ConfigureAwait;] await. */
static uint32_t start_of_await(const struct emitter *e, const uint8_t *found, uint32_t await)
{
    const struct il_instruction *instructions = e->code.original->instructions;
    uint32_t start = await;
    if (start > 2 &&
        strcmp(metadata_name(e->request->metadata, callee_of(e, start - 1)), "ConfigureAwait") ==
            0 &&
        (instructions[start - 2].opcode == IL_LDC_I4_0 ||
         instructions[start - 2].opcode == IL_LDC_I4_1))
        start -= 2;
    if (start < await && start > 2 && accesses(e, start - 1, IL_LOCAL_ADDRESS) &&
        accesses(e, start - 2, IL_STORE_LOCAL))
        start -= 2;
    if (start == 0 || !callee_of(e, --start) || found[start] & IS_AWAIT)
        return await;
    while (start > 0 && il_is_prefix(instructions[start - 1].opcode))
        start--;
    for (uint32_t i = start + 1; i <= await; i++)
        if (found[i] & IS_JOIN)
            return await;
    return start;
}

static void mark_joins(const struct il_body *body, uint8_t *found)
{
    for (uint32_t i = 0; i < body->instruction_count; i++)
        if (il_is_branch(body->instructions[i].opcode))
            found[body->instructions[i].operand] |= IS_JOIN;
    for (uint32_t i = 0; i < body->case_count; i++)
        found[body->cases[i]] |= IS_JOIN;
    for (uint32_t i = 0; i < body->clause_count; i++) {
        found[body->clauses[i].try_start] |= IS_JOIN;
        found[body->clauses[i].handler_start] |= IS_JOIN | STARTS_HANDLER;
    }
}

uint8_t *await_points_find(const struct emitter *e)
{
    const struct il_body *original = e->code.original;
    uint8_t *found = calloc(original->instruction_count + 1, sizeof *found);
    if (!found)
        return NULL;
    mark_joins(original, found);
    for (uint32_t i = 0; i < original->instruction_count; i++) {
        if (is_await(e, i)) {
            found[start_of_await(e, found, i)] |= STARTS_AWAIT;
            found[i] |= IS_AWAIT;
        }
    }
    return found;
}

/* Returns the label to which it goes if `call` has none of these bits. */
static uint32_t test_call_bits(struct emitter *e, uint64_t bits)
{
    uint32_t otherwise = assembler_label(&e->code);
    assembler_variable(&e->code, IL_LOAD_LOCAL, e->call);
    assembler_op_with(&e->code, IL_LDC_I8, bits);
    assembler_op(&e->code, IL_AND);
    assembler_op_with(&e->code, IL_BRFALSE, otherwise);
    return otherwise;
}

static void call_point(struct emitter *e, enum point_kind kind)
{
    struct point_call call = emitter_begin_call(e, kind);
    emitter_call_once(e, &call);
}

uint32_t await_points_emit(struct emitter *e, const uint8_t *found, uint32_t index)
{
    struct assembler *code = &e->code;
    if (found[index] & STARTS_HANDLER) {
        uint32_t running = test_call_bits(e, CALL_IS_AWAITING);
        call_point(e, POINT_AWAITED);
        assembler_place(code, running);
    }
    if (!(found[index] & STARTS_AWAIT))
        return 0;

    uint32_t joined = test_call_bits(e, CALL_TRACE_MARK), done = assembler_label(code);
    uint32_t await = index;
    for (; !(found[await] & IS_AWAIT); await++)
        assembler_copy(code, await);
    call_point(e, POINT_AWAITING);
    assembler_copy(code, await);
    call_point(e, POINT_AWAITED);
    assembler_op_with(code, IL_BR, done);

    for (uint32_t i = index; i <= await; i++) {
        assembler_place(code, i == index ? joined : i);
        assembler_copy(code, i);
    }
    /* The label must lie inside a region that ends here. */
    assembler_place(code, done);
    assembler_op(code, IL_NOP);
    return await + 1 - index;
}
