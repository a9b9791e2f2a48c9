/* File.cs:42 as a pattern, and the names and lines of frames. */
#include "agent/methods/frame.h"
#include "agent/methods/select.h"
#include "profiler/shared/image/names.h"
#include "tests/support/test.h"
#include "tests/unit/image/oracle.h"
#include "tests/unit/methods/fake_process.h"
#include "tests/unit/methods/marks.h"

#include <limits.h>
#include <stdlib.h>

#define TOTAL "Checkout.Total(Order order, int count)"

static struct fake_process *process;

static const char *select_at(const char *before, const char *mark, int shift, const char *after)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s%u%s", before,
             marks_line("names/Awkward.cs", mark) + shift, after);
    return fake_process_select(process, pattern);
}

static const char *select_line(const char *mark, int shift)
{
    return select_at("Awkward.cs:", mark, shift, "");
}

TEST(a_line_selects_the_innermost_method_that_holds_it)
{
    assert_string_equal(select_line("total", 0), TOTAL);
    assert_string_equal(select_line("comment", 0), TOTAL);
    assert_string_equal(select_line("local", 0), "Checkout.Round(int value)");
    assert_string_equal(select_line("lambda", 0), "Checkout.lambda-1(int net)");
    assert_string_equal(select_line("shared", 0), "Checkout.lambda-0(int line)");
    assert_string_equal(select_line("async", 0), "Checkout.QuoteAsync(string tenant)");
    assert_string_equal(select_line("async-lambda", 0), "Checkout.lambda-0()");
    assert_string_equal(select_line("iterator", 0), "Checkout.Items(int count)");
}

TEST(the_line_of_a_declaration_selects_its_method)
{
    assert_string_equal(select_line("async", -2), "Checkout.QuoteAsync(string tenant)");
    assert_string_equal(select_line("async", -1), "Checkout.QuoteAsync(string tenant)");
}

TEST(a_file_may_be_spelled_in_many_ways)
{
    assert_string_equal(select_at("names/Awkward.cs:", "total", 0, ""), TOTAL);
    assert_string_equal(select_at("./awkward.cs:", "total", 0, ":13"), TOTAL);
    assert_string_equal(select_at("names!Awkward.cs:line ", "total", 0, ""), TOTAL);
    assert_string_equal(select_at("/home/someone else/names/Awkward.cs:", "total", 0, ""), TOTAL);
    assert_string_equal(select_at("C:\\src\\names\\Awkward.cs:", "total", 0, ""), TOTAL);
    assert_string_equal(select_at("C:\\Program Files (x86)\\names\\Awkward.cs:", "total", 0, ""),
                        TOTAL);
    assert_string_equal(select_at("names!/copy(1)/names/Awkward.cs:", "total", 0, ""), TOTAL);
    assert_non_null(strstr(select_at("other/Awkward.cs:", "total", 0, ""), "not found"));
}

TEST(a_line_in_no_method_names_its_neighbours)
{
    assert_non_null(
        strstr(select_line("total", 1), "that line is in none; Shop.Checkout.Total ends at line"));
    assert_non_null(
        strstr(fake_process_select(process, "Awkwrad.cs:3"), "did you mean Awkward.cs?"));
}

static void check_frames(const char *dotnet)
{
    struct oracle oracle = oracle_start(dotnet, "frames");
    struct frame_namer *namer = frame_namer_open(process->catalog);
    struct writer ours = {0};
    size_t count = 0;
    for (const char *line; (line = oracle_read(&oracle)); count++) {
        char *rest;
        uint32_t token = strtoul(line, &rest, 16), il_offset = strtoul(rest, &rest, 16);
        struct frame frame;
        assert_true(frame_namer_describe(namer, FAKE_NAMES_ID, token, il_offset, &frame));
        writer_rewind(&ours, 0);
        writer_format(&ours, " %s %s:%u", frame.method, frame.file, frame.line);
        assert_string_equal(writer_as_text(&ours), rest);
    }
    assert_int_equal(count, 9);
    assert_null(frame_namer_next_warning(namer));
    writer_free(&ours);
    frame_namer_close(namer);
    oracle_finish(&oracle);
}

TEST(frames_agree_with_the_apps_own_stack_traces)
{
    check_frames(DOTNET_8);
    check_frames(DOTNET_10);
}

