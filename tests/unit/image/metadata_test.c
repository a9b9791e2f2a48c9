/* Prints assemblies as tests/apps/names/Oracle.cs does with System.Reflection.Metadata. */
#include "agent/support/file.h"
#include "profiler/shared/image/pe.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"
#include "profiler/shared/image/state_machine.h"
#include "profiler/shared/image/type_index.h"
#include "tests/support/test.h"
#include "tests/unit/image/oracle.h"

struct printer {
    struct writer file, out;
    struct pe pe;
    struct metadata md;
};

static void print_hex(struct writer *out, struct reader bytes)
{
    while (bytes.left > 0)
        writer_format(out, "%02X", reader_u8(&bytes));
}

static void print_signature(struct writer *out, struct reader blob);
static void print_type(struct writer *out, struct reader encoded);

static void print_types(struct writer *out, struct type_list list)
{
    writer_text(out, "[");
    for (uint32_t i = 0; i < list.count; i++) {
        print_type(out, signature_next_type(&list.types));
        writer_text(out, ";");
    }
    writer_text(out, "]");
}

static void print_type(struct writer *out, struct reader encoded)
{
    struct signature_type type;
    assert_true(signature_decode_type(encoded, &type));
    if (type.element == ELEMENT_FNPTR) {
        print_signature(out, type.inner);
    } else if (type.token != 0) {
        writer_format(out, "%x:%x", type.value_type ? ELEMENT_VALUETYPE : ELEMENT_CLASS,
                      type.token);
        if (type.element == ELEMENT_GENERICINST)
            print_types(out, type.arguments);
    } else {
        writer_format(out, "%x", type.element);
        if (type.element == ELEMENT_VAR || type.element == ELEMENT_MVAR ||
            type.element == ELEMENT_ARRAY)
            writer_format(out, "#%x", type.number);
        if (type.inner.left > 0) {
            writer_text(out, "(");
            print_type(out, type.inner);
            writer_text(out, ")");
        }
    }
}

/* Of a field or a method. */
static void print_signature(struct writer *out, struct reader blob)
{
    struct reader type;
    struct method_signature method;
    if (signature_field(blob, &type)) {
        print_type(out, type);
        return;
    }
    assert_true(signature_method(blob, &method));
    writer_format(out, "%x%c%x ", method.convention, method.has_this ? 'i' : 's',
                  method.generic_count);
    print_type(out, method.result);
    print_types(out, method.params);
}

static void print_generics(struct printer *p, uint32_t owner)
{
    writer_text(&p->out, "[");
    for (struct token_range all = metadata_generic_params(&p->md, owner); all.first < all.end;
         all.first++)
        writer_format(&p->out, "%s;", metadata_name(&p->md, all.first));
    writer_text(&p->out, "]");
}

static void print_assembly(struct printer *p, const struct assembly_row *row)
{
    writer_format(&p->out, "%s %u.%u.%u.%u", row->name, row->version[0], row->version[1],
                  row->version[2], row->version[3]);
}

static void print_assembly_ref(struct printer *p, uint32_t token)
{
    struct assembly_row row;
    assert_true(metadata_assembly_ref(&p->md, token, &row));
    print_assembly(p, &row);
}

static void print_type_name(struct printer *p, uint32_t token)
{
    struct type_row row;
    assert_true(metadata_type(&p->md, token, &row));
    writer_format(&p->out, "%s %s %x", row.namespace_name, row.name,
                  row.enclosing ? row.enclosing : row.scope);
}

static void print_type_def(struct printer *p, uint32_t type)
{
    const struct metadata *md = &p->md;
    struct type_row row;
    metadata_type(md, type, &row);
    print_type_name(p, type);
    writer_format(&p->out, " %x %x", row.flags, row.extends);
    print_generics(p, type);
    writer_text(&p->out, "[");
    for (struct token_range all = metadata_interface_impls(md, type); all.first < all.end;
         all.first++)
        writer_format(&p->out, "%x;", metadata_cell(md, all.first, COL_INTERFACE_IMPL_INTERFACE));
    writer_text(&p->out, "][");
    for (struct token_range all = metadata_method_impls(md, type); all.first < all.end; all.first++)
        writer_format(&p->out, "%x %x;", metadata_cell(md, all.first, COL_METHOD_IMPL_BODY),
                      metadata_cell(md, all.first, COL_METHOD_IMPL_DECLARATION));
    writer_text(&p->out, "][");
    for (struct token_range all = metadata_properties(md, type); all.first < all.end; all.first++) {
        struct property_row property;
        assert_true(metadata_property(md, all.first, &property));
        writer_format(&p->out, "%s %x %x;", property.name, property.getter, property.setter);
    }
    writer_text(&p->out, "]");
}

static void print_field(struct printer *p, uint32_t token)
{
    struct field_row row;
    struct constant_row constant;
    assert_true(metadata_field(&p->md, token, &row));
    writer_format(&p->out, "%x %s %x ", metadata_owner(&p->md, token), row.name, row.flags);
    print_signature(&p->out, row.signature);
    writer_text(&p->out, " ");
    if (metadata_constant(&p->md, token, &constant))
        print_hex(&p->out, constant.value);
}

