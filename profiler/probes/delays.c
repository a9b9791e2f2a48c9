#include "profiler/probes/delays.h"

#include "profiler/base/clock.h"
#include "profiler/runtime/app_threads.h"

void delay_begin(void)
{
    if (app_thread_register())
        app_thread_current()->delays.began_ns = clock_monotonic_ns();
}

void delay_end(void)
{
    struct app_thread *thread = app_thread_current();
    if (!thread || thread->delays.began_ns == 0)
        return;
    thread->delays.total_ns += clock_monotonic_ns() - thread->delays.began_ns;
    thread->delays.began_ns = 0;
}
