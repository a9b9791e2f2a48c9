/* Each rule of the validator, tripped by the smallest body that breaks it. All are bodies for
 * `static int GetPrime(int)`, with the locals (int, object) and a stack of four. */
#include "profiler/engines/rejit/rewrite/validate.h"
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/signature.h"
#include "tests/support/test.h"
#include "tests/unit/rewrite/specimen.h"

enum {
    MAX_STEPS = 12,
    MAX_CLAUSES = 3,
    /* Stand-ins for tokens. */
    SELF = 0x5e1f,
    A_TYPE = 0x02000002,
};

struct example {
    const char *rule; /* part of the message; NULL if the body is valid */
    struct step {
        uint16_t opcode_plus_one;
        uint32_t operand;
    } steps[MAX_STEPS];
    struct il_clause clauses[MAX_CLAUSES];
};

/* clang-format off */
#define OP(opcode) {(opcode) + 1, 0}
#define WITH(opcode, operand) {(opcode) + 1, operand}
#define NOP OP(IL_NOP)
#define POP OP(IL_POP)
#define RET OP(IL_RET)
#define ONE WITH(IL_LDC_I4, 1)
#define LONG_ONE WITH(IL_LDC_I8, 1)
#define NIL OP(IL_LDNULL)
#define CALL WITH(IL_CALL, SELF)
#define BR(target) WITH(IL_BR, target)
#define IF(target) WITH(IL_BRTRUE, target)
#define LEAVE(target) WITH(IL_LEAVE, target)
#define END OP(IL_ENDFINALLY)
#define FINALLY(a, b, c, d) {IL_FINALLY, a, b, c, d, 0, 0}
#define CATCH(a, b, c, d) {IL_CATCH, a, b, c, d, 0, A_TYPE}
#define FILTER(a, b, filter, c, d) {IL_FILTER, a, b, c, d, filter, 0}
#define NO_CLAUSES {{0}}

static const struct example valid_examples[] = {
    {NULL, {ONE, IF(4), ONE, BR(5), ONE, RET}, NO_CLAUSES},
    {NULL, {ONE, OP(IL_TAIL), CALL, RET}, NO_CLAUSES},
    {NULL, {ONE, RET, POP, POP, RET}, NO_CLAUSES}, /* what is never reached may be anything */
    {NULL, {ONE, LEAVE(3), END, ONE, RET}, {FINALLY(0, 2, 2, 3)}},
    {NULL, {LEAVE(5), POP, ONE, OP(IL_ENDFILTER), OP(IL_RETHROW), ONE, RET}, {FILTER(0, 1, 1, 4, 5)}},
    {NULL, {LEAVE(3), LEAVE(3), LEAVE(3), ONE, RET}, {CATCH(0, 1, 1, 2), CATCH(0, 1, 2, 3)}},
    {NULL, {NOP, LEAVE(3), LEAVE(1), ONE, RET}, {CATCH(0, 2, 2, 3)}},
    {NULL, {LEAVE(4), LEAVE(3), END, END, ONE, RET}, {FINALLY(1, 2, 2, 3), FINALLY(0, 1, 1, 4)}},
};

