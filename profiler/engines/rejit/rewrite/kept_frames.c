#include "profiler/engines/rejit/rewrite/kept_frames.h"

#include "profiler/engines/rejit/rewrite/assembler.h"
#include "profiler/engines/rejit/rewrite/validate.h"

/* The JIT looks for a call that is directly followed by `ret`. */
static bool may_become_tail_call(const struct il_body *body, uint32_t index)
{
    const struct il_instruction *at = body->instructions;
    uint16_t opcode = at[index].opcode;
    if ((opcode != IL_CALL && opcode != IL_CALLVIRT && opcode != IL_CALLI) ||
        index + 1 == body->instruction_count || at[index + 1].opcode != IL_RET)
        return false;
    for (; index > 0 && il_is_prefix(at[index - 1].opcode); index--)
        if (at[index - 1].opcode == IL_TAIL)
            return false;
    return true;
}

/* False also if there is none. */
static bool separate_calls_from_returns(const struct il_body *original, struct rewritten *out)
{
    struct assembler code;
    struct error ignored;
    bool changed = false;
    assembler_begin(&code, original, (struct type_list){0});
    for (uint32_t index = 0; index < original->instruction_count; index++) {
        assembler_place(&code, index);
        assembler_copy(&code, index);
        if (may_become_tail_call(original, index)) {
            assembler_op(&code, IL_NOP);
            changed = true;
        }
    }
    assembler_place(&code, original->instruction_count);
    changed = changed && assembler_finish(&code, NULL, out, &ignored);
    assembler_free(&code);
    return changed;
}

bool kept_frames_rewrite(const struct metadata *md, uint32_t method, struct reader body,
                         struct rewritten *out, struct error *err)
{
    *out = (struct rewritten){0};
    struct il_body original = {0};
    const struct added_rows none = {0};
    struct error ignored;
    bool changed = il_decode(body, &original, &ignored) &&
                   separate_calls_from_returns(&original, out) &&
                   validate_method(md, &none, method, writer_contents(&out->body), &ignored);
    il_free(&original);
    if (changed)
        return true;
    rewritten_free(out);
    writer_bytes(&out->body, body.next, body.left);
    return !out->body.failed || error_out_of_memory(err);
}