TEST(the_name_of_every_frame_is_a_pattern_for_its_method)
{
    struct frame_namer *namer = frame_namer_open(process->catalog);
    struct frame frame;
    uint32_t token = token_of(TABLE_METHOD_DEF, 1);
    for (; frame_namer_describe(namer, FAKE_NAMES_ID, token, 0, &frame); token++) {
        struct selected_methods selected;
        struct error err;
        if (!select_methods(process->catalog, &frame.method, 1, SIZE_MAX, &selected, &err))
            fail_msg("%s", err.detail);
        struct source_name source;
        source_name_of(
            catalog_metadata(process->catalog, catalog_find(process->catalog, FAKE_NAMES_ID), NULL),
            token, &source);
        size_t i = 0;
        while (i < selected.count &&
               selected.at[i].token != (source.role == ROLE_BODY ? source.method : token))
            i++;
        if (i == selected.count)
            fail_msg("%s does not select itself", frame.method);
        selected_methods_free(&selected);
    }
    assert_true(token_row(token) > 100);
    frame_namer_close(namer);
}

static void check_json(const struct frame *frame, const char *expected)
{
    json_t *json = frame_json(frame);
    char *text = json_dumps(json, JSON_COMPACT);
    assert_string_equal(text, expected);
    free(text);
    json_decref(json);
}

TEST(a_module_without_lines_is_warned_about_once)
{
    struct fake_process *own = fake_process_open();
    fake_process_load(own, oracle_framework_path("System.Net.Http"), FAKE_FILE);
    fake_process_load(own, NAMES_LIBRARY, FAKE_FLAT_MEMORY);
    struct frame_namer *namer = frame_namer_open(own->catalog);
    struct frame frame;
    assert_true(frame_namer_describe(namer, 1, token_of(TABLE_METHOD_DEF, 1), 0, &frame));
    assert_true(frame.framework);
    assert_null(frame_namer_next_warning(namer));

    assert_true(frame_namer_describe(namer, 2, token_of(TABLE_METHOD_DEF, 1), 7, &frame));
    check_json(&frame,
               "{\"method\":\"Contracts.IPricer.Price\",\"signature\":\"Price(int amount)\","
               "\"module\":\"names_library\",\"il_offset\":7}");
    assert_non_null(strstr(frame_namer_next_warning(namer),
                           "names_library has no files and lines: names_library.pdb is missing"));
    catalog_trim_module(catalog_at(own->catalog, 1));
    assert_true(frame_namer_describe(namer, 2, token_of(TABLE_METHOD_DEF, 2), 0, &frame));
    assert_null(frame_namer_next_warning(namer));

    assert_false(frame_namer_describe(namer, 3, token_of(TABLE_METHOD_DEF, 1), 0, &frame));
    check_json(&frame, "{\"method\":\"[unknown]\"}");
    frame_namer_close(namer);
    fake_process_close(own);
}

TEST(a_namer_has_each_module_read_once)
{
    struct fake_process *own = fake_process_open();
    const struct fake_module *library = fake_process_load(own, NAMES_LIBRARY, FAKE_FILE);
    struct frame_namer *namer = frame_namer_open(own->catalog);
    struct frame frame;
    assert_true(frame_namer_describe(namer, 1, token_of(TABLE_METHOD_DEF, 1), 0, &frame));
    unsigned requests = library->requests;
    catalog_trim(own->catalog);
    assert_true(frame_namer_describe(namer, 1, token_of(TABLE_METHOD_DEF, 2), 0, &frame));
    assert_int_equal(library->requests, requests);

    frame_namer_close(namer);
    catalog_trim(own->catalog);
    assert_null(catalog_at(own->catalog, 0)->image);
    fake_process_close(own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_selects_the_innermost_method_that_holds_it),
        cmocka_unit_test(the_line_of_a_declaration_selects_its_method),
        cmocka_unit_test(a_file_may_be_spelled_in_many_ways),
        cmocka_unit_test(a_line_in_no_method_names_its_neighbours),
        cmocka_unit_test(frames_agree_with_the_apps_own_stack_traces),
        cmocka_unit_test(the_name_of_every_frame_is_a_pattern_for_its_method),
        cmocka_unit_test(a_module_without_lines_is_warned_about_once),
        cmocka_unit_test(a_namer_has_each_module_read_once),
    };
    process = fake_process_open_names();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    fake_process_close(process);
    return failed;
}