static const struct example instruction_examples[] = {
    {"does not exist", {WITH(IL_LDARG_S, 1), RET}, NO_CLAUSES},
    {"does not exist", {OP(IL_LDLOC_0 + 2), RET}, NO_CLAUSES},
    {"a token names nothing", {ONE, WITH(IL_CALL, 0), RET}, NO_CLAUSES},
    {"a token names nothing", {ONE, WITH(IL_CALL, 0x06ffffff), RET}, NO_CLAUSES},
    {"a token names nothing", {ONE, WITH(IL_CALL, A_TYPE), RET}, NO_CLAUSES},
    {"a token names nothing", {ONE, WITH(IL_CALLI, SELF), RET}, NO_CLAUSES},
    {"a token names nothing", {WITH(IL_LDSFLD, SELF), RET}, NO_CLAUSES},
    {"a token names nothing", {WITH(IL_LDSTR, SELF), RET}, NO_CLAUSES},
    {"a token names nothing", {WITH(IL_LDTOKEN, 0x1bffffff), RET}, NO_CLAUSES},
    {"a token names nothing", {WITH(IL_LDOBJ, SELF), RET}, NO_CLAUSES},
    {"a catch names no type", {LEAVE(2), LEAVE(2), ONE, RET}, {{IL_CATCH, 0, 1, 1, 2, 0, 0}}},
    {"a prefix does not fit", {OP(IL_VOLATILE), ONE, RET}, NO_CLAUSES},
    {"a prefix does not fit", {WITH(IL_UNALIGNED, 1), ONE, RET}, NO_CLAUSES},
    {"a prefix does not fit", {WITH(IL_CONSTRAINED, A_TYPE), ONE, RET}, NO_CLAUSES},
    {"a prefix does not fit", {OP(IL_READONLY), ONE, RET}, NO_CLAUSES},
    {"a prefix does not fit", {ONE, OP(IL_TAIL), CALL, NOP, RET}, NO_CLAUSES},
    {"a prefix does not fit", {ONE, RET, OP(IL_VOLATILE)}, NO_CLAUSES},
    {"a branch does not lead to an instruction", {BR(1)}, NO_CLAUSES},
};

static const struct example region_examples[] = {
    {"a region is empty", {END, ONE, RET}, {FINALLY(1, 1, 0, 1)}},
    {"parts a prefix", {ONE, OP(IL_TAIL), CALL, RET, END}, {FINALLY(2, 4, 4, 5)}},
    {"regions overlap", {NOP, NOP, LEAVE(5), END, END, ONE, RET}, {FINALLY(0, 2, 3, 4), FINALLY(1, 3, 4, 5)}},
    {"regions overlap", {LEAVE(2), END, ONE, RET}, {FINALLY(0, 2, 1, 2)}},
    {"lies in a filter", {LEAVE(7), POP, LEAVE(4), END, ONE, OP(IL_ENDFILTER), LEAVE(7), ONE, RET},
     {FINALLY(2, 3, 3, 4), FILTER(0, 1, 1, 6, 7)}},
    {"listed after one around it", {LEAVE(4), LEAVE(3), END, END, ONE, RET}, {FINALLY(0, 1, 1, 4), FINALLY(1, 2, 2, 3)}},
    {"lie in different regions", {NOP, LEAVE(4), END, END, ONE, RET}, {FINALLY(1, 2, 3, 4), FINALLY(0, 2, 2, 3)}},
    {"starts in a handler", {END, LEAVE(2), ONE, RET}, {FINALLY(1, 2, 0, 1)}},
    {"without leave", {BR(2), END, ONE, RET}, {FINALLY(0, 1, 1, 2)}},
    {"without leave", {NOP, END, ONE, RET}, {FINALLY(0, 1, 1, 2)}},
    {"without leave", {ONE, WITH(IL_SWITCH, 4), LEAVE(4), END, ONE, RET}, {FINALLY(0, 3, 3, 4)}},
    {"out of a finally or filter", {LEAVE(2), LEAVE(2), ONE, RET}, {FINALLY(0, 1, 1, 2)}},
    {"past its start", {BR(2), NOP, LEAVE(4), END, ONE, RET}, {FINALLY(1, 3, 3, 4)}},
    {"enters a handler", {BR(2), LEAVE(3), END, ONE, RET}, {FINALLY(1, 2, 2, 3)}},
    {"skips a prefix", {ONE, BR(3), OP(IL_TAIL), CALL, RET}, NO_CLAUSES},
    {"runs past the end", {ONE}, NO_CLAUSES},
    {"not allowed in its region", {ONE, RET, END}, {FINALLY(0, 2, 2, 3)}},
    {"not allowed in its region", {WITH(IL_JMP, SELF), END}, {FINALLY(0, 1, 1, 2)}},
    {"region at IL_0005", {ONE, OP(IL_TAIL), CALL, RET, END}, {FINALLY(0, 4, 4, 5)}},
    {"not allowed in its region", {END}, NO_CLAUSES},
    {"not allowed in its region", {ONE, OP(IL_ENDFILTER)}, NO_CLAUSES},
    {"not allowed in its region", {LEAVE(2), OP(IL_RETHROW), ONE, RET}, {FINALLY(0, 1, 1, 2)}},
    {"not allowed in its region", {LEAVE(5), ONE, OP(IL_LOCALLOC), POP, END, ONE, RET}, {FINALLY(0, 1, 1, 5)}},
    {"not allowed in its region", {LEAVE(3), OP(IL_THROW), LEAVE(3), ONE, RET}, {FILTER(0, 1, 1, 2, 3)}},
};

