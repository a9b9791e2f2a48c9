#include "profiler/calls/invocations.h"
#include "profiler/calls/method_context.h"
#include "profiler/calls/pending_entries.h"
#include "profiler/capture/admission.h"
#include "profiler/shared/base/clock.h"
#include "tests/support/test.h"

#include <pthread.h>

static uint32_t count_admitted(struct admission *admission, uint32_t tries, int64_t now_ns)
{
    uint32_t admitted = 0;
    while (tries-- > 0)
        admitted += admission_admit_at(admission, now_ns);
    return admitted;
}

TEST(a_seconds_worth_may_come_at_once_and_no_more)
{
    struct admission admission;
    admission_init(&admission, 2400, 1000);
    assert_int_equal(count_admitted(&admission, 5000, 50 * NS_PER_S), 1000);
    assert_int_equal(count_admitted(&admission, 5000, 50 * NS_PER_S + 250 * NS_PER_MS), 250);
    assert_int_equal(count_admitted(&admission, 5000, 90 * NS_PER_S), 1000);
    assert_false(admission_is_over(&admission));
    assert_int_equal(count_admitted(&admission, 5000, 99 * NS_PER_S), 150);
    assert_true(admission_is_over(&admission));
}

enum {
    SMALL_POOL = 3
};
static _Atomic uint32_t links[SMALL_POOL], holders[SMALL_POOL], clashes;
static struct pool pool = {.capacity = SMALL_POOL, .links = links};

static void *churn(void *unused)
{
    for (int i = 0; i < 200000; i++) {
        uint32_t number = pool_take(&pool);
        if (number == POOL_NONE)
            continue;
        clashes += holders[number]++;
        holders[number]--;
        pool_give(&pool, number);
    }
    return unused;
}

TEST(a_number_has_one_holder_at_a_time_and_none_is_lost)
{
    pthread_t threads[SMALL_POOL + 2];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(clashes, 0);
    uint32_t taken = 0;
    for (int i = 0; i < SMALL_POOL; i++)
        taken |= 1U << pool_take(&pool);
    assert_int_equal(taken, 7);
    assert_int_equal(pool_take(&pool), POOL_NONE);
}

TEST(full_parking_refuses_and_loses_no_room)
{
    static uint8_t bytes[700000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i % 251);
    struct pending_entries *pending_entries = pending_entries_create();
    uint32_t last = POOL_NONE;
    for (uint32_t ticket; (ticket = pending_entries_store(
                               pending_entries, reader_of(bytes, sizeof bytes))) != POOL_NONE;)
        last = ticket;
    assert_int_not_equal(pending_entries_store(pending_entries, reader_of(bytes, 10000)),
                         POOL_NONE);

    struct writer fetched = {0};
    pending_entries_fetch(pending_entries, last, SIZE_MAX, &fetched);
    assert_int_equal(fetched.size, sizeof bytes);
    assert_memory_equal(fetched.data, bytes, sizeof bytes);
    pending_entries_release(pending_entries, last);
    assert_int_not_equal(pending_entries_store(pending_entries, reader_of(bytes, sizeof bytes)),
                         POOL_NONE);
    writer_free(&fetched);
    pending_entries_free(pending_entries);
}

TEST(a_suspended_call_is_resumed_once_and_only_by_its_own_method)
{
    static struct method_context method, other;
    struct invocation *invocation = invocation_open(&method);
    uint64_t id = invocation->id;
    assert_true(invocation_suspend(invocation, 77));
    assert_null(invocation_resume(&other, 77));
    assert_null(invocation_resume(&method, 78));
    assert_ptr_equal(invocation_resume(&method, 77), invocation);
    assert_null(invocation_resume(&method, 77));

    invocation_close(invocation);
    assert_ptr_equal(invocation_open(&method), invocation);
    assert_null(invocation_from_id(id));
    invocation_close(invocation);
}

TEST(a_suspended_call_is_closed_with_the_last_capture_that_waits_for_it)
{
    static struct method_context method;
    struct invocation *invocation = invocation_open(&method);
    uint64_t id = invocation->id;
    invocation->slots = 1U << 3 | 1U << 31;
    assert_true(invocation_suspend(invocation, 5));
    invocations_forget_slot(31);
    assert_non_null(invocation_from_id(id));
    invocations_forget_slot(3);
    assert_null(invocation_from_id(id));
    assert_null(invocation_resume(&method, 5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seconds_worth_may_come_at_once_and_no_more),
        cmocka_unit_test(a_number_has_one_holder_at_a_time_and_none_is_lost),
        cmocka_unit_test(full_parking_refuses_and_loses_no_room),
        cmocka_unit_test(a_suspended_call_is_resumed_once_and_only_by_its_own_method),
        cmocka_unit_test(a_suspended_call_is_closed_with_the_last_capture_that_waits_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
