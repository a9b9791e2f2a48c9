/* The wait that keeps a dynamic method alive while the resolver looks at it. */
#include "profiler/shared/base/clock.h"
#include "profiler/stacks/dynamic_methods.h"
#include "tests/support/test.h"

#include <signal.h>
#include <sys/time.h>

enum {
    PAUSE_MS = 500,
    LEAST_WAIT_MS = 50,
};

static volatile int64_t resumed_ns;

static void stand_still(int signal)
{
    (void)signal;
    const struct timespec pause = clock_timespec(PAUSE_MS * NS_PER_MS);
    nanosleep(&pause, NULL);
    resumed_ns = clock_monotonic_ns();
}

TEST(time_in_which_the_app_stood_still_is_not_counted)
{
    assert_int_equal(sigaction(SIGALRM, &(struct sigaction){.sa_handler = stand_still}, NULL), 0);
    dynamic_methods_hold();
    assert_int_equal(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL),
                     0);
    dynamic_methods_one_is_going();
    assert_true(resumed_ns > 0 && clock_monotonic_ns() - resumed_ns > LEAST_WAIT_MS * NS_PER_MS);
    dynamic_methods_release();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_in_which_the_app_stood_still_is_not_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
