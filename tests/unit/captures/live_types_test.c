#include "agent/sources/profiler/live_types.h"
#include "profiler/shared/wire/values.h"
#include "tests/support/test.h"

enum {
    UNDATED = -1,
    NAME_BYTES = 1000,
    COUNT = 50000, /* three times what is kept of undated ones */
};

static void define(struct live_types *types, uint32_t id, uint32_t name, int64_t generation)
{
    struct writer out = {0};
    writer_u32(&out, id);
    writer_u8(&out, TYPE_SIGNED_ENUM);
    writer_format(&out, "%0*u", NAME_BYTES, name);
    writer_u8(&out, 0);
    writer_u32(&out, 1);
    writer_string(&out, "Member");
    writer_u64(&out, 7);
    if (generation != UNDATED)
        writer_u32(&out, (uint32_t)generation);
    live_types_add(types, writer_contents(&out));
    writer_free(&out);
}

struct census {
    size_t count, size_bytes;
    bool has[COUNT + 1];
};

static void note(void *context, struct reader payload)
{
    struct census *census = context;
    census->count++;
    census->size_bytes += payload.left;
    census->has[reader_u32(&payload)] = true;
}

TEST(only_lasting_types_and_the_latest_generation_are_kept)
{
    struct live_types types = {0};
    for (uint32_t id = 1; id <= COUNT; id++)
        define(&types, id, id, id == COUNT / 2 ? 0 : (id + 1) / 2);
    struct census census = {0};
    live_types_visit(&types, note, &census);
    assert_int_equal(census.count, 3);
    assert_true(census.has[COUNT / 2] && census.has[COUNT - 1] && census.has[COUNT]);
    live_types_free(&types);
}

TEST(of_an_older_profilers_types_the_repeated_ones_go)
{
    struct live_types types = {0};
    for (uint32_t id = 1; id <= COUNT; id++)
        define(&types, id, id % 100 == 1 ? id : 0, UNDATED);
    struct census census = {0};
    live_types_visit(&types, note, &census);
    assert_in_range(census.size_bytes, 0, 16 << 20);
    for (uint32_t id = 1; id <= COUNT; id++)
        assert_true(census.has[id] || (id % 100 != 1 && id < COUNT - 1000));
    live_types_free(&types);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_lasting_types_and_the_latest_generation_are_kept),
        cmocka_unit_test(of_an_older_profilers_types_the_repeated_ones_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
