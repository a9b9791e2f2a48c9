#include "agent/symbols/pdb_locals.h"
#include "tests/support/test.h"
#include "tests/unit/image/oracle.h"
#include "tests/unit/methods/fake_process.h"

enum {
    MAX_HOISTED_GAP = 32 /* the compiler's own fields have numbers, but no scopes */
};

static void print_points(struct writer *out, const struct pdb *pdb, uint32_t method, size_t *count)
{
    writer_format(out, "%x [", method);
    for (struct sequence_points all = pdb_points(pdb, method); pdb_next_point(&all); ++*count) {
        const struct sequence_point *p = &all.point;
        if (p->hidden)
            writer_format(out, "%x hidden;", p->il_offset);
        else
            writer_format(out, "%x %x:%x %x:%x %x;", p->il_offset, p->line, p->column, p->end_line,
                          p->end_column, p->document);
    }
    writer_text(out, "]");
}

static void print_hex(struct writer *out, struct reader bytes)
{
    while (bytes.left > 0)
        writer_format(out, "%02X", reader_u8(&bytes));
}

static size_t compare_locals(struct oracle *oracle, const struct pdb *pdb, uint32_t method)
{
    struct writer line = {0};
    size_t count = 0;
    for (struct pdb_locals all = pdb_locals(pdb, method); pdb_next_local(&all); count++) {
        const struct pdb_local *local = &all.local;
        bool is_variable = token_table(local->token) == TABLE_LOCAL_VARIABLE;
        writer_format(&line, "%x %x-%x %s ", local->token, local->scope.start, local->scope.end,
                      local->name);
        if (is_variable)
            writer_format(&line, "%x %x ", local->slot, local->is_hidden);
        print_hex(&line, is_variable ? pdb_tuple_names(pdb, local->token) : local->constant);
        oracle_expect(oracle, &line);
    }
    for (uint32_t number = 1, gap = 0; gap < MAX_HOISTED_GAP; number++) {
        struct il_scope scope = pdb_hoisted_scope(pdb, method, number);
        gap = scope.end == 0 ? gap + 1 : 0;
        if (scope.end == 0)
            continue;
        writer_format(&line, "%x hoisted %x %x-%x", method, number, scope.start, scope.end);
        oracle_expect(oracle, &line);
        count++;
    }
    writer_free(&line);
    return count;
}

/* Prints as tests/apps/names/Oracle.cs does, and returns the number of points. */
static size_t compare_assembly(struct oracle *oracle, const char *path, size_t *local_count)
{
    struct fake_process *process = fake_process_open();
    fake_process_load(process, path, FAKE_FILE);
    struct error err;
    assert_true(catalog_refresh(process->catalog, &err));
    struct catalog_module *module = catalog_at(process->catalog, 0);
    const struct pdb *pdb = catalog_pdb(process->catalog, module, &err);
    if (!pdb)
        fail_msg("%s: %s", path, err.detail);

    struct writer line = {0};
    for (struct token_range all = pdb_documents(pdb); all.first < all.end; all.first++) {
        writer_format(&line, "%x ", all.first);
        pdb_write_document(&line, pdb, all.first);
        oracle_expect(oracle, &line);
    }
    size_t count = 0;
    const struct metadata *md = catalog_metadata(process->catalog, module, &err);
    for (struct token_range all = metadata_all(md, TABLE_METHOD_DEF); all.first < all.end;
         all.first++) {
        print_points(&line, pdb, all.first, &count);
        oracle_expect(oracle, &line);
        *local_count += compare_locals(oracle, pdb, all.first);
    }
    writer_free(&line);
    fake_process_close(process);
    return count;
}

static void compare_folder(const char *folder, size_t least_points)
{
    struct oracle oracle = oracle_start(DOTNET_10, "lines '%s'", folder);
    size_t assemblies = 0, points = 0, locals = 0;
    for (const char *line; (line = oracle_read(&oracle)); assemblies++)
        points += compare_assembly(&oracle, line + strlen("assembly "), &locals);
    oracle_finish(&oracle);
    print_message("%zu sequence points and %zu locals agree, in %zu assemblies\n", points, locals,
                  assemblies);
    assert_true(points >= least_points);
    assert_true(locals >= least_points / 10);
}

TEST(every_point_and_local_of_the_test_apps_reads_as_in_dotnet)
{
    compare_folder(APPS_DIR, 300);
}

TEST(every_point_and_local_embedded_in_the_sdk_reads_as_in_dotnet)
{
    compare_folder(oracle_dotnet_path("sdk"), 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_point_and_local_of_the_test_apps_reads_as_in_dotnet),
        cmocka_unit_test(every_point_and_local_embedded_in_the_sdk_reads_as_in_dotnet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