static const struct example stack_examples[] = {
    {"from an empty stack", {RET}, NO_CLAUSES},
    {"from an empty stack", {CALL, RET}, NO_CLAUSES},
    {"from an empty stack", {LEAVE(3), POP, END, ONE, RET}, {FINALLY(0, 1, 1, 3)}},
    {"past its declared maximum", {ONE, ONE, ONE, ONE, ONE, RET}, NO_CLAUSES},
    {"left on the stack", {ONE, ONE, RET}, NO_CLAUSES},
    {"left on the stack", {ONE, ONE, OP(IL_LOCALLOC), POP, RET}, NO_CLAUSES},
    {"left on the stack", {ONE, WITH(IL_JMP, SELF)}, NO_CLAUSES},
    {"left on the stack", {LEAVE(4), ONE, OP(IL_ENDFILTER), LEAVE(4), ONE, RET}, {FILTER(0, 1, 1, 3, 4)}},
    {"a try starts with values", {ONE, LEAVE(3), END, ONE, RET}, {FINALLY(1, 2, 2, 3)}},
    {"different depths", {ONE, ONE, IF(4), ONE, RET}, NO_CLAUSES},
    {"different depths", {ONE, BR(0)}, NO_CLAUSES},
    {"different depths", {ONE, ONE, WITH(IL_SWITCH, 0), RET}, NO_CLAUSES},
    {"values of different kinds", {ONE, IF(4), NIL, BR(5), ONE, POP, ONE, RET}, NO_CLAUSES},
    {"a value is of the wrong kind", {NIL, RET}, NO_CLAUSES},
    {"a value is of the wrong kind", {LONG_ONE, OP(IL_STLOC_0), ONE, RET}, NO_CLAUSES},
    {"a value is of the wrong kind", {ONE, OP(IL_STLOC_0 + 1), ONE, RET}, NO_CLAUSES},
    {"a value is of the wrong kind", {ONE, OP(IL_THROW)}, NO_CLAUSES},
    {"an argument is of the wrong kind", {NIL, CALL, RET}, NO_CLAUSES},
    {"operands are of different kinds", {ONE, LONG_ONE, OP(IL_ADD), RET}, NO_CLAUSES},
};
/* clang-format on */

static const uint8_t usual_locals[] = {SIGNATURE_LOCALS, 2, ELEMENT_I4, ELEMENT_OBJECT};
static struct specimen core;

static void encode(const struct example *example, uint32_t self, uint32_t locals,
                   struct writer *out)
{
    struct il_instruction instructions[MAX_STEPS];
    struct il_clause clauses[MAX_CLAUSES];
    uint32_t only_case = 0;
    struct il_body body = {instructions, &only_case, clauses, .locals = locals, .max_stack = 4};
    for (const struct step *step = example->steps; step->opcode_plus_one != 0; step++) {
        struct il_instruction *instruction = &instructions[body.instruction_count++];
        *instruction = (struct il_instruction){.opcode = step->opcode_plus_one - 1};
        instruction->case_count = instruction->opcode == IL_SWITCH;
        if (instruction->opcode == IL_SWITCH)
            only_case = step->operand;
        else
            instruction->operand = step->operand == SELF ? self : step->operand;
    }
    for (const struct il_clause *clause = example->clauses; clause->handler_end != 0; clause++)
        clauses[body.clause_count++] = *clause;
    struct error err;
    assert_true(il_encode(&body, out, &err));
}

