#include "profiler/os/quick_clock.h"

#include "profiler/os/proc_files.h"

#include <stdbool.h>
#include <string.h>

enum {
    CALIBRATION_MS = 2,
    TRIES = 16,
};

uint64_t quick_clock_scale;

struct instant {
    int64_t ns;
    uint64_t ticks;
};

/* The closest pair of readings was not interrupted. */
static struct instant read_both(void)
{
    struct instant best = {0};
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        struct instant now = {.ns = clock_monotonic_ns()};
        now.ticks = arch_ticks();
        int64_t apart_ns = clock_monotonic_ns() - now.ns;
        if (apart_ns < least_ns) {
            least_ns = apart_ns;
            best = now;
        }
    }
    return best;
}

/* The kernel runs on the counter only while it is steady, and the same on all processors. */
static bool kernel_uses_counter(void)
{
    char source[32];
    proc_files_first_line("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                          source, sizeof source);
    return strcmp(source, ARCH_TICKS_CLOCK_SOURCE) == 0;
}

void quick_clock_start(void)
{
    static bool is_started;
    if (is_started)
        return;
    is_started = true;
    if (!kernel_uses_counter())
        return;
    const struct timespec pause = clock_timespec(CALIBRATION_MS * NS_PER_MS);
    struct instant first = read_both();
    int status = nanosleep(&pause, NULL);
    struct instant last = read_both();
    if (status == 0 && last.ticks > first.ticks)
        quick_clock_scale =
            (uint64_t)((double)(last.ns - first.ns) * 0x1p32 / (double)(last.ticks - first.ticks));
}
