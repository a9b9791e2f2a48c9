#include "profiler/kinds/cpu/timer_signal.h"

#include "profiler/kinds/cpu/interrupted_wait.h"
#include "profiler/kinds/cpu/own_stack.h"
#include "profiler/os/slot_guard.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/shared/base/clock.h"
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
    /* The kernel's frame for a signal takes 3 to 11 kB, by the processor's registers. */
    LEAST_STACK_ROOM_BYTES = 32 << 10,
    AMPLE_STACK_ROOM_BYTES = 64 << 10,
};

/* A timer's signal carries all that the handler needs, so one that comes late is harmless. */
union cookie {
    struct {
        uint16_t mark;
        uint8_t slot;
        uint32_t thread_id;
    };
    union sigval value;
};

struct slot {
    struct slot_guard guard;
    _Atomic uint64_t dropped;
};

static struct slot slots[CAPTURE_SLOT_COUNT];
static void (*runtime_handler)(int, siginfo_t *, void *);
static int runtime_signal;
static uint64_t runtime_mask; /* in the kernel's form */
static _Atomic bool self_check_passed;

/* Closing waits for this, or the slot's next capture could get a sample, and take it for a record
 * of its own kind. */
static void post_if_open(uint8_t number, const struct raw_sample *sample, struct reader stack)
{
    struct slot *slot = &slots[number];
    if (!slot_guard_enter(&slot->guard))
        return;
    if (!resolver_post_raw(number, reader_of(sample, sizeof *sample), stack))
        slot->dropped++;
    slot_guard_leave(&slot->guard);
}

/* False if the thread's stack is no place for another signal. */
static bool post_sample(union cookie cookie, int overrun, const ucontext_t *context)
{
    struct raw_sample sample = {.thread_id = cookie.thread_id, .periods = 1 + (uint32_t)overrun};
    registers_from_context(&sample.registers, context);
    struct stack_copy stack = own_stack_from(sample.registers.at[REGISTER_SP]);
    sample.stack_address = stack.address;
    sample.stack_is_whole = stack.is_whole;
    prctl(PR_GET_NAME, sample.thread_name);
    if (cookie.slot == SELF_CHECK_SLOT)
        self_check_passed = stack.is_whole && cookie.thread_id == syscall(SYS_gettid);
    else if (cookie.slot < CAPTURE_SLOT_COUNT)
        post_if_open(cookie.slot, &sample, stack.bytes);
    return stack.bytes.left > 0 && own_stack_has_room(stack.address, LEAST_STACK_ROOM_BYTES);
}

/* Apart, so that the runtime's signals pay for none of its frame. */
NEVER_INLINE static void take_sample(const siginfo_t *info, ucontext_t *context)
{
    int app_errno = errno;
    /* Such a signal has been pending, so this is not where the time was spent. */
    bool was_let_in_by_wait = sigismember(&context->uc_sigmask, SIGRTMIN) == 1;
    if (was_let_in_by_wait)
        interrupted_wait_restart(context);
    if (was_let_in_by_wait ||
        !post_sample((union cookie){.value = info->si_value}, info->si_overrun, context))
        syscall(SYS_timer_settime, info->si_timerid, 0, &(struct itimerspec){0}, NULL);
    errno = app_errno;
}

/* Our handler blocks all signals, but the runtime's gets the mask that it asked for. */
NEVER_INLINE static void restore_runtime_mask(const ucontext_t *context)
{
    uint64_t mask;
    memcpy(&mask, &context->uc_sigmask, sizeof mask);
    mask |= runtime_mask;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static void handle(int signal, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER && (union cookie){.value = info->si_value}.mark == COOKIE_MARK) {
        take_sample(info, context);
    } else {
        restore_runtime_mask(context);
        runtime_handler(signal, info, context);
    }
}

