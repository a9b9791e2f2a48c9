#include "profiler/kinds/exceptions/handlers.h"

#include "profiler/shared/image/made_types.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/wire/stacks.h"

enum {
    MAX_STEPS_TO_TEST = 6
};

enum catcher_form handler_form_of(const struct metadata *md, uint32_t method)
{
    if (metadata_cell(md, method, COL_METHOD_IMPL_FLAGS) & METHOD_IMPL_ASYNC)
        return FORM_RUNTIME_ASYNC;
    struct made_type made = made_type_of(md, metadata_owner(md, method));
    if (made.body != method)
        return FORM_PLAIN;
    if (made.kind == MADE_ASYNC || made.kind == MADE_ASYNC_ITERATOR)
        return FORM_STATE_MACHINE;
    return made.kind == MADE_FSHARP_TASK || made.kind == MADE_FSHARP_TASK_DRIVER ? FORM_FSHARP_TASK
                                                                                 : FORM_PLAIN;
}

/* In its long form. Past the end, it is a nop. */
static enum il_opcode opcode_at(const struct il_body *body, uint64_t index)
{
    return index < body->instruction_count ? il_long_form(body->instructions[index].opcode)
                                           : IL_NOP;
}

static enum il_access access_at(const struct il_body *body, uint64_t index)
{
    return il_variable_of(opcode_at(body, index), 0).access;
}

static bool range_has(const struct il_body *body, uint32_t start, uint32_t end,
                      enum il_opcode least, enum il_opcode most)
{
    for (uint32_t i = start; i < end; i++)
        if (opcode_at(body, i) >= least && opcode_at(body, i) <= most)
            return true;
    return false;
}

static bool handler_has(const struct il_body *body, const struct il_clause *clause,
                        enum il_opcode least, enum il_opcode most)
{
    return range_has(body, clause->handler_start, clause->handler_end, least, most);
}

/* For a finally that awaits, as in `await using`, C# catches any object and only stores it. A bare
 * catch in the source discards the object or, if it awaits, also stores its own number. */
static bool is_csharp_finally(const struct catcher *catcher, const struct il_clause *clause)
{
    const struct il_body *body = &catcher->body;
    return metadata_type_is(catcher->md, clause->caught_type, "System", "Object") &&
           opcode_at(body, clause->handler_start) != IL_POP &&
           !handler_has(body, clause, IL_LDC_I4_1, IL_LDC_I4);
}

/* In an F# task a finally is a catch that tests nothing, and rethrows. */
static bool is_fsharp_finally(const struct il_body *body, const struct il_clause *clause)
{
    return handler_has(body, clause, IL_RETHROW, IL_RETHROW) &&
           !range_has(body, clause->handler_start, clause->handler_start + MAX_STEPS_TO_TEST,
                      IL_ISINST, IL_ISINST);
}

/* Each compiler puts a state machine's whole body in a try, whose catch faults the task. */
bool handler_is_made_up(const struct catcher *catcher, const struct il_clause *clause)
{
    const struct il_body *body = &catcher->body;
    if (catcher->form == FORM_PLAIN || clause->kind != IL_CATCH)
        return false;
    if (catcher->form != FORM_RUNTIME_ASYNC && clause == &body->clauses[body->clause_count - 1])
        return true;
    return catcher->form == FORM_FSHARP_TASK ? is_fsharp_finally(body, clause)
                                             : is_csharp_finally(catcher, clause);
}

/* No await can be in a handler. So a catch that awaits, and any in an F# task, only notes that it
 * was reached, and its statements follow the try. Returns where that code begins, or 0. */
static uint64_t continuation_of(const struct catcher *catcher, const struct il_clause *clause)
{
    const struct il_body *body = &catcher->body;
    if (catcher->form == FORM_PLAIN || !handler_has(body, clause, IL_LDC_I4_1, IL_LDC_I4) ||
        handler_has(body, clause, IL_CALL, IL_CALL) ||
        opcode_at(body, clause->handler_end - 1) != IL_LEAVE)
        return 0;
    return body->instructions[clause->handler_end - 1].operand;
}

