/* What the agent makes of the assemblies in tests/apps/machines, with no process. */
#include "agent/conditions/conditions.h"
#include "agent/methods/select.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/tail_calls.h"
#include "tests/support/test.h"
#include "tests/unit/methods/fake_process.h"

static struct fake_process *open_with(const char *path, enum fake_access access)
{
    struct fake_process *process = fake_process_open_names();
    fake_process_load(process, path, access);
    return process;
}

#define OPEN(build, access) open_with(APPS_DIR "/machines_" build "/machines_" build ".dll", access)

static struct method_ref only_method(struct fake_process *process, const char *pattern)
{
    struct selected_methods methods;
    struct error err;
    if (!select_methods(process->catalog, &pattern, 1, 1, &methods, &err))
        fail_msg("%s", err.detail);
    struct method_ref method = methods.at[0];
    selected_methods_free(&methods);
    return method;
}

/* The error, or "ok". It lives until the next call. */
static const char *compile(struct fake_process *process, const char *pattern, const char *when,
                           enum engine engine)
{
    static struct error err;
    struct method_ref method = only_method(process, pattern);
    struct conditions_source source = {.when = when, .engine = engine};
    struct conditions_code code;
    bool compiled = conditions_compile(process->catalog, &source, &method, 1,
                                       &(struct redaction_words){0}, &code, &err);
    conditions_code_free(&code);
    assert_true(compiled || err.kind == ERR_INVALID);
    return compiled ? "ok" : err.detail;
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("expected \"%s\" in \"%s\"", part, text);
}

TEST(the_result_of_a_task_is_its_type_argument)
{
    struct fake_process *process = OPEN("fs", FAKE_FILE);
    assert_string_equal(compile(process, "Till.Price", "$return > 1", ENGINE_REJIT), "ok");
    assert_string_equal(compile(process, "Till.Started", "$return > 1", ENGINE_REJIT), "ok");
    assert_has(compile(process, "Till.Started", "$return.Result > 1", ENGINE_REJIT),
               "int has no readable member");
    fake_process_close(process);
}

TEST(hooks_have_no_outcome_for_a_task)
{
    struct fake_process *process = OPEN("fs", FAKE_FILE);
    assert_has(compile(process, "Till.Price", "$duration > 1ms", ENGINE_ELT),
               "use the engine `rejit`");
    assert_has(compile(process, "Till.Started", "id > 0 && !($exception == null)", ENGINE_ELT),
               "column 13: Till.Started has no $exception");
    assert_string_equal(compile(process, "Till.Price", "id > 0", ENGINE_ELT), "ok");
    assert_string_equal(compile(process, "Till.IsEven", "$duration > 1ms", ENGINE_ELT), "ok");
    fake_process_close(process);
}

static bool needs_tail_calls(struct fake_process *process, const char *pattern)
{
    struct method_ref method = only_method(process, pattern);
    const struct metadata *md = catalog_metadata_of(process->catalog, method);
    struct il_body code = method_code_read(md, method.token);
    bool has_one = false;
    for (uint32_t i = 0; i < code.instruction_count; i++)
        has_one |= code.instructions[i].opcode == IL_TAIL;
    assert_true(has_one);
    bool needed = tail_calls_are_needed(md, &code);
    il_free(&code);
    return needed;
}

TEST(only_a_tail_call_that_can_recur_is_needed)
{
    struct fake_process *process = OPEN("fs", FAKE_MAPPED_MEMORY);
    assert_false(needs_tail_calls(process, "Till.Started"));
    assert_false(needs_tail_calls(process, "Till.Dynamic"));
    assert_true(needs_tail_calls(process, "Till.IsEven"));
    assert_true(needs_tail_calls(process, "Till.Apply"));
    const char *detail = compile(process, "Till.IsOdd", "$duration > 1ms", ENGINE_REJIT);
    assert_has(detail, "explicit tail calls");
    assert_has(detail, "use machines_fs!Till.Parity(int)");
    fake_process_close(process);
}

TEST(a_name_with_blanks_is_a_pattern_and_so_is_a_token)
{
    struct fake_process *process = OPEN("fs", FAKE_FILE);
    struct method_ref method = only_method(process, "Till.adds one, at last");
    char pattern[64];
    snprintf(pattern, sizeof pattern, "machines_fs!0x%08X", method.token);
    assert_int_equal(only_method(process, pattern).token, method.token);
    assert_has(fake_process_select(process, "machines_fs!0x06ffffff"), "search again");
    assert_has(fake_process_select(process, "Till.adds two, at last"), "comma outside brackets");
    fake_process_close(process);
}

TEST(a_wildcard_leaves_out_the_parts_of_a_task)
{
    struct fake_process *process = OPEN("fs_debug", FAKE_FLAT_MEMORY);
    assert_string_equal(fake_process_select(process, "machines_fs_debug!*Price*"),
                        "Till.Price(int id)");
    assert_has(fake_process_select(process, "machines_fs_debug!*Bind*"), "no method matches");
    fake_process_close(process);
}

TEST(an_enumerator_that_someone_wrote_is_no_iterator)
{
    struct fake_process *process = OPEN("cs", FAKE_FILE);
    assert_string_equal(compile(process, "Written.First", "$duration > 1ms", ENGINE_REJIT), "ok");
    assert_has(fake_process_select(process, "Written.*"), "MoveNext");
    fake_process_close(process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_result_of_a_task_is_its_type_argument),
        cmocka_unit_test(hooks_have_no_outcome_for_a_task),
        cmocka_unit_test(only_a_tail_call_that_can_recur_is_needed),
        cmocka_unit_test(a_name_with_blanks_is_a_pattern_and_so_is_a_token),
        cmocka_unit_test(a_wildcard_leaves_out_the_parts_of_a_task),
        cmocka_unit_test(an_enumerator_that_someone_wrote_is_no_iterator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