int timer_signal_start_timer(uint8_t slot, uint32_t thread_id, int64_t period_ns)
{
    const union cookie cookie = {{COOKIE_MARK, slot, thread_id}};
    /* The kernel's struct sigevent, whose member for the thread each libc names differently. */
    const struct {
        union sigval value;
        int signal, notify, thread_id, unused[11];
    } event = {cookie.value, SIGRTMIN, SIGEV_THREAD_ID, (int)thread_id, {0}};
    const struct itimerspec times = {.it_interval = clock_timespec(period_ns),
                                     .it_value = clock_timespec(1)};
    int timer;
    if (syscall(SYS_timer_create, thread_cpu_clock(thread_id), &event, &timer) != 0)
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

bool timer_signal_has_stopped_timer(int timer)
{
    struct itimerspec times;
    return syscall(SYS_timer_gettime, timer, &times) == 0 && times.it_interval.tv_sec == 0 &&
           times.it_interval.tv_nsec == 0;
}

void timer_signal_open_slot(uint8_t slot)
{
    slots[slot].dropped = 0;
    slot_guard_open(&slots[slot].guard);
}

void timer_signal_close_slot(uint8_t slot)
{
    slot_guard_close(&slots[slot].guard);
}

uint64_t timer_signal_dropped(uint8_t slot)
{
    return slots[slot].dropped;
}

static bool is_blocked_on_alternate_stack(int signal)
{
    struct sigaction fault;
    return sigaction(SIGSEGV, NULL, &fault) == 0 &&
           (!(fault.sa_flags & SA_ONSTACK) || sigismember(&fault.sa_mask, signal) == 1);
}

static bool has_usual_flags(const struct sigaction *action)
{
    return (action->sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER)) == SA_SIGINFO;
}

static bool is_installed(void)
{
    struct sigaction action;
    return sigaction(SIGRTMIN, NULL, &action) == 0 && action.sa_sigaction == handle &&
           has_usual_flags(&action);
}

bool timer_signal_is_still_safe(void)
{
    return is_installed() && is_blocked_on_alternate_stack(runtime_signal);
}

bool timer_signal_suits_this_thread(void)
{
    sigset_t blocked;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGRTMIN) &&
           own_stack_from(here).bytes.left > 0 && own_stack_has_room(here, AMPLE_STACK_ROOM_BYTES);
}

static const char *install(void)
{
    struct sigaction action;
    if (sigaction(SIGRTMIN, NULL, &action) != 0)
        return "the app's signal handlers cannot be read";
    /* Whatever has replaced ours may forward to it, so going in front again could make a loop. */
    if (runtime_handler)
        return is_installed() ? NULL : "the app has replaced the handler of SIGRTMIN";
    if (!has_usual_flags(&action) || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return "SIGRTMIN does not have the runtime's usual handler";
    if (!own_stack_prepare())
        return "this kernel gives no safe way to copy a stack";
    load_mode_pin(
        "a CPU capture has installed a signal handler, which can never be removed safely");
    runtime_signal = SIGRTMIN;
    runtime_handler = action.sa_sigaction;
    memcpy(&runtime_mask, &action.sa_mask, sizeof runtime_mask);
    runtime_mask |= UINT64_C(1) << (runtime_signal - 1);
    action.sa_sigaction = handle;
    /* With libc's own signals too, by which thread_signals.c tells this from the app's blocking. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    return sigaction(SIGRTMIN, &action, NULL) == 0 ? NULL : "no signal handler can be installed";
}

/* It samples this thread, which takes one tick of the kernel's. */
static const char *check_delivery(void)
{
    int timer = timer_signal_start_timer(SELF_CHECK_SLOT, (uint32_t)syscall(SYS_gettid), 0);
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
    if (!is_blocked_on_alternate_stack(SIGRTMIN))
        return "the app's SIGSEGV handler does not block SIGRTMIN, so a sample could overflow its "
               "stack";
    const char *obstacle = install();
    return obstacle || self_check_passed ? obstacle : check_delivery();
}
