#include "profiler/os/stack_window.h"

#include "profiler/shared/base/macros.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Each is a number of parts of the whole stack. */
    TOP_PARTS = 4,
    STEP_PARTS = 32,
    BRIEF_STEP_PARTS = 128,
    /* A main thread whose stack has no limit is taken to have this one. */
    LARGEST_MAIN_STACK_BYTES = 1 << 30,
};

/* musl tells only how far the main thread's stack has grown yet, and glibc needs /proc for it. */
static bool find_main_stack(struct stack_window *window)
{
    struct rlimit limit;
    uintptr_t top = getauxval(AT_RANDOM); /* these bytes lie just above the first frame */
    if (syscall(SYS_gettid) != getpid() || syscall(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit))
        return false;
    window->stack_top = top - top % sizeof top;
    window->stack_bytes = MIN_OF(limit.rlim_cur, LARGEST_MAIN_STACK_BYTES);
    return true;
}

static void find_stack(struct stack_window *window)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    if (find_main_stack(window) || pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &bottom, &size) == 0) {
        window->stack_top = (uintptr_t)bottom + size;
        window->stack_bytes = size;
    }
    pthread_attr_destroy(&attributes);
}

static void cover_top(struct stack_window *window)
{
    window->span_bytes = window->stack_bytes / TOP_PARTS;
    window->low = window->stack_top - window->span_bytes;
}

static void surround(struct stack_window *window, uintptr_t place, uintptr_t parts)
{
    window->low = place - window->stack_bytes / parts;
    window->span_bytes = place - window->low + window->stack_bytes / STEP_PARTS;
}

void stack_window_open(struct stack_window *window)
{
    *window = (struct stack_window){.span_bytes = UINTPTR_MAX};
    find_stack(window);
    if (window->stack_bytes != 0)
        cover_top(window);
}

bool stack_window_is_passed(struct stack_window *window, uintptr_t place)
{
    uintptr_t depth_bytes = window->stack_top - place;
    /* A thread may be running on some other stack, such as a coroutine's. */
    if (depth_bytes <= window->stack_bytes / TOP_PARTS || depth_bytes > window->stack_bytes) {
        cover_top(window);
        return false;
    }
    if (place < window->low)
        return true;
    surround(window, place, STEP_PARTS);
    return false;
}

void stack_window_pass(struct stack_window *window, uintptr_t place)
{
    surround(window, place, STEP_PARTS);
}

void stack_window_pass_briefly(struct stack_window *window, uintptr_t place)
{
    surround(window, place, BRIEF_STEP_PARTS);
}
