#include "profiler/runtime/app_threads.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STACK_BYTES = 2 << 20,
    CROWD = 50,
};

struct sighting {
    uintptr_t thread_pointer;
    bool had_record, has_own_record;
};

static void *register_self(void *out)
{
    struct sighting *sighting = out;
    sighting->thread_pointer = arch_thread_pointer();
    sighting->had_record = app_thread_current();
    sighting->has_own_record = app_thread_register() && app_thread_hinted() &&
                               app_thread_current()->os_id == syscall(SYS_gettid);
    return NULL;
}

static struct sighting run_thread_on(void *stack)
{
    struct sighting sighting = {0};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_BYTES);
    assert_int_equal(pthread_create(&thread, &attributes, register_self, &sighting), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return sighting;
}

TEST(a_thread_does_not_inherit_the_record_of_one_that_had_its_stack)
{
    void *stack = aligned_alloc(1 << 16, STACK_BYTES);
    struct sighting first = run_thread_on(stack), second = run_thread_on(stack);
    free(stack);
    assert_int_equal(first.thread_pointer, second.thread_pointer);
    assert_false(first.had_record || second.had_record);
    assert_true(first.has_own_record && second.has_own_record);
}

TEST(a_thread_that_has_lost_its_hint_still_finds_its_record)
{
    static struct app_thread rival = {.owner = 1};
    assert_true(app_thread_register());
    struct app_thread *own = app_thread_current();
    assert_ptr_equal(app_thread_hinted(), own);
    app_thread_hints[app_thread_hint_index(arch_thread_pointer())] = &rival;
    assert_null(app_thread_hinted());
    assert_ptr_equal(app_thread_current(), own);
}

static pthread_barrier_t all_registered;

static void *register_in_crowd(void *unused)
{
    (void)unused;
    struct app_thread *record = app_thread_register() ? app_thread_current() : NULL;
    pthread_barrier_wait(&all_registered);
    return record;
}

TEST(live_threads_have_distinct_records_and_later_ones_reuse_them)
{
    pthread_barrier_init(&all_registered, NULL, CROWD);
    for (int wave = 0; wave < 5; wave++) {
        pthread_t threads[CROWD];
        bool is_used[CROWD + 1] = {0}; /* the main thread may have one too */
        for (size_t i = 0; i < CROWD; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, register_in_crowd, NULL), 0);
        for (size_t i = 0; i < CROWD; i++) {
            void *record;
            pthread_join(threads[i], &record);
            uint32_t number = ((const struct app_thread *)record)->number;
            assert_in_range(number, 0, CROWD);
            assert_false(is_used[number]);
            is_used[number] = true;
        }
    }
    pthread_barrier_destroy(&all_registered);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_does_not_inherit_the_record_of_one_that_had_its_stack),
        cmocka_unit_test(a_thread_that_has_lost_its_hint_still_finds_its_record),
        cmocka_unit_test(live_threads_have_distinct_records_and_later_ones_reuse_them),
    };
    return app_threads_start() ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
}
