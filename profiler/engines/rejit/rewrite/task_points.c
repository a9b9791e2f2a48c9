#include "profiler/engines/rejit/rewrite/task_points.h"

#include "profiler/engines/rejit/rewrite/assembler.h"
#include "profiler/engines/rejit/rewrite/validate.h"
#include "profiler/shared/image/rows.h"

enum {
    ADDED_STACK = 3
};

struct task_points {
    const struct task_points_request *request;
    struct assembler code;
    struct added_rows added;
};

static void call_probe(struct task_points *t, task_probe *probe, uint32_t argument)
{
    static const uint8_t signature[] = {SIGNATURE_DEFAULT, 1, ELEMENT_OBJECT, ELEMENT_PTR,
                                        ELEMENT_VOID};
    assembler_variable(&t->code, IL_ARGUMENT_ADDRESS, argument);
    assembler_op(&t->code, IL_CONV_U);
    assembler_address(&t->code, (uintptr_t)probe);
    assembler_op_with(&t->code, IL_CALLI,
                      added_signature(&t->added, reader_of(signature, sizeof signature)));
}

/* It is in a handler for the reason that emitter.c gives. */
static void call_wait(struct task_points *t)
{
    static const uint8_t signature[] = {SIGNATURE_UNMANAGED, 1, ELEMENT_I4, ELEMENT_I};
    struct assembler *code = &t->code;
    struct il_clause clause = {.kind = IL_FINALLY, .handler_end = assembler_label(code)};
    clause.try_start = assembler_here(code);
    assembler_op_with(code, IL_LEAVE, clause.handler_end);
    clause.try_end = clause.handler_start = assembler_here(code);
    assembler_address(code, 0);
    assembler_address(code, (uintptr_t)t->request->wait);
    assembler_op_with(code, IL_CALLI,
                      added_signature(&t->added, reader_of(signature, sizeof signature)));
    assembler_op(code, IL_POP);
    assembler_op(code, IL_ENDFINALLY);
    assembler_place(code, clause.handler_end);
    assembler_inner_clause(code, clause);
}

static void load_task_id(struct task_points *t)
{
    const struct metadata *md = t->request->metadata;
    assembler_op(&t->code, IL_LDARG_0);
    assembler_op(&t->code, IL_VOLATILE);
    assembler_op_with(&t->code, IL_LDFLD,
                      metadata_find_field(md, metadata_owner(md, t->request->method), "m_taskId"));
}

static void emit_completed(struct task_points *t)
{
    struct assembler *code = &t->code;
    uint32_t done = assembler_label(code);
    load_task_id(t);
    assembler_op_with(code, IL_BRFALSE, done);
    assembler_address(code, (uintptr_t)t->request->filter);
    load_task_id(t);
    assembler_op_with(code, IL_LDC_I4, TASK_FILTER_SIZE - 1);
    assembler_op(code, IL_AND);
    assembler_op_with(code, IL_LDC_I4, sizeof(uint16_t));
    assembler_op(code, IL_MUL);
    assembler_op(code, IL_ADD);
    assembler_op(code, IL_VOLATILE);
    assembler_op(code, IL_LDIND_U2);
    assembler_op_with(code, IL_BRFALSE, done);

    uint32_t again = assembler_here(code);
    call_probe(t, t->request->completed, 0);
    assembler_op_with(code, IL_BRFALSE, done);
    call_wait(t);
    assembler_op_with(code, IL_BR, again);
    assembler_place(code, done);
}

static void emit_scheduled(struct task_points *t)
{
    struct assembler *code = &t->code;
    uint32_t again = assembler_here(code), done = assembler_label(code);
    call_probe(t, t->request->scheduled, 0);
    assembler_op_with(code, IL_BRFALSE, done);
    assembler_op(code, IL_LDARG_0);
    assembler_op_with(code, IL_CALL, added_core_method(&t->added, CORE_TASK_ID));
    assembler_op(code, IL_POP);
    assembler_op_with(code, IL_BR, again);
    assembler_place(code, done);
}

static void emit_scope(struct task_points *t)
{
    struct assembler *code = &t->code;
    call_probe(t, t->request->scope_begins, t->request->argument);
    assembler_op(code, IL_POP);

    struct il_clause clause = {.kind = IL_FINALLY, .handler_end = assembler_label(code)};
    clause.try_start = assembler_here(code);
    assembler_op(code, IL_NOP);
    for (uint32_t i = 0; i < code->original->instruction_count; i++) {
        assembler_place(code, i);
        if (code->original->instructions[i].opcode == IL_RET)
            assembler_op_with(code, IL_LEAVE, clause.handler_end);
        else
            assembler_copy(code, i);
    }
    assembler_place(code, code->original->instruction_count);
    clause.try_end = clause.handler_start = assembler_here(code);
    call_probe(t, t->request->scope_ends, t->request->argument);
    assembler_op(code, IL_POP);
    assembler_op(code, IL_ENDFINALLY);
    assembler_place(code, clause.handler_end);
    assembler_outer_clause(code, clause);
    assembler_op(code, IL_RET);
}

static void emit(struct task_points *t)
{
    t->code.added_stack = ADDED_STACK;
    if (t->request->completed)
        emit_completed(t);
    if (t->request->scheduled)
        emit_scheduled(t);
    if (t->request->scope_begins)
        emit_scope(t);
    else
        assembler_copy_all(&t->code);
}

bool task_points_rewrite(const struct task_points_request *request, struct rewritten *out,
                         struct error *err)
{
    *out = (struct rewritten){0};
    struct task_points t = {.request = request, .added.source = request->tokens};
    struct il_body original;
    bool done = il_decode(request->body, &original, err);
    if (done) {
        assembler_begin(&t.code, &original, (struct type_list){0});
        emit(&t);
        if (t.added.failed)
            *err = t.added.error;
        done = !t.added.failed && assembler_finish(&t.code, NULL, out, err) &&
               validate_method(request->metadata, &t.added, request->method,
                               writer_contents(&out->body), err);
    }
    if (!done)
        rewritten_free(out);
    assembler_free(&t.code);
    added_rows_free(&t.added);
    il_free(&original);
    return done;
}
