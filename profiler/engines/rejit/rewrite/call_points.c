/* With exit points, the method becomes:
 *
 *     ulong call = 0, progress = 0;
 *     if (*armed) ENTRY(&thread, &this, &a, &b);
 *     try {
 *         try { the original, with each `return x` as `result = x; goto end` }
 *         catch (object thrown) when ((FILTER(&e1, &e2, &e3), e1 = thrown, false)) { throw; }
 *     } fault {
 *         if (call != 0) THROW(&e1, &e2, &e3);
 *     }
 *   end:
 *     if (call != 0) RETURN(&result, &b);    // b is a byref
 *     return result;
 *
 * The order of filters and handlers is that of ECMA-335 I.12.4.2.5. Nothing is caught, so callers'
 * filters and the stack trace are as they were. The filter only stores: a `finally` may yet replace
 * the exception that it saw, or throw others that pass the filter and are then swallowed. The
 * probes tell which one leaves. */
#include "profiler/engines/rejit/rewrite/call_points.h"

#include "profiler/engines/rejit/rewrite/argument_slots.h"
#include "profiler/engines/rejit/rewrite/await_points.h"
#include "profiler/engines/rejit/rewrite/stack_check.h"
#include "profiler/engines/rejit/rewrite/watch_points.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/tail_calls.h"

#include <stdlib.h>

static bool passes_this(const struct emitter *e)
{
    return e->signature.has_this &&
           strcmp(metadata_name(e->request->metadata, e->request->method), ".ctor") != 0;
}

/*     long tag = TAG();
 *     if (tag != 0) new AsyncLocal<object>().Value = tag; */
static void emit_tag(struct emitter *e)
{
    static const uint8_t constructor[] = {SIGNATURE_HAS_THIS, 0, ELEMENT_VOID};
    static const uint8_t setter[] = {SIGNATURE_HAS_THIS, 1, ELEMENT_VOID, ELEMENT_VAR, 0};
    struct assembler *code = &e->code;
    uint32_t tag = assembler_local(code, ELEMENT_I), done = assembler_label(code);
    struct point_call call = emitter_begin_call(e, POINT_TAG);
    emitter_call_for_value(e, &call);
    assembler_variable(code, IL_STORE_LOCAL, tag);
    assembler_variable(code, IL_LOAD_LOCAL, tag);
    assembler_op_with(code, IL_BRFALSE, done);
    assembler_op_with(
        code, IL_NEWOBJ,
        added_async_local_method(&e->added, ".ctor", reader_of(constructor, sizeof constructor)));
    assembler_variable(code, IL_LOAD_LOCAL, tag);
    assembler_op(code, IL_CONV_I8);
    assembler_op_with(code, IL_BOX, added_core_type(&e->added, "System", "Int64"));
    assembler_op_with(
        code, IL_CALL,
        added_async_local_method(&e->added, "set_Value", reader_of(setter, sizeof setter)));
    assembler_place(code, done);
}

static void emit_entry(struct emitter *e, uint32_t thread)
{
    struct assembler *code = &e->code;
    uint32_t done = assembler_label(code), after = assembler_label(code);
    emitter_test_armed(e, IL_BRFALSE, after);
    assembler_op(code, IL_LDNULL);
    assembler_variable(code, IL_STORE_LOCAL, thread);
    struct argument_slots arguments;
    argument_slots_for_entry(e, passes_this(e), &arguments);

    struct point_call call = emitter_begin_call(e, POINT_ENTRY);
    emitter_slot(e, &call, IL_LOCAL_ADDRESS, thread);
    emitter_type_argument_slots(e, &call);
    argument_slots_pass(e, &call, &arguments);
    if (e->request->pass_identity_hash) {
        assembler_op(code, IL_LDARG_0);
        assembler_op_with(code, IL_CALL, added_core_method(&e->added, CORE_IDENTITY_HASH));
        assembler_op(code, IL_CONV_U);
        call.slot_count++;
    }
    emitter_call_and_wait(e, &call, done);
    assembler_op_with(code, IL_CALL, added_core_method(&e->added, CORE_CURRENT_THREAD));
    assembler_variable(code, IL_STORE_LOCAL, thread);
    emitter_repeat(e, &call);

    assembler_place(code, done);
    argument_slots_clear(e, &arguments);
    assembler_place(code, after);
}

/* Where the original's returns go. */
struct ending {
    uint32_t label;
    bool has_result;
    uint32_t result; /* local */
    struct argument_slots byrefs;
};

