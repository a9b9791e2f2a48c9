/* The handler's manners, in a process whose "runtime" is this file. The tests run in order. */
#include "profiler/kinds/cpu/timer_signal.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/dotnet_versions.h"
#include "tests/support/test.h"

#include <signal.h>
#include <unistd.h>

static uint16_t runtime_major = 10;
static volatile sig_atomic_t forwarded_count, forwarded_code, forwarded_value;

static hresult get_version(struct profiler_info *self, uint16_t *instance, uint32_t *type,
                           uint16_t *major)
{
    (void)self, (void)instance, (void)type;
    *major = runtime_major;
    return HR_OK;
}

static void runtime_handler(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    forwarded_code = info->si_code;
    forwarded_value = info->si_value.sival_int;
    forwarded_count++;
}

static void install_runtime_handler(void)
{
    const struct sigaction action = {.sa_sigaction = runtime_handler,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    assert_int_equal(sigaction(SIGRTMIN, &action, NULL), 0);
}

static int set_up(void **state)
{
    (void)state;
    static void (*const slots[])(void) = {[67] = (void (*)(void))get_version};
    static struct profiler_info info = {(const void *)slots};
    runtime_info = &info;
    return 0;
}

static void assert_refused(const char *words)
{
    const char *obstacle = timer_signal_prepare();
    assert_true(obstacle && strstr(obstacle, words));
}

TEST(nothing_is_installed_in_an_untested_runtime_or_without_its_handler)
{
    assert_ptr_not_equal(signal(SIGSEGV, SIG_DFL), SIG_ERR);
    assert_refused("usual handler");
    install_runtime_handler();
    runtime_major = NEWEST_TESTED_MAJOR_VERSION + 1;
    assert_refused("not been tested");
    assert_null(load_mode_pinned_by());
    runtime_major = 10;
}

TEST(all_signals_but_its_own_reach_the_runtime)
{
    assert_null(timer_signal_prepare());
    assert_non_null(load_mode_pinned_by());
    assert_int_equal(forwarded_count, 0);

    assert_int_equal(raise(SIGRTMIN), 0);
    assert_int_equal(forwarded_count, 1);
    assert_int_equal(forwarded_code, SI_TKILL);

    timer_t timer;
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = 42};
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    assert_int_equal(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL), 0);
    while (forwarded_count < 2)
        usleep(100);
    assert_int_equal(forwarded_code, SI_TIMER);
    assert_int_equal(forwarded_value, 42);
    timer_delete(timer);
}

TEST(a_handler_that_has_replaced_it_stays)
{
    struct sigaction action;
    install_runtime_handler();
    assert_refused("has replaced");
    assert_int_equal(sigaction(SIGRTMIN, NULL, &action), 0);
    assert_true(action.sa_sigaction == runtime_handler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_installed_in_an_untested_runtime_or_without_its_handler),
        cmocka_unit_test(all_signals_but_its_own_reach_the_runtime),
        cmocka_unit_test(a_handler_that_has_replaced_it_stays),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
