#include "profiler/engines/rejit/rewrite/emitter.h"

#include "profiler/os/arch.h"
#include "profiler/shared/image/rows.h"

enum {
    NAMED_ARGUMENTS = 3, /* the context, &call and &progress */
    SIGNATURE_MAX_BYTES = 16 + ARCH_REGISTER_ARGUMENTS + PROBE_MAX_SLOTS,
};

/* Variables lie on the stack, so no collection can make this pointer stale. */
static void push_variable(struct assembler *code, enum il_access access, uint32_t index)
{
    assembler_variable(code, access, index);
    assembler_op(code, IL_CONV_U);
}

/* Explicit stores, because setting InitLocals would also zero the original's stackallocs. */
void emitter_begin(struct emitter *e)
{
    struct assembler *code = &e->code;
    e->call = assembler_local(code, ELEMENT_U8);
    e->progress = assembler_local(code, ELEMENT_U8);
    e->reply = assembler_local(code, ELEMENT_I4);
    assembler_op_with(code, IL_LDC_I8, 0);
    assembler_variable(code, IL_STORE_LOCAL, e->call);
    assembler_op_with(code, IL_LDC_I8, 0);
    assembler_variable(code, IL_STORE_LOCAL, e->progress);
}

void emitter_test_word(struct emitter *e, const void *word, enum il_opcode branch, uint32_t label)
{
    assembler_address(&e->code, (uintptr_t)word);
    assembler_op(&e->code, IL_VOLATILE);
    assembler_op(&e->code, IL_LDIND_I4);
    assembler_op_with(&e->code, branch, label);
}

void emitter_test_armed(struct emitter *e, enum il_opcode branch, uint32_t label)
{
    emitter_test_word(e, e->request->armed, branch, label);
}

void emitter_test_traced(struct emitter *e, enum il_opcode branch, uint32_t label)
{
    emitter_test_word(e, e->request->traced, branch, label);
}

void emitter_test_call(struct emitter *e, enum il_opcode branch, uint32_t label)
{
    assembler_variable(&e->code, IL_LOAD_LOCAL, e->call);
    assembler_op_with(&e->code, branch, label);
}

const struct probe_point *emitter_point(const struct emitter *e, enum point_kind kind)
{
    for (size_t i = 0; i < e->request->point_count; i++)
        if (e->request->points[i].kind == kind)
            return &e->request->points[i];
    return NULL;
}

struct point_call emitter_begin_call(struct emitter *e, enum point_kind kind)
{
    return emitter_begin_call_of(e, emitter_point(e, kind), e->request->context);
}

struct point_call emitter_begin_call_of(struct emitter *e, const struct probe_point *point,
                                        const struct method_context *context)
{
    struct point_call call = {.point = point, .start = assembler_here(&e->code)};
    assembler_address(&e->code, (uintptr_t)context);
    push_variable(&e->code, IL_LOCAL_ADDRESS, e->call);
    push_variable(&e->code, IL_LOCAL_ADDRESS, e->progress);
    for (int i = NAMED_ARGUMENTS; i < ARCH_REGISTER_ARGUMENTS; i++) {
        assembler_op_with(&e->code, IL_LDC_I4, 0);
        assembler_op(&e->code, IL_CONV_I);
    }
    return call;
}

void emitter_slot(struct emitter *e, struct point_call *call, enum il_access access, uint32_t index)
{
    push_variable(&e->code, access, index);
    call->slot_count++;
}

static uint32_t type_parameter_count(const struct emitter *e)
{
    const struct metadata *md = e->request->metadata;
    struct token_range rows = metadata_generic_params(md, metadata_owner(md, e->request->method));
    return rows.end - rows.first;
}

uint32_t emitter_type_argument_count(const struct emitter *e)
{
    return e->request->pass_type_arguments ? type_parameter_count(e) + e->signature.generic_count
                                           : 0;
}

void emitter_type_argument_slots(struct emitter *e, struct point_call *call)
{
    if (e->request->pass_type_arguments)
        emitter_all_type_argument_slots(e, call);
}

void emitter_all_type_argument_slots(struct emitter *e, struct point_call *call)
{
    uint32_t of_type = type_parameter_count(e), count = of_type + e->signature.generic_count;
    uint32_t to_address = count > 0 ? added_core_method(&e->added, CORE_TYPE_ADDRESS) : 0;
    for (uint32_t i = 0; i < count; i++) {
        uint8_t storage[1 + sizeof(uint32_t)];
        struct writer type = writer_fixed(storage, sizeof storage);
        writer_u8(&type, i < of_type ? ELEMENT_VAR : ELEMENT_MVAR);
        writer_compressed(&type, i < of_type ? i : i - of_type);
        assembler_op_with(&e->code, IL_LDTOKEN, added_type_spec(&e->added, writer_contents(&type)));
        assembler_op_with(&e->code, IL_CALL, to_address);
    }
    call->slot_count += count;
}