/* C# first compares the number of the catch with 1. */
static bool is_deferred_in_csharp(const struct catcher *catcher, const struct il_clause *clause)
{
    const struct il_body *body = &catcher->body;
    uint64_t start = catcher->form == FORM_FSHARP_TASK ? 0 : continuation_of(catcher, clause);
    for (uint64_t i = start; start > 0 && i < start + MAX_STEPS_TO_TEST; i++) {
        enum il_opcode next = opcode_at(body, i + 1);
        if (opcode_at(body, i) == IL_LDC_I4_1)
            return next == IL_BEQ || next == IL_BNE_UN || next == IL_SUB;
    }
    return false;
}

/* F# goes on with `if caught then let e = saved in`, and then has the patterns. 0 if it does not.
 */
static uint64_t fsharp_patterns_of(const struct catcher *catcher, const struct il_clause *clause)
{
    const struct il_body *body = &catcher->body;
    uint64_t start = catcher->form == FORM_FSHARP_TASK ? continuation_of(catcher, clause) : 0;
    return start > 0 && access_at(body, start) == IL_LOAD_LOCAL &&
                   opcode_at(body, start + 1) == IL_BRFALSE &&
                   access_at(body, start + 2) == IL_LOAD_LOCAL &&
                   access_at(body, start + 3) == IL_STORE_LOCAL
               ? start + 4
               : 0;
}

/* As ExceptionDispatchInfo.Capture, TrySetException and FromException do. */
static bool keeps_exception(const struct catcher *catcher, const struct il_clause *clause)
{
    for (uint32_t i = clause->handler_start; i < clause->handler_end; i++) {
        const char *name = metadata_name(
            catcher->md, method_code_callee(catcher->md, &catcher->body.instructions[i]));
        if (strcmp(name, "Capture") == 0 || strcmp(name, "Throw") == 0 ||
            strstr(name, "SetException") || strstr(name, "FromException"))
            return true;
    }
    return false;
}

bool handler_may_throw_on(const struct catcher *catcher, const struct il_clause *clause)
{
    return handler_has(&catcher->body, clause, IL_RETHROW, IL_RETHROW) ||
           keeps_exception(catcher, clause) || is_deferred_in_csharp(catcher, clause) ||
           (catcher->form == FORM_FSHARP_TASK && continuation_of(catcher, clause) > 0);
}

/* Visual Basic first hands the exception to its library and stores it, which has no line. */
static uint64_t past_visual_basic_prolog(const struct catcher *catcher, uint64_t start)
{
    const struct il_body *body = &catcher->body;
    bool has_variable = opcode_at(body, start) == IL_DUP;
    uint64_t at = start + has_variable;
    if (opcode_at(body, at) != IL_CALL ||
        strcmp(metadata_name(catcher->md, (uint32_t)body->instructions[at].operand),
               "SetProjectError") != 0)
        return start;
    at += 1 + has_variable;
    bool is_hoisted = has_variable && opcode_at(body, at) == IL_LDARG_0 &&
                      access_at(body, at + 1) == IL_LOAD_LOCAL &&
                      opcode_at(body, at + 2) == IL_STFLD;
    return is_hoisted ? at + 3 : at;
}

uint32_t handler_source_offset(const struct catcher *catcher, const struct il_clause *clause)
{
    const struct il_body *body = &catcher->body;
    if (clause->handler_start == clause->handler_end || is_deferred_in_csharp(catcher, clause))
        return FRAME_NO_OFFSET;
    uint64_t at = fsharp_patterns_of(catcher, clause);
    if (at == 0)
        at = past_visual_basic_prolog(catcher, clause->handler_start);
    return at < body->instruction_count ? body->instructions[at].offset : FRAME_NO_OFFSET;
}
