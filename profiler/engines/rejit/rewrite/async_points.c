/* MoveNext gains no region of its own, as it already catches everything. It becomes:
 *
 *     ulong call = 0, progress = 0, mark = 0;
 *     ref object box = ref builder.m_task;
 *     if (*armed && box == null) FIRST_RUN();
 *     else if (*traced) RESUMED(Key(box), &box, &mark);
 *     try {
 *         ...
 *         if (call != 0) SUSPENDING(&box);
 *         builder.AwaitUnsafeOnCompleted(ref awaiter, ref this);
 *         if (call != 0) SUSPENDED(Key(box));
 *         return;
 *         ...
 *     } catch (Exception exception) {
 *         if (call != 0 || *armed) FAILURE(Key(box), &box, &exception);
 *         builder.SetException(exception);
 *         return;
 *     }
 *     if (call != 0 || *armed) RESULT(Key(box), &box, &result);
 *     builder.SetResult(result);
 *
 * and each `return` is preceded by `if (mark != 0) LEAVING(mark);`.
 *
 * In an async iterator each step is a call, which MoveNextAsync begins and the promise ends. Its
 * box lasts from one step to the next, so it starts with:
 *
 *     if (*armed) FIRST_RUN();
 *     if (call == 0 && *traced) RESUMED(Key(box), &box, &mark);
 */
#include "profiler/engines/rejit/rewrite/async_points.h"

#include "profiler/engines/rejit/rewrite/builder_uses.h"
#include "profiler/engines/rejit/rewrite/watch_points.h"
#include "profiler/shared/image/method_code.h"

struct move_next {
    struct emitter *e;
    struct builder_uses uses;
    uint32_t box, key, mark, builder, exception, result; /* locals */
};

static void declare_locals(struct move_next *m)
{
    struct assembler *code = &m->e->code;
    m->box = assembler_local(code, ELEMENT_BYREF);
    m->key = assembler_local(code, ELEMENT_I);
    m->mark = assembler_local(code, ELEMENT_I);
    m->builder = assembler_local(code, ELEMENT_BYREF);
    m->exception = assembler_local(code, ELEMENT_OBJECT);
    if (!m->uses.result_type.failed)
        m->result = assembler_local_for(code, m->uses.result_type);
}

static void load_box(struct move_next *m)
{
    assembler_variable(&m->e->code, IL_LOAD_LOCAL, m->box);
    assembler_op(&m->e->code, IL_LDIND_REF);
}

/*     key = box == null ? 0 : (uint)((Task)box).Id + (1L << 32); */
static void store_key(struct move_next *m)
{
    struct assembler *code = &m->e->code;
    enum core_method identify = m->e->request->builder.pooled ? CORE_IDENTITY_HASH : CORE_TASK_ID;
    uint32_t done = assembler_label(code);
    assembler_op_with(code, IL_LDC_I4, 0);
    assembler_op(code, IL_CONV_I);
    assembler_variable(code, IL_STORE_LOCAL, m->key);
    load_box(m);
    assembler_op_with(code, IL_BRFALSE, done);
    load_box(m);
    assembler_op_with(code, IL_CALL, added_core_method(&m->e->added, identify));
    assembler_op(code, IL_CONV_U8);
    assembler_op_with(code, IL_LDC_I8, UINT64_C(1) << 32);
    assembler_op(code, IL_ADD);
    assembler_op(code, IL_CONV_I);
    assembler_variable(code, IL_STORE_LOCAL, m->key);
    assembler_place(code, done);
}

static void emit_resumed(struct move_next *m, uint32_t done)
{
    struct emitter *e = m->e;
    emitter_test_traced(e, IL_BRFALSE, done);
    store_key(m);
    struct point_call call = emitter_begin_call(e, POINT_RESUMED);
    emitter_slot(e, &call, IL_LOAD_LOCAL, m->key);
    emitter_slot(e, &call, IL_LOCAL_ADDRESS, m->box);
    emitter_slot(e, &call, IL_LOCAL_ADDRESS, m->mark);
    emitter_call_until_done(e, &call, done);
}

static void emit_entry(struct move_next *m)
{
    struct emitter *e = m->e;
    struct assembler *code = &e->code;
    uint32_t resumed = assembler_label(code), done = assembler_label(code);
    assembler_op_with(code, IL_LDC_I4, 0);
    assembler_op(code, IL_CONV_I);
    assembler_variable(code, IL_STORE_LOCAL, m->mark);
    assembler_variable(code, IL_LOAD_ARGUMENT, m->uses.machine_argument);
    assembler_op_with(code, IL_LDFLDA, m->uses.field);
    if (m->uses.inner_field)
        assembler_op_with(code, IL_LDFLDA, m->uses.inner_field);
    assembler_op_with(code, IL_LDC_I4, e->request->builder.box_offset);
    assembler_op(code, IL_ADD);
    assembler_variable(code, IL_STORE_LOCAL, m->box);

    emitter_test_armed(e, IL_BRFALSE, done);
    if (!m->uses.has_steps) {
        load_box(m);
        assembler_op_with(code, IL_BRTRUE, resumed);
    }
    struct point_call call = emitter_begin_call(e, POINT_FIRST_RUN);
    emitter_call_once(e, &call);
    if (m->uses.has_steps)
        emitter_test_call(e, IL_BRTRUE, done);
    else
        assembler_op_with(code, IL_BR, done);
    assembler_place(code, resumed);
    emit_resumed(m, done);
    assembler_place(code, done);
}

