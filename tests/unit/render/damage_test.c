/* Whatever bytes arrive, the output is JSON that jansson accepts and text that is safe to print. */
#include "agent/render/value.h"
#include "tests/support/test.h"
#include "tests/unit/render/sample.h"

#include <jansson.h>
#include <stdlib.h>

/* The copy is exactly as long as the parts, so that the sanitizer sees a read past their end. */
static void assert_renders(struct sample *s, const uint8_t *bytes, size_t size)
{
    uint8_t *parts = memcpy(malloc(MAX_OF(size, 1)), bytes, size);
    s->given_parts = reader_of(parts, size);

    json_error_t error;
    const char *line = sample_json(s);
    json_t *event = json_loads(line, JSON_ALLOW_NUL, &error);
    if (!event && json_error_code(&error) != json_error_null_byte_in_key)
        fail_msg("%s: %s", error.text, line);
    json_decref(event);

    for (const char *c = sample_text(s); *c; c++)
        assert_true(*c == '\n' || (uint8_t)*c >= ' ');
    s->given_parts = (struct reader){0};
    free(parts);
}

static struct writer take_everything(struct sample *s)
{
    sample_everything(s);
    struct writer whole = s->parts;
    s->parts = (struct writer){0};
    return whole;
}

SAMPLE_TEST(checking_lists_the_types_in_use)
{
    static const uint32_t expected[] = {SAMPLE_ORDER, SAMPLE_LINE, SAMPLE_ACCESS, SAMPLE_FAILURE,
                                        SAMPLE_FAILURE};
    sample_everything(s);
    assert_true(call_check_parts(writer_contents(&s->parts), s->types, &s->output));
    assert_int_equal(s->output.size, sizeof expected);
    assert_memory_equal(s->output.data, expected, sizeof expected);

    struct type_table *empty = type_table_create();
    assert_false(call_check_parts(writer_contents(&s->parts), empty, NULL));
    type_table_destroy(empty);
}

SAMPLE_TEST(parts_that_are_cut_short_are_refused_and_still_render)
{
    struct writer whole = take_everything(s);
    size_t accepted = 0;
    for (size_t size = 1; size <= whole.size; size++) {
        accepted += call_check_parts(reader_of(whole.data, size), s->types, NULL);
        assert_renders(s, whole.data, size);
    }
    assert_int_equal(accepted, 7); /* once at the end of each part */
    writer_free(&whole);
}

SAMPLE_TEST(random_damage_still_renders)
{
    struct writer whole = take_everything(s);
    unsigned seed = 1;
    for (int round = 0; round < 10000; round++) {
        uint8_t bytes[512];
        memcpy(bytes, whole.data, MIN_OF(whole.size, sizeof bytes));
        for (int i = 0; i <= round % 4; i++)
            bytes[rand_r(&seed) % whole.size] =
                rand_r(&seed) % (round % 2 ? 256 : VALUE_OMITTED + 1);
        assert_renders(s, bytes, whole.size);
    }
    writer_free(&whole);
}

SAMPLE_TEST(any_bits_make_a_scalar)
{
    unsigned seed = 2;
    for (int round = 0; round < 2000; round++) {
        uint8_t bytes[24] = {PART_RETURN, 0, 0, 0, 0, 0, 0, round % (VALUE_OMITTED + 1)};
        for (size_t i = 8; i < sizeof bytes; i++)
            bytes[i] = rand_r(&seed);
        struct reader value = reader_of(bytes + 7, sizeof bytes - 7);
        value_skip(&value, s->types, NULL);
        bytes[3] = value.next - (bytes + 7);
        assert_renders(s, bytes, value.next - bytes);
    }
}

SAMPLE_TEST(nesting_is_bounded)
{
    for (int levels = VALUE_MAX_NESTING; levels <= VALUE_MAX_NESTING + 1; levels++) {
        sample_part(s, PART_RETURN, 0);
        for (int i = 0; i < levels; i++)
            sample_list(s, 0);
        for (int i = 0; i < levels; i++)
            sample_tag(s, VALUE_END);
        assert_int_equal(strstr(sample_json(s), "unreadable") != NULL, levels > VALUE_MAX_NESTING);
    }
}

SAMPLE_TEST(a_long_name_used_often_makes_bounded_output)
{
    enum {
        ID = 99,
        NAME_BYTES = 1 << 20,
        USES = 200
    };
    struct error err;
    writer_u32(&s->output, ID);
    writer_u8(&s->output, TYPE_OBJECT);
    writer_format(&s->output, "%0*d%c", NAME_BYTES, 0, 0);
    writer_u32(&s->output, 0);
    assert_true(type_table_add(s->types, writer_contents(&s->output), &err));

    sample_part(s, PART_RETURN, 0);
    sample_list(s, USES);
    for (int i = 0; i < USES; i++)
        sample_object(s, ID, 0);
    sample_tag(s, VALUE_END);
    assert_non_null(strstr(sample_json(s), "{\"$cut\":\"size\"}]"));
    assert_in_range(s->output.size, 1, VALUE_MAX_RENDERED_BYTES + 2 * NAME_BYTES);
}

SAMPLE_TEST(a_definition_needs_all_its_bytes)
{
    struct reader payload = type_table_find(s->types, SAMPLE_ACCESS)->payload;
    struct type_table *table = type_table_create();
    for (size_t size = 0; size <= payload.left; size++) {
        struct error err;
        bool whole = size == payload.left;
        assert_int_equal(type_table_add(table, reader_of(payload.next, size), &err), whole);
        assert_int_equal(type_table_find(table, SAMPLE_ACCESS) != NULL, whole);
    }
    type_table_destroy(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_ROW(checking_lists_the_types_in_use),
        SAMPLE_ROW(parts_that_are_cut_short_are_refused_and_still_render),
        SAMPLE_ROW(random_damage_still_renders),
        SAMPLE_ROW(any_bits_make_a_scalar),
        SAMPLE_ROW(nesting_is_bounded),
        SAMPLE_ROW(a_long_name_used_often_makes_bounded_output),
        SAMPLE_ROW(a_definition_needs_all_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
