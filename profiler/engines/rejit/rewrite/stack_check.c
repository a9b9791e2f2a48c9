#include "profiler/engines/rejit/rewrite/stack_check.h"

#include "profiler/engines/rejit/rewrite/assembler.h"
#include "profiler/engines/rejit/rewrite/validate.h"
#include "profiler/shared/image/rows.h"

static uint32_t check_signature(struct added_rows *added)
{
    uint8_t storage[4 + sizeof(uint32_t)];
    struct writer blob = writer_fixed(storage, sizeof storage);
    writer_u8(&blob, SIGNATURE_UNMANAGED);
    writer_compressed(&blob, 0);
    writer_u8(&blob, ELEMENT_CMOD_OPT);
    signature_write_token(
        &blob, added_core_type(added, COMPILER_SERVICES, "CallConvSuppressGCTransition"));
    writer_u8(&blob, ELEMENT_I);
    return added_signature(added, writer_contents(&blob));
}

/* The wait is in a handler for the reason that emitter.c gives. */
void stack_check_emit(const struct stack_check *functions, struct assembler *code,
                      struct added_rows *added)
{
    static const uint8_t wait_signature[] = {SIGNATURE_C, 0, ELEMENT_VOID};
    struct il_clause clause = {.kind = IL_FINALLY, .handler_end = assembler_label(code)};
    code->added_stack = MAX_OF(code->added_stack, 1);
    assembler_address(code, (uintptr_t)functions->check);
    assembler_op_with(code, IL_CALLI, check_signature(added));
    assembler_op_with(code, IL_BRFALSE, clause.handler_end);
    clause.try_start = assembler_here(code);
    assembler_op_with(code, IL_LEAVE, clause.handler_end);
    clause.try_end = clause.handler_start = assembler_here(code);
    assembler_address(code, (uintptr_t)functions->wait);
    assembler_op_with(code, IL_CALLI,
                      added_signature(added, reader_of(wait_signature, sizeof wait_signature)));
    assembler_op(code, IL_ENDFINALLY);
    assembler_place(code, clause.handler_end);
    assembler_inner_clause(code, clause);
    /* The nop keeps that region apart from a loop or a region of the original. */
    assembler_op(code, IL_NOP);
}

bool stack_check_rewrite(const struct stack_check_request *request, struct rewritten *out,
                         struct error *err)
{
    *out = (struct rewritten){0};
    struct assembler code = {0};
    struct added_rows added = {.source = request->tokens};
    struct il_body original = {0};
    bool done = il_decode(request->body, &original, err);
    if (done) {
        assembler_begin(&code, &original, (struct type_list){0});
        stack_check_emit(request->functions, &code, &added);
        assembler_copy_all(&code);
        if (added.failed)
            *err = added.error;
        done = !added.failed && assembler_finish(&code, NULL, out, err) &&
               validate_method(request->metadata, &added, request->method,
                               writer_contents(&out->body), err);
    }
    if (!done)
        rewritten_free(out);
    assembler_free(&code);
    added_rows_free(&added);
    il_free(&original);
    return done;
}