/* Leaves `added` empty. */
static void check_with(const struct example *example, struct added_rows *added, uint32_t locals)
{
    uint32_t self = specimen_method(&core, "System.Collections.HashHelpers", "GetPrime");
    struct writer body = {0};
    encode(example, self, locals, &body);
    struct error err = {.detail = "valid"};
    bool valid = validate_method(&core.md, added, self, writer_contents(&body), &err);
    writer_free(&body);
    added_rows_free(added);
    if (example->rule ? valid || !strstr(err.detail, example->rule) : !valid)
        fail_msg("expected \"%s\", got \"%s\"", example->rule ? example->rule : "valid",
                 err.detail);
}

static void check_all(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct added_rows added = {.source = &core.tokens};
        check_with(&examples[i], &added,
                   added_signature(&added, reader_of(usual_locals, sizeof usual_locals)));
    }
}

TEST(correct_bodies_pass)
{
    check_all(valid_examples, COUNT_OF(valid_examples));
}

TEST(operands_and_prefixes_must_fit)
{
    check_all(instruction_examples, COUNT_OF(instruction_examples));
}

TEST(regions_nest_and_control_respects_them)
{
    check_all(region_examples, COUNT_OF(region_examples));
}

TEST(the_stack_is_sound_on_every_path)
{
    check_all(stack_examples, COUNT_OF(stack_examples));
}

TEST(generated_signatures_must_parse_to_their_end)
{
    const struct example example = {"the signature made for", {ONE, RET}, NO_CLAUSES};
    const struct reader signatures[] = {
        BYTES(SIGNATURE_C, 2, ELEMENT_VOID, ELEMENT_I),
        BYTES(SIGNATURE_C, 0, ELEMENT_VOID, ELEMENT_I),
        BYTES(SIGNATURE_DEFAULT, 0, ELEMENT_CLASS),
        BYTES(SIGNATURE_LOCALS, 1, ELEMENT_I4, ELEMENT_I4),
        BYTES(SIGNATURE_LOCALS, 1, ELEMENT_BYREF),
    };
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        struct added_rows added = {.source = &core.tokens};
        added_signature(&added, signatures[i]);
        check_with(&example, &added, 0);
    }
    struct added_rows added = {.source = &core.tokens};
    added_type_spec(&added, BYTES(ELEMENT_MVAR));
    check_with(&example, &added, 0);
}

TEST(locals_must_be_a_list_of_types_that_hold_values)
{
    struct example example = {"signature of the locals", {OP(IL_LDLOC_0), RET}, NO_CLAUSES};
    struct added_rows added = {.source = &core.tokens};
    check_with(&example, &added, added_signature(&added, BYTES(SIGNATURE_C, 0, ELEMENT_VOID)));
    check_with(&example, &added, A_TYPE);
    example.rule = "a variable is void";
    check_with(&example, &added, added_signature(&added, BYTES(SIGNATURE_LOCALS, 1, ELEMENT_VOID)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correct_bodies_pass),
        cmocka_unit_test(operands_and_prefixes_must_fit),
        cmocka_unit_test(regions_nest_and_control_respects_them),
        cmocka_unit_test(the_stack_is_sound_on_every_path),
        cmocka_unit_test(generated_signatures_must_parse_to_their_end),
        cmocka_unit_test(locals_must_be_a_list_of_types_that_hold_values),
    };
    specimen_open_core_library(&core);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    specimen_close(&core);
    return failures;
}
