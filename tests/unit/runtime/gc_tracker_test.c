#include "profiler/kinds/gc/tracker.h"
#include "tests/support/test.h"

static struct gc_collection emitted[2];
static size_t emitted_count;

static void keep(const struct gc_collection *collection)
{
    assert_in_range(emitted_count, 0, COUNT_OF(emitted) - 1);
    emitted[emitted_count++] = *collection;
}

static struct heap_view heap_of(uint64_t gen1, uint64_t gen2, uint64_t lowest_range)
{
    return (struct heap_view){{[HEAP_GEN1] = gen1, [HEAP_GEN2] = gen2}, 0x400028, lowest_range};
}

static int generation_of_opener(struct heap_view before, struct heap_view after)
{
    struct tracker tracker = {.emit = keep};
    emitted_count = 0;
    tracker_suspending(&tracker, false, 1);
    tracker_started(&tracker, HEAP_GEN2, false, &before, 2);
    tracker_finished(&tracker, &after, 3);
    tracker_resuming(&tracker, 4);
    tracker_finished(&tracker, &after, 5);
    assert_int_equal(emitted_count, 2);
    assert_true(!emitted[0].background && emitted[1].background);
    return emitted[0].generation;
}

/* Recorded under the server GC of .NET 10, where GC.CollectionCount had it as generation 0. */
TEST(a_range_that_loses_its_free_end_was_not_collected)
{
    assert_int_equal(generation_of_opener(heap_of(41891720, 26235040, 4194040),
                                          heap_of(66872528, 26235040, 4193632)),
                     0);
}

TEST(generation_1_was_collected_if_it_was_promoted_or_filled_anew)
{
    const struct heap_view before = heap_of(3000000, 9000000, 2000000);
    assert_int_equal(generation_of_opener(before, heap_of(3500000, 9500000, 2500000)), 1);
    assert_int_equal(generation_of_opener(before, heap_of(2500000, 9000000, 2000000)), 1);
    assert_int_equal(generation_of_opener(before, heap_of(3500000, 9000000, 300000)), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_that_loses_its_free_end_was_not_collected),
        cmocka_unit_test(generation_1_was_collected_if_it_was_promoted_or_filled_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