static void prepare_ending(struct emitter *e, struct ending *ending)
{
    *ending = (struct ending){.label = assembler_label(&e->code)};
    ending->has_result = signature_element(e->signature.result) != ELEMENT_VOID;
    if (ending->has_result)
        ending->result = assembler_local_for(&e->code, e->signature.result);
    if (emitter_point(e, POINT_RETURN))
        argument_slots_for_return(e, &ending->byrefs);
}

/* `awaits` is NULL unless the method is runtime-async. */
static void copy_original_without_returns(struct emitter *e, const struct ending *ending,
                                          const uint8_t *awaits)
{
    struct assembler *code = &e->code;
    for (uint32_t i = 0; i < code->original->instruction_count; i++) {
        watch_points_place(e, i);
        uint32_t copied = awaits ? await_points_emit(e, awaits, i) : 0;
        enum il_opcode opcode = code->original->instructions[i].opcode;
        if (copied > 0) {
            i += copied - 1;
        } else if (opcode == IL_RET) {
            if (ending->has_result)
                assembler_variable(code, IL_STORE_LOCAL, ending->result);
            assembler_op_with(code, IL_LEAVE, ending->label);
        } else if (opcode != IL_TAIL) {
            assembler_copy(code, i);
        }
    }
    assembler_place(code, code->original->instruction_count);
}

/* `exceptions` is the first of the locals that hold them. */
static struct point_call begin_call_with_exceptions(struct emitter *e, enum point_kind kind,
                                                    uint32_t exceptions)
{
    struct point_call call = emitter_begin_call(e, kind);
    for (uint32_t i = 0; i < PROBE_EXCEPTION_COUNT; i++)
        emitter_slot(e, &call, IL_LOCAL_ADDRESS, exceptions + i);
    return call;
}

static void emit_filter(struct emitter *e, uint32_t try_start, uint32_t exceptions)
{
    struct assembler *code = &e->code;
    struct il_clause clause = {.kind = IL_FILTER, .try_start = try_start};
    clause.try_end = clause.filter_start = assembler_here(code);
    struct point_call call = begin_call_with_exceptions(e, POINT_FILTER, exceptions);
    emitter_call_once(e, &call);
    code->added_stack++; /* the exception lies below that call's arguments */
    assembler_variable(code, IL_STORE_LOCAL, exceptions);
    emitter_end_filter(e, &clause);
    assembler_outer_clause(code, clause);
}

static void emit_throw(struct emitter *e, uint32_t try_start, uint32_t exceptions)
{
    struct assembler *code = &e->code;
    struct il_clause clause = {.kind = IL_FAULT, .try_start = try_start};
    uint32_t done = assembler_label(code);
    clause.try_end = clause.handler_start = assembler_here(code);
    emitter_test_call(e, IL_BRFALSE, done);
    struct point_call call = begin_call_with_exceptions(e, POINT_THROW, exceptions);
    emitter_call_until_done(e, &call, done);
    assembler_place(code, done);
    assembler_op(code, IL_ENDFINALLY);
    clause.handler_end = assembler_here(code);
    assembler_outer_clause(code, clause);
}

/*     if (reply == wanted) hash = method(task); */
static void name_task(struct emitter *e, enum probe_reply wanted, enum core_method method,
                      uint32_t task, uint32_t hash)
{
    struct assembler *code = &e->code;
    uint32_t done = assembler_label(code);
    assembler_variable(code, IL_LOAD_LOCAL, e->reply);
    assembler_op_with(code, IL_LDC_I4, wanted);
    assembler_op_with(code, IL_BNE_UN, done);
    assembler_variable(code, IL_LOAD_LOCAL, task);
    assembler_op_with(code, IL_CALL, added_core_method(&e->added, method));
    assembler_op(code, IL_CONV_U);
    assembler_variable(code, IL_STORE_LOCAL, hash);
    assembler_place(code, done);
}

static void emit_return(struct emitter *e, const struct ending *ending, uint32_t task)
{
    struct assembler *code = &e->code;
    enum task_type task_type = e->request->returned_task;
    uint32_t done = assembler_label(code), hash = 0;
    emitter_test_call(e, IL_BRFALSE, done);
    if (task_type != NO_TASK) {
        hash = assembler_local(code, ELEMENT_I);
        assembler_address(code, 0);
        assembler_variable(code, IL_STORE_LOCAL, hash);
    }

    struct point_call call = emitter_begin_call(e, POINT_RETURN);
    if (task_type != NO_TASK) {
        emitter_slot(e, &call, IL_LOCAL_ADDRESS, task);
        emitter_slot(e, &call, IL_LOAD_LOCAL, hash);
    }
    emitter_type_argument_slots(e, &call);
    if (ending->has_result)
        emitter_slot(e, &call, IL_LOCAL_ADDRESS, ending->result);
    argument_slots_pass(e, &call, &ending->byrefs);
    if (task_type == NO_TASK) {
        emitter_call_until_done(e, &call, done);
    } else {
        emitter_call_and_wait(e, &call, done);
        name_task(e, PROBE_NAME_TASK, CORE_TASK_ID, task, hash);
        if (task_type == TASK_STRUCT)
            name_task(e, PROBE_NAME_SOURCE, CORE_IDENTITY_HASH, task, hash);
        emitter_repeat(e, &call);
    }

    assembler_place(code, done);
}

