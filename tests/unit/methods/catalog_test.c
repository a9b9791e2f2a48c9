#include "agent/methods/framework.h"
#include "agent/methods/resolve.h"
#include "profiler/shared/image/rows.h"
#include "tests/support/test.h"
#include "tests/unit/image/oracle.h"
#include "tests/unit/methods/fake_process.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>

#define TRIPLE "Library.Triple(int value)"

TEST(a_module_reads_alike_from_its_file_and_from_memory)
{
    for (enum fake_access access = FAKE_FILE; access <= FAKE_MAPPED_MEMORY; access++) {
        struct fake_process *process = fake_process_open();
        fake_process_load(process, NAMES_EMBEDDED, access);
        assert_string_equal(fake_process_select(process, "Triple"), TRIPLE);

        struct catalog_module *module = catalog_at(process->catalog, 0);
        const struct metadata *md = catalog_metadata(process->catalog, module, NULL);
        uint32_t type = metadata_find_type(md, TABLE_TYPE_DEF, 0, "Contracts", "Library");
        struct reader body =
            catalog_method_body(process->catalog, module, metadata_find_method(md, type, "Triple"));
        static const uint8_t times_three[] = {4 << 2 | 2, 0x02, 0x19, 0x5a, 0x2a};
        assert_int_equal(body.left, sizeof times_three);
        assert_memory_equal(body.next, times_three, sizeof times_three);
        struct error err;
        assert_non_null(catalog_pdb(process->catalog, module, &err));
        fake_process_close(process);
    }
}

TEST(metadata_larger_than_one_message_is_read_in_pieces)
{
    struct fake_process *process = fake_process_open();
    fake_process_load(process, oracle_framework_path(CORE_LIBRARY_NAME), FAKE_MAPPED_MEMORY);
    assert_string_equal(fake_process_select(process, "String.Trim()"), "string.Trim()");
    fake_process_close(process);
}

TEST(a_file_of_another_build_is_passed_over)
{
    struct fake_process *process = fake_process_open();
    struct fake_module *module = fake_process_load(process, NAMES_LIBRARY, FAKE_FILE);
    free(module->path);
    module->path = strdup(NAMES_APP);
    assert_string_equal(fake_process_select(process, "Triple"), TRIPLE);
    fake_process_close(process);
}

TEST(modules_come_and_go)
{
    struct fake_process *process = fake_process_open();
    struct fake_module *first = fake_process_load(process, NAMES_LIBRARY, FAKE_FILE);
    assert_string_equal(fake_process_select(process, "Triple"), TRIPLE);
    fake_process_load(process, NAMES_LIBRARY, FAKE_FLAT_MEMORY);
    assert_string_equal(fake_process_select(process, "Triple"), TRIPLE "; " TRIPLE);
    first->unloaded = true;
    assert_string_equal(fake_process_select(process, "Triple"), TRIPLE);
    assert_null(catalog_find(process->catalog, 1));
    fake_process_close(process);
}

TEST(a_name_in_the_apps_own_code_reads_nothing_of_the_framework)
{
    struct fake_process *process = fake_process_open_names();
    assert_non_null(strstr(fake_process_select(process, "Checkout.Total"), "Checkout.Total()"));
    assert_non_null(strstr(fake_process_select(process, "Checkout.*"), "Checkout.Total()"));
    for (size_t i = 0; i < process->count; i++)
        assert_int_equal(process->modules[i].requests > 0,
                         !catalog_at(process->catalog, i)->framework);
    fake_process_close(process);
}

static const char *defining_module(struct fake_process *process, const char *namespace_name,
                                   const char *name)
{
    struct error err;
    assert_true(catalog_refresh(process->catalog, &err));
    struct catalog_module *app = catalog_find(process->catalog, FAKE_NAMES_ID);
    const struct metadata *md = catalog_metadata(process->catalog, app, NULL);
    uint32_t reference = metadata_find_type(md, TABLE_TYPE_REF, 0, namespace_name, name);
    assert_int_not_equal(reference, 0);
    struct defined_type type;
    if (!resolve_type(process->catalog, app, reference, &type))
        return "none";
    assert_true(metadata_type_is(type.md, type.token, namespace_name, name));
    return type.module->name;
}

TEST(a_reference_leads_through_facades_to_its_definition)
{
    struct fake_process *process = fake_process_open_names();
    assert_string_equal(defining_module(process, "Contracts", "IPricer"), "names_library");
    assert_string_equal(defining_module(process, "System", "Guid"), CORE_LIBRARY_NAME);
    /* Its facade, System.Collections, is not loaded. */
    assert_string_equal(defining_module(process, "System.Collections.Generic", "List`1"),
                        CORE_LIBRARY_NAME);
    assert_string_equal(defining_module(process, "System.Linq", "Enumerable"), "none");
    fake_process_close(process);
}

static void check_framework(const char *dotnet, int major)
{
    char pattern[2 * PATH_MAX];
    assert_non_null(realpath(dotnet, pattern));
    snprintf(strrchr(pattern, '/'), PATH_MAX, "/shared/Microsoft.*Core.App/%d.*/*.dll", major);
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        *strrchr(files.gl_pathv[i], '.') = 0;
        if (!framework_has_assembly(strrchr(files.gl_pathv[i], '/') + 1))
            fail_msg("%s is not known as part of the framework", files.gl_pathv[i]);
    }
    globfree(&files);
}

TEST(the_framework_is_what_is_installed_and_no_package)
{
    check_framework(DOTNET_8, 8);
    check_framework(DOTNET_9, 9);
    check_framework(DOTNET_10, 10);
    assert_false(framework_has_assembly("System.Reactive"));
    assert_false(framework_has_assembly("Microsoft.EntityFrameworkCore"));
    assert_false(framework_has_assembly("Microsoft.AspNetCore.OpenApi"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_module_reads_alike_from_its_file_and_from_memory),
        cmocka_unit_test(metadata_larger_than_one_message_is_read_in_pieces),
        cmocka_unit_test(a_file_of_another_build_is_passed_over),
        cmocka_unit_test(modules_come_and_go),
        cmocka_unit_test(a_name_in_the_apps_own_code_reads_nothing_of_the_framework),
        cmocka_unit_test(a_reference_leads_through_facades_to_its_definition),
        cmocka_unit_test(the_framework_is_what_is_installed_and_no_package),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
