#include "profiler/shared/base/error.h"
#include "profiler/shared/base/unicode.h"
#include "tests/support/test.h"

struct encoding {
    int32_t value;
    uint8_t size;
    uint8_t bytes[4];
};

/* The examples in ECMA-335 II.23.2. */
TEST(compressed_integers_match_the_standard)
{
    static const struct encoding examples[] = {
        {0x03, 1, {0x03}},
        {0x7f, 1, {0x7f}},
        {0x80, 2, {0x80, 0x80}},
        {0x2e57, 2, {0xae, 0x57}},
        {0x4000, 4, {0xc0, 0x00, 0x40, 0x00}},
        {0x1fffffff, 4, {0xdf, 0xff, 0xff, 0xff}},
    };
    for (const struct encoding *e = examples; e < examples + COUNT_OF(examples); e++) {
        struct reader r = reader_of(e->bytes, e->size);
        assert_int_equal(reader_compressed(&r), e->value);
        struct writer w = {0};
        writer_compressed(&w, (uint32_t)e->value);
        assert_int_equal(w.size, e->size);
        assert_memory_equal(w.data, e->bytes, e->size);
        writer_free(&w);
    }
}

TEST(signed_compressed_integers_match_the_standard)
{
    static const struct encoding examples[] = {
        {3, 1, {0x06}},   {-3, 1, {0x7b}},          {64, 2, {0x80, 0x80}},
        {-64, 1, {0x01}}, {-8192, 2, {0x80, 0x01}}, {-268435456, 4, {0xc0, 0x00, 0x00, 0x01}},
    };
    for (const struct encoding *e = examples; e < examples + COUNT_OF(examples); e++) {
        struct reader r = reader_of(e->bytes, e->size);
        assert_int_equal(reader_compressed_signed(&r), e->value);
    }
}

TEST(a_failed_reader_stays_failed)
{
    struct reader r = reader_of("abc", 3);
    assert_int_equal(reader_u32(&r), 0);
    assert_int_equal(reader_u8(&r), 0);
    assert_true(reader_part(&r, 0).failed);

    r = reader_of("abc", 3);
    assert_string_equal(reader_string(&r), "");
    assert_true(r.failed);
}

TEST(a_fixed_writer_fails_when_full_and_can_rewind)
{
    uint8_t storage[6];
    struct writer w = writer_fixed(storage, sizeof storage);
    writer_u32(&w, 1);
    writer_u32(&w, 2);
    writer_u8(&w, 3);
    assert_true(w.failed);
    assert_int_equal(w.size, 4);
    writer_rewind(&w, 0);
    writer_format(&w, "%d", 12345);
    assert_string_equal(writer_as_text(&w), "12345");
}

TEST(utf16_converts_both_ways_and_replaces_lone_surrogates)
{
    static const uint16_t units[] = {'a', 0xe9, 0x20ac, 0xd83d, 0xde00, 0xd83d, 'z'};
    struct writer narrow = {0};
    utf8_from_utf16(&narrow, units, COUNT_OF(units));
    assert_string_equal(writer_as_text(&narrow), "a\u00e9\u20ac\U0001f600\ufffdz");

    struct writer wide = {0};
    utf16_from_utf8(&wide, "a\u00e9\u20ac\U0001f600");
    assert_int_equal(wide.size, 10);
    assert_memory_equal(wide.data, units, 10);
    writer_free(&narrow);
    writer_free(&wide);
}

TEST(an_error_is_valid_utf8_whatever_it_quotes)
{
    struct error err;
    error_set(&err, ERR_INVALID, "bad %s", "\xc0\xaf \xed\xa0\x80 \u00e9 \xe2\x82");
    error_wrap(&err, "reading %s", "x");
    assert_string_equal(err.detail, "reading x: bad ?? ??? \u00e9 ??");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressed_integers_match_the_standard),
        cmocka_unit_test(signed_compressed_integers_match_the_standard),
        cmocka_unit_test(a_failed_reader_stays_failed),
        cmocka_unit_test(a_fixed_writer_fails_when_full_and_can_rewind),
        cmocka_unit_test(utf16_converts_both_ways_and_replaces_lone_surrogates),
        cmocka_unit_test(an_error_is_valid_utf8_whatever_it_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