/* delegate* unmanaged[SuppressGCTransition]<nint, ..., result> */
static uint32_t probe_signature(struct added_rows *added, uint32_t argument_count,
                                enum element result)
{
    uint8_t storage[SIGNATURE_MAX_BYTES];
    struct writer blob = writer_fixed(storage, sizeof storage);
    writer_u8(&blob, SIGNATURE_UNMANAGED);
    writer_compressed(&blob, argument_count);
    writer_u8(&blob, ELEMENT_CMOD_OPT);
    signature_write_token(
        &blob, added_core_type(added, COMPILER_SERVICES, "CallConvSuppressGCTransition"));
    writer_u8(&blob, result);
    for (uint32_t i = 0; i < argument_count; i++)
        writer_u8(&blob, ELEMENT_I);
    return added_signature(added, writer_contents(&blob));
}

static void call_function(struct emitter *e, const struct point_call *call, enum element result)
{
    uint32_t argument_count = ARCH_REGISTER_ARGUMENTS + call->slot_count;
    assembler_address(&e->code, (uintptr_t)call->point->function);
    assembler_op_with(&e->code, IL_CALLI, probe_signature(&e->added, argument_count, result));
    e->code.added_stack = MAX_OF(e->code.added_stack, argument_count + 1);
}

static void call_wait_plainly(struct emitter *e)
{
    static const uint8_t signature[] = {SIGNATURE_C, 1, ELEMENT_VOID, ELEMENT_I};
    push_variable(&e->code, IL_LOCAL_ADDRESS, e->progress);
    assembler_address(&e->code, (uintptr_t)e->request->wait);
    assembler_op_with(&e->code, IL_CALLI,
                      added_signature(&e->added, reader_of(signature, sizeof signature)));
}

/*     try { } finally { wait(&progress); }
 *
 * The JIT makes a call in a handler through a stub. Anywhere else it would set up a frame for
 * native calls in the prolog, which costs each call of the method about 5 ns. */
static void call_wait(struct emitter *e, const struct point_call *call, uint32_t after)
{
    if (call->allows_no_try) {
        call_wait_plainly(e);
        return;
    }
    struct assembler *code = &e->code;
    struct il_clause clause = {.kind = IL_FINALLY, .handler_end = after};
    clause.try_start = assembler_here(code);
    assembler_op_with(code, IL_LEAVE, after);
    clause.try_end = clause.handler_start = assembler_here(code);
    call_wait_plainly(e);
    assembler_op(code, IL_ENDFINALLY);
    assembler_inner_clause(code, clause);
}

/* In a Debug build, even a result that is dropped would enlarge the frame. */
void emitter_call_once(struct emitter *e, const struct point_call *call)
{
    call_function(e, call, ELEMENT_VOID);
}

void emitter_call_for_value(struct emitter *e, const struct point_call *call)
{
    call_function(e, call, ELEMENT_I);
}

void emitter_call_and_wait(struct emitter *e, const struct point_call *call, uint32_t done)
{
    struct assembler *code = &e->code;
    uint32_t again = assembler_label(code);
    call_function(e, call, ELEMENT_I);
    assembler_op(code, IL_CONV_I4);
    assembler_variable(code, IL_STORE_LOCAL, e->reply);
    assembler_variable(code, IL_LOAD_LOCAL, e->reply);
    assembler_op_with(code, IL_BRFALSE, done);
    assembler_variable(code, IL_LOAD_LOCAL, e->reply);
    assembler_op_with(code, IL_LDC_I4, PROBE_WAIT);
    assembler_op_with(code, IL_BNE_UN, again);
    call_wait(e, call, again);
    assembler_place(code, again);
}

void emitter_repeat(struct emitter *e, const struct point_call *call)
{
    assembler_op_with(&e->code, IL_BR, call->start);
}

void emitter_call_until_done(struct emitter *e, const struct point_call *call, uint32_t done)
{
    uint32_t again = assembler_label(&e->code);
    emitter_call_once(e, call);
    assembler_variable(&e->code, IL_LOAD_LOCAL, e->progress);
    assembler_op_with(&e->code, IL_BRFALSE, done);
    call_wait(e, call, again);
    assembler_place(&e->code, again);
    emitter_repeat(e, call);
}

void emitter_end_filter(struct emitter *e, struct il_clause *clause)
{
    struct assembler *code = &e->code;
    assembler_op_with(code, IL_LDC_I4, 0);
    assembler_op(code, IL_ENDFILTER);
    clause->handler_start = assembler_here(code);
    assembler_op(code, IL_POP);
    assembler_op(code, IL_RETHROW);
    clause->handler_end = assembler_here(code);
}
