/* The profiler's side, on what needs no app: validation, literals and the call's duration. */
#include "agent/conditions/emit.h"
#include "profiler/conditions/condition.h"
#include "profiler/conditions/selection.h"
#include "tests/support/test.h"

/* For one method, which has none of the parameters. */
static struct writer bytecode_of(const char *text)
{
    struct arena arena = {0};
    struct error err;
    struct syntax *syntax =
        syntax_parse_condition(&(struct source){text, "when", -1}, &arena, &err);
    if (!syntax)
        fail_msg("%s: %s", text, err.detail);
    struct writer code = {0};
    struct variables variables = {0};
    emit_program(&code, &syntax, 1, &variables);
    for (size_t i = 0; i < variables.names.count; i++)
        writer_u16(&code, BYTECODE_NO_PARAMETER);
    vector_free(&variables.names);
    arena_free(&arena);
    return code;
}

/* As for a call that is still running after 90 seconds. False if the code is refused. */
static bool judge(struct reader code, enum verdict *out)
{
    struct error err;
    struct condition *condition = condition_load(code, 1, &err);
    if (!condition)
        return false;
    uint8_t storage[CONDITION_MEMO_MAX_BYTES + 1];
    struct writer memo = writer_fixed(storage + 1, CONDITION_MEMO_MAX_BYTES);
    *out = condition_judge_entry(condition, 0, &(struct frame){.last_try = true}, &memo);
    if (*out == VERDICT_LATER)
        *out = condition_judge_exit(condition, 0, NULL, 90000000000, writer_contents(&memo));
    condition_free(condition);
    return true;
}

static void expect(const char *text, enum verdict expected)
{
    struct writer code = bytecode_of(text);
    enum verdict verdict;
    if (!judge(writer_contents(&code), &verdict) || verdict != expected)
        fail_msg("%.200s does not give verdict %d", text, expected);
    writer_free(&code);
}

TEST(literals_compare_exactly)
{
    static const char *const truths[] = {
        "19.90 == 19.9",
        "-0 == 0.0",
        "9007199254740993 > 9007199254740992",
        "0.10000000000000000000000000001 > 0.1",
        "340282366920938463463374607431768211455 > 0.00000000000000000000000000000000000001",
        "-340282366920938463463374607431768211455 < -0.5",
        "1e300 > 340282366920938463463374607431768211455",
        "0xff == 2_55 && 1.5e2 == 150 && 15e-1 == 1.5",
        "'a' < 'ab' && 'B' < 'a' && '\\u00e9' == 'é' && '\\ud83d\\ude00' == '😀'",
        "'aaaaaaaaab'.Contains('aaaaaaaab') && ''.Contains('') && !'a'.EndsWith('ba')",
        "1 != '1' && null != false && null == null && !(null <= null)",
        "missing.Path[0] == null && !missing.Flag && !missing.Contains('') && missing != 1",
    };
    for (size_t i = 0; i < COUNT_OF(truths); i++)
        expect(truths[i], VERDICT_YES);
}

TEST(an_unfinished_call_is_judged_on_its_time_so_far)
{
    expect("$duration == 1.5m && $duration == 90s && $duration == 90000000us", VERDICT_YES);
    expect("$duration > 0.025h || $duration < 90000ms", VERDICT_NO);
    expect("$return == null && $exception.Type == null && 1 < 2", VERDICT_YES);
    expect("($duration > 1d || 1 > 2) == (a == null)", VERDICT_NO);
}

TEST(what_the_memo_cannot_hold_is_undecided)
{
    struct writer text = {0};
    for (int i = 0; i < 300; i++)
        writer_text(&text, "true&&");
    size_t size = text.size;
    writer_text(&text, "$duration > 1s");
    expect(writer_as_text(&text), VERDICT_UNDECIDED);
    writer_rewind(&text, size);
    writer_text(&text, "$duration < 1s");
    expect(writer_as_text(&text), VERDICT_NO);
    writer_free(&text);
}

TEST(damaged_bytecode_is_refused_or_harmless)
{
    struct writer code =
        bytecode_of("!(a.B['c'][2].$type.Contains('x') || $duration > 1s) && 1.5 <= $return.D");
    enum verdict verdict;
    for (size_t size = 0; size < code.size; size++)
        assert_false(judge(reader_of(code.data, size), &verdict));
    size_t refused = 0;
    for (size_t bit = 0; bit < code.size * 8; bit++) {
        code.data[bit / 8] ^= 1 << bit % 8;
        refused += !judge(writer_contents(&code), &verdict);
        code.data[bit / 8] ^= 1 << bit % 8;
    }
    assert_in_range(refused, 1, code.size * 8 - 1);

    struct error err;
    assert_null(condition_load(writer_contents(&code), 2, &err));
    assert_null(selection_load(writer_contents(&code), 1, &err));
    writer_u8(&code, 0);
    assert_false(judge(writer_contents(&code), &verdict));
    writer_free(&code);
}

static bool accepts_negations(size_t count)
{
    struct writer code = {0};
    writer_u16(&code, 0);
    writer_u16(&code, 1);
    writer_u32(&code, (uint32_t)count + 1);
    for (size_t i = 0; i < count; i++)
        writer_u8(&code, OP_NOT);
    writer_u8(&code, OP_TRUE);
    enum verdict verdict;
    bool accepted = judge(writer_contents(&code), &verdict);
    writer_free(&code);
    return accepted;
}

TEST(depth_is_bounded)
{
    assert_true(accepts_negations(BYTECODE_MAX_DEPTH - 1));
    assert_false(accepts_negations(BYTECODE_MAX_DEPTH));
    assert_false(accepts_negations(500000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(literals_compare_exactly),
        cmocka_unit_test(an_unfinished_call_is_judged_on_its_time_so_far),
        cmocka_unit_test(what_the_memo_cannot_hold_is_undecided),
        cmocka_unit_test(damaged_bytecode_is_refused_or_harmless),
        cmocka_unit_test(depth_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