static void emit_return(struct move_next *m, uint32_t index)
{
    struct emitter *e = m->e;
    struct assembler *code = &e->code;
    uint32_t done = assembler_label(code);
    assembler_variable(code, IL_LOAD_LOCAL, m->mark);
    assembler_op_with(code, IL_BRFALSE, done);
    struct point_call call = emitter_begin_call(e, POINT_LEAVING);
    emitter_slot(e, &call, IL_LOAD_LOCAL, m->mark);
    emitter_call_once(e, &call);
    assembler_place(code, done);
    assembler_copy(code, index);
}

static void emit_await(struct move_next *m, uint32_t index)
{
    struct emitter *e = m->e;
    struct assembler *code = &e->code;
    uint32_t before = assembler_label(code), after = assembler_label(code);
    emitter_test_call(e, IL_BRFALSE, before);
    struct point_call call = emitter_begin_call(e, POINT_SUSPENDING);
    emitter_slot(e, &call, IL_LOCAL_ADDRESS, m->box);
    emitter_call_once(e, &call);
    assembler_place(code, before);

    assembler_copy(code, index);

    emitter_test_call(e, IL_BRFALSE, after);
    store_key(m);
    call = emitter_begin_call(e, POINT_SUSPENDED);
    emitter_slot(e, &call, IL_LOAD_LOCAL, m->key);
    emitter_call_once(e, &call);
    assembler_place(code, after);
    /* The label above must lie inside a region that ends here. */
    assembler_op(code, IL_NOP);
}

/* The call's operands wait in locals, as the point's loop holds a `try`. */
static void emit_completion(struct move_next *m, uint32_t index)
{
    struct emitter *e = m->e;
    struct assembler *code = &e->code;
    bool failure = m->uses.at[index] == USE_SET_EXCEPTION;
    bool has_value = m->uses.at[index] != USE_SET_VOID_RESULT;
    uint32_t value = failure ? m->exception : m->result;
    uint32_t report = assembler_label(code), done = assembler_label(code);
    if (has_value)
        assembler_variable(code, IL_STORE_LOCAL, value);
    assembler_variable(code, IL_STORE_LOCAL, m->builder);
    emitter_test_call(e, IL_BRTRUE, report);
    emitter_test_armed(e, IL_BRFALSE, done);

    assembler_place(code, report);
    store_key(m);
    struct point_call call = emitter_begin_call(e, failure ? POINT_FAILURE : POINT_RESULT);
    emitter_slot(e, &call, IL_LOAD_LOCAL, m->key);
    emitter_slot(e, &call, IL_LOCAL_ADDRESS, m->box);
    if (!failure)
        emitter_type_argument_slots(e, &call);
    if (has_value)
        emitter_slot(e, &call, IL_LOCAL_ADDRESS, value);
    emitter_call_until_done(e, &call, done);

    assembler_place(code, done);
    assembler_variable(code, IL_LOAD_LOCAL, m->builder);
    if (has_value)
        assembler_variable(code, IL_LOAD_LOCAL, value);
    assembler_copy(code, index);
}

static void emit_body(struct move_next *m)
{
    struct assembler *code = &m->e->code;
    declare_locals(m);
    emit_entry(m);
    for (uint32_t i = 0; i < code->original->instruction_count; i++) {
        watch_points_place(m->e, i);
        if (code->original->instructions[i].opcode == IL_RET)
            emit_return(m, i);
        else if (m->uses.at[i] == USE_NONE)
            assembler_copy(code, i);
        else if (m->uses.at[i] == USE_AWAIT)
            emit_await(m, i);
        else
            emit_completion(m, i);
    }
    assembler_place(code, code->original->instruction_count);
}

bool async_points_emit(struct emitter *e, struct error *err)
{
    /* POINT_RESULT has three slots besides. */
    if (emitter_type_argument_count(e) > PROBE_MAX_SLOTS - 3)
        return error_set(err, ERR_UNSUPPORTED, "it has more type parameters than a probe takes");
    const struct rewrite_request *request = e->request;
    struct move_next m = {.e = e};
    emitter_begin(e);
    bool understood = builder_uses_find(request->metadata, request->method, e->code.original,
                                        request->builder.field, &m.uses, err) &&
                      (watch_points_begin(e) || error_out_of_memory(err));
    if (understood)
        emit_body(&m);
    builder_uses_free(&m.uses);
    return understood;
}

bool async_points_fit(const struct metadata *md, uint32_t move_next, uint32_t builder_field)
{
    struct il_body code = method_code_read(md, move_next);
    struct builder_uses uses;
    struct error ignored;
    bool fit = builder_uses_find(md, move_next, &code, builder_field, &uses, &ignored);
    builder_uses_free(&uses);
    il_free(&code);
    return fit;
}
