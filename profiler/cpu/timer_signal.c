#include "profiler/cpu/timer_signal.h"

#include "profiler/base/clock.h"
#include "profiler/cpu/own_stack.h"
#include "profiler/runtime/residence.h"
#include "profiler/runtime/self_checks.h"
#include "profiler/stacks/resolver.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SELF_CHECK_SLOT = CAPTURE_SLOT_COUNT,
    SELF_CHECK_CPU_MS = 100,
    COOKIE_MARK = 0xc1b0,
};

/* A timer's signal carries all that the handler needs, so one that comes late is harmless. */
union cookie {
    struct {
        uint16_t mark;
        uint8_t slot;
        bool thread_is_new;
        uint32_t thread_id;
    };
    union sigval value;
};

struct slot {
    _Atomic bool is_open;
    _Atomic uint32_t visitors;
    _Atomic uint64_t dropped;
};

static struct slot slots[CAPTURE_SLOT_COUNT];
static void (*runtime_handler)(int, siginfo_t *, void *);
static _Atomic bool self_check_passed;

/* Closing waits for this, or the slot's next capture could get a sample, and take it for a record
 * of its own kind. */
static void post_if_open(uint8_t number, const struct raw_sample *sample, struct reader stack)
{
    struct slot *slot = &slots[number];
    slot->visitors++;
    if (slot->is_open && !resolver_post_raw(number, reader_of(sample, sizeof *sample), stack))
        slot->dropped++;
    slot->visitors--;
}

static void post_sample(union cookie cookie, int overrun, const ucontext_t *context)
{
    struct raw_sample sample = {.thread_id = cookie.thread_id,
                                .thread_is_new = cookie.thread_is_new,
                                .periods = 1 + (uint32_t)overrun};
    registers_from_context(&sample.registers, context);
    struct stack_copy stack = own_stack_from(sample.registers.at[REGISTER_SP]);
    sample.stack_address = stack.address;
    sample.stack_is_whole = stack.is_whole;
    prctl(PR_GET_NAME, sample.thread_name);
    if (cookie.slot == SELF_CHECK_SLOT)
        self_check_passed = stack.is_whole && cookie.thread_id == syscall(SYS_gettid);
    else if (cookie.slot < CAPTURE_SLOT_COUNT)
        post_if_open(cookie.slot, &sample, stack.bytes);
}

/* Apart, so that the runtime's signals pay for none of its frame. */
NEVER_INLINE static void take_sample(const siginfo_t *info, const ucontext_t *context)
{
    int app_errno = errno;
    post_sample((union cookie){.value = info->si_value}, info->si_overrun, context);
    errno = app_errno;
}

static void handle(int signal, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER && (union cookie){.value = info->si_value}.mark == COOKIE_MARK)
        take_sample(info, context);
    else
        runtime_handler(signal, info, context);
}

int timer_signal_start_timer(const struct timer_request *request)
{
    const union cookie cookie = {
        {COOKIE_MARK, request->slot, request->thread_is_new, request->thread_id}};
    /* The kernel's struct sigevent, whose member for the thread each libc names differently. */
    const struct {
        union sigval value;
        int signal, notify, thread_id, unused[11];
    } event = {cookie.value, SIGRTMIN, SIGEV_THREAD_ID, (int)request->thread_id, {0}};
    const struct itimerspec times = {.it_interval = clock_timespec(request->period_ns),
                                     .it_value = clock_timespec(request->first_ns)};
    int timer;
    if (syscall(SYS_timer_create, thread_cpu_clock(request->thread_id), &event, &timer) != 0)
        return -1;
    if (syscall(SYS_timer_settime, timer, 0, &times, NULL) == 0)
        return timer;
    timer_signal_delete_timer(timer);
    errno = ESRCH;
    return -1;
}

void timer_signal_delete_timer(int timer)
{
    syscall(SYS_timer_delete, timer);
}

void timer_signal_open_slot(uint8_t slot)
{
    slots[slot].dropped = 0;
    slots[slot].is_open = true;
}

void timer_signal_close_slot(uint8_t slot)
{
    const struct timespec nap = clock_timespec(50 * NS_PER_US);
    slots[slot].is_open = false;
    while (slots[slot].visitors > 0)
        nanosleep(&nap, NULL);
}

uint64_t timer_signal_dropped(uint8_t slot)
{
    return slots[slot].dropped;
}

static bool is_blocked_on_alternate_stack(void)
{
    struct sigaction fault;
    return sigaction(SIGSEGV, NULL, &fault) == 0 &&
           (!(fault.sa_flags & SA_ONSTACK) || sigismember(&fault.sa_mask, SIGRTMIN) == 1);
}

static const char *install(void)
{
    struct sigaction action;
    if (sigaction(SIGRTMIN, NULL, &action) != 0)
        return "the app's signal handlers cannot be read";
    /* Whatever has replaced ours may forward to it, so going in front again could make a loop. */
    if (runtime_handler)
        return action.sa_sigaction == handle ? NULL
                                             : "the app has replaced the handler of SIGRTMIN";
    if ((action.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER)) != SA_SIGINFO ||
        action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return "SIGRTMIN does not have the runtime's usual handler";
    if (!own_stack_prepare())
        return "this kernel gives no safe way to copy a stack";
    residence_pin(
        "a CPU capture has installed a signal handler, which can never be removed safely");
    runtime_handler = action.sa_sigaction;
    action.sa_sigaction = handle;
    return sigaction(SIGRTMIN, &action, NULL) == 0 ? NULL : "no signal handler can be installed";
}

/* It samples this thread, which takes one tick of the kernel's. */
static const char *check_delivery(void)
{
    int timer = timer_signal_start_timer(&(struct timer_request){
        .slot = SELF_CHECK_SLOT, .thread_id = (uint32_t)syscall(SYS_gettid), .first_ns = 1});
    if (timer < 0)
        return "the kernel refuses to make a timer; see the app's seccomp filter and `ulimit -i`";
    int64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + SELF_CHECK_CPU_MS * NS_PER_MS;
    int64_t deadline_ns = clock_deadline_ns(SELF_CHECK_CPU_MS * INT64_C(30));
    while (!self_check_passed && clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns &&
           clock_monotonic_ns() < deadline_ns) {
    }
    timer_signal_delete_timer(timer);
    return self_check_passed ? NULL : "a trial timer gave no usable sample";
}

const char *timer_signal_prepare(void)
{
    if (!self_checks_pass(ASSUMED_JIT_FRAMES))
        return "they have not been tested with this version of .NET";
    if (!is_blocked_on_alternate_stack())
        return "the app's SIGSEGV handler does not block SIGRTMIN, so a sample could overflow its "
               "stack";
    const char *obstacle = install();
    return obstacle || self_check_passed ? obstacle : check_delivery();
}