static bool emit_original_in_try(struct emitter *e, uint32_t objects, struct error *err)
{
    struct assembler *code = &e->code;
    bool with_exits = emitter_point(e, POINT_RETURN);
    bool follows_awaits = with_exits && metadata_cell(e->request->metadata, e->request->method,
                                                      COL_METHOD_IMPL_FLAGS) &
                                            METHOD_IMPL_ASYNC;
    uint8_t *awaits = follows_awaits ? await_points_find(e) : NULL;
    if (follows_awaits && !awaits)
        return error_out_of_memory(err);
    struct ending ending;
    prepare_ending(e, &ending);

    /* The nop keeps the start of these regions apart from a loop or a region of the original. */
    uint32_t try_start = assembler_here(code);
    assembler_op(code, IL_NOP);
    copy_original_without_returns(e, &ending, awaits);
    watch_points_emit_filter(e, try_start);
    if (with_exits) {
        emit_filter(e, try_start, objects);
        emit_throw(e, try_start, objects);
    }
    assembler_place(code, ending.label);
    if (with_exits)
        emit_return(e, &ending, objects);
    if (ending.has_result)
        assembler_variable(code, IL_LOAD_LOCAL, ending.result);
    assembler_op(code, IL_RET);
    free(awaits);
    return true;
}

static void emit_original(struct emitter *e)
{
    for (uint32_t i = 0; i < e->code.original->instruction_count; i++) {
        watch_points_place(e, i);
        assembler_copy(&e->code, i);
    }
    assembler_place(&e->code, e->code.original->instruction_count);
}

/* Neither is allowed in a protected region (ECMA-335 III.2.4, III.3.37), and without `tail.` deep
 * recursion overflows. */
static bool check_exits_can_be_probed(const struct emitter *e, struct error *err)
{
    const struct il_body *original = e->code.original;
    if (tail_calls_are_needed(e->request->metadata, original))
        return error_set(err, ERR_UNSUPPORTED,
                         "it makes explicit tail calls, which an exit probe would turn into "
                         "stack growth");
    for (uint32_t i = 0; i < original->instruction_count; i++) {
        if (original->instructions[i].opcode == IL_JMP)
            return error_set(err, ERR_UNSUPPORTED,
                             "it leaves by a jump to another method, which no exit probe can see");
    }
    return true;
}

bool call_points_emit(struct emitter *e, struct error *err)
{
    /* The entry has one slot more than this. The return of a task has at most three more. */
    uint32_t value_count =
        emitter_type_argument_count(e) + passes_this(e) + e->signature.params.count;
    uint32_t most = PROBE_MAX_SLOTS - (e->request->returned_task == NO_TASK ? 1 : 3);
    bool with_entry = emitter_point(e, POINT_ENTRY);
    if (with_entry && value_count > most)
        return error_set(err, ERR_UNSUPPORTED,
                         "it has %u parameters, counting `this` and type parameters, and a probe "
                         "takes at most %u",
                         value_count, most);
    bool with_exits = emitter_point(e, POINT_RETURN);
    bool needs_try = with_exits || watch_points_see_throws(e->request);
    if (needs_try && !check_exits_can_be_probed(e, err))
        return false;

    emitter_begin(e);
    if (!watch_points_begin(e))
        return error_out_of_memory(err);
    /* The points share their object locals, since each local enlarges the frame. */
    uint32_t objects = e->code.local_count;
    for (int i = 0; i < (with_exits ? PROBE_EXCEPTION_COUNT : with_entry); i++)
        assembler_local(&e->code, ELEMENT_OBJECT);
    if (e->request->stack_check)
        stack_check_emit(e->request->stack_check, &e->code, &e->added);
    if (emitter_point(e, POINT_TAG))
        emit_tag(e);
    if (with_entry)
        emit_entry(e, objects);
    if (needs_try)
        return emit_original_in_try(e, objects, err);
    emit_original(e);
    return true;
}