static void print_method(struct printer *p, uint32_t method)
{
    struct method_row row;
    assert_true(metadata_method(&p->md, method, &row));
    writer_format(&p->out, "%x %s %x %x ", metadata_owner(&p->md, method), row.name, row.flags,
                  row.impl_flags);
    struct reader body = pe_reader_at(&p->pe, p->file.data, row.rva);
    if (body.failed)
        writer_text(&p->out, "- ");
    else
        writer_format(&p->out, "%x ", reader_u8(&body));
    print_signature(&p->out, row.signature);
    print_generics(p, method);
    writer_text(&p->out, "[");
    for (struct token_range all = row.params; all.first < all.end; all.first++) {
        struct param_row param;
        assert_true(metadata_param(&p->md, all.first, &param));
        writer_format(&p->out, "%x %s;", param.sequence, param.name);
    }
    writer_text(&p->out, "]");
}

static void print_member_ref(struct printer *p, uint32_t token)
{
    struct member_ref_row row;
    assert_true(metadata_member_ref(&p->md, token, &row));
    writer_format(&p->out, "%x %s ", row.parent, row.name);
    print_signature(&p->out, row.signature);
}

static void open_assembly(struct printer *p, const char *path)
{
    struct error err;
    struct reader bytes = {0};
    if (!file_read(path, SIZE_MAX / 2, &p->file, &err) ||
        !pe_parse(&p->pe, p->file.data, p->file.size, PE_FLAT, &err) ||
        !pe_find_metadata(&p->pe, p->file.data, &bytes, &err) ||
        !metadata_open(&p->md, bytes.next, bytes.left, &err))
        fail_msg("%s", err.detail);
}

static void compare_with_oracle(const char *path)
{
    static const struct {
        enum table table;
        void (*print)(struct printer *, uint32_t);
    } tables[] = {
        {TABLE_ASSEMBLY_REF, print_assembly_ref},
        {TABLE_TYPE_REF, print_type_name},
        {TABLE_EXPORTED_TYPE, print_type_name},
        {TABLE_TYPE_DEF, print_type_def},
        {TABLE_FIELD, print_field},
        {TABLE_METHOD_DEF, print_method},
        {TABLE_MEMBER_REF, print_member_ref},
    };
    struct oracle oracle = oracle_start(DOTNET_10, "metadata '%s'", path);
    struct printer p = {0};
    open_assembly(&p, path);

    struct assembly_row assembly;
    assert_true(metadata_assembly(&p.md, &assembly));
    print_assembly(&p, &assembly);
    writer_text(&p.out, " ");
    print_hex(&p.out, reader_of(metadata_mvid(&p.md), METADATA_GUID_BYTES));
    oracle_expect(&oracle, &p.out);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (struct token_range all = metadata_all(&p.md, tables[i].table); all.first < all.end;
             all.first++) {
            writer_format(&p.out, "%x ", all.first);
            tables[i].print(&p, all.first);
            oracle_expect(&oracle, &p.out);
        }
    }
    oracle_finish(&oracle);
    writer_free(&p.file);
    writer_free(&p.out);
}

TEST(a_small_assembly_reads_as_in_dotnet)
{
    compare_with_oracle(NAMES_APP);
}

TEST(a_facade_reads_as_in_dotnet)
{
    compare_with_oracle(oracle_framework_path("netstandard"));
}

/* It is precompiled, and large enough for four-byte indexes. */
TEST(the_core_library_reads_as_in_dotnet)
{
    compare_with_oracle(oracle_framework_path("System.Private.CoreLib"));
}

/* Returns the number of state machines. */
static size_t find_all_with_index(const char *path)
{
    struct printer p = {0};
    open_assembly(&p, path);
    struct type_index index = {0};
    struct metadata indexed = p.md;
    indexed.type_index = &index;
    static const enum table tables[] = {TABLE_TYPE_DEF, TABLE_EXPORTED_TYPE};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct token_range all = metadata_all(&p.md, tables[i]);
        for (uint32_t type = all.first; type < all.end; type++)
            assert_int_equal(metadata_find_same_type(&indexed, tables[i], &p.md, type), type);
        assert_int_equal(metadata_find_type(&indexed, tables[i], 0, "System", "Absent"), 0);
    }
    assert_non_null(index.defined);

    size_t machine_count = 0;
    struct token_range methods = metadata_all(&p.md, TABLE_METHOD_DEF);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        struct state_machine found, scanned;
        state_machine_of(&indexed, method, &found);
        state_machine_of(&p.md, method, &scanned);
        assert_int_equal(found.type, scanned.type);
        machine_count += found.type != 0;
    }
    type_index_free(&index);
    writer_free(&p.file);
    return machine_count;
}

TEST(an_index_finds_every_type)
{
    assert_true(find_all_with_index(NAMES_APP) > 0);
    assert_true(find_all_with_index(oracle_framework_path("System.Private.CoreLib")) > 0);
    find_all_with_index(oracle_framework_path("netstandard"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_assembly_reads_as_in_dotnet),
        cmocka_unit_test(a_facade_reads_as_in_dotnet),
        cmocka_unit_test(the_core_library_reads_as_in_dotnet),
        cmocka_unit_test(an_index_finds_every_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
