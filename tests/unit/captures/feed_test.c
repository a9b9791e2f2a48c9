#include "agent/sources/feed.h"
#include "tests/support/test.h"

/* The link sleeps long for an unhurried capture, unless it knows that somebody waits. */
TEST(a_feed_is_awaited_from_a_mark_until_a_batch_covers_it)
{
    struct feed feed = FEED_INITIALIZER;
    struct feed_batch batch = {0};
    assert_false(feed_end_round(&feed, true).is_awaited);
    uint64_t mark = feed_mark(&feed);
    assert_true(feed_end_round(&feed, true).is_awaited);
    assert_true(feed_end_round(&feed, false).is_awaited);
    assert_false(feed_end_round(&feed, true).is_awaited);
    feed_take(&feed, 0, &batch);
    assert_int_equal(batch.mark, mark);
    assert_false(feed_end_round(&feed, true).is_awaited);
    feed_batch_free(&batch);
    feed_free(&feed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_feed_is_awaited_from_a_mark_until_a_batch_covers_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
