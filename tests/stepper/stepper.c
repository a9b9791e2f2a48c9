/* Runs code one instruction at a time, notes each call and return that the processor makes, and
 * compares that with what the unwinder finds. It uses no test library, since it also runs on musl.
 */
#include "profiler/kinds/cpu/own_stack.h"
#include "profiler/stacks/places.h"
#include "tests/stepper/jit_shapes.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    TRAP_FLAG = 0x100,
    MAX_INSTRUCTION_BYTES = 15,
    MAX_CALLS = 64,
    OTHER_STACK_BYTES = 256 << 10,
};

/* Without tables, callers inside libc are passed over, and a stale word can pass for its caller. */
#ifdef __GLIBC__
#define LIBC_HAS_TABLES true
#else
#define LIBC_HAS_TABLES false
#endif
#define LEAST_PERCENT_IN_LIBC (LIBC_HAS_TABLES ? 100 : 90)

struct call {
    uintptr_t slot, return_address;
};

static struct unwinder *unwinder;
static uintptr_t libc_start;
static struct run {
    struct call calls[MAX_CALLS];
    size_t depth;
    struct registers before;
    unsigned steps, right_steps;
} run;
static volatile sig_atomic_t is_stepping;
static volatile size_t sink;
static bool has_failed;

static void note_call_or_return(const struct registers *now)
{
    uintptr_t slot = now->at[REGISTER_SP], top = *(const uintptr_t *)slot;
    while (run.depth > 0 && run.calls[run.depth - 1].slot < slot)
        run.depth--;
    if (slot == run.before.at[REGISTER_SP] - sizeof slot && top != now->at[REGISTER_PC] &&
        top - run.before.at[REGISTER_PC] - 1 < MAX_INSTRUCTION_BYTES && run.depth < MAX_CALLS)
        run.calls[run.depth++] = (struct call){slot, top};
    run.before = *now;
}

static bool is_passed_over(uint64_t address)
{
    return !LIBC_HAS_TABLES && places_find(address).code_start == libc_start;
}

static bool is_right(struct addresses found)
{
    const uint64_t *next = found.at + 1, *end = found.at + found.count;
    for (size_t i = run.depth; i-- > 0;) {
        while (next < end && is_passed_over(*next))
            next++;
        if (!is_passed_over(run.calls[i].return_address) &&
            (next == end || (*next++ & ~ADDRESS_MARKS) != run.calls[i].return_address))
            return false;
    }
    return next < end && end[-1] != ADDRESS_CUT && end[-1] != ADDRESS_UNKNOWN;
}

static void on_step(int signal, siginfo_t *info, void *data)
{
    (void)signal, (void)info;
    ucontext_t *context = data;
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    struct registers now;
    registers_from_context(&now, context);
    note_call_or_return(&now);
    if (run.depth == 0)
        return;
    struct stack_copy stack = own_stack_from(now.at[REGISTER_SP]);
    run.steps++;
    run.right_steps += is_right(unwinder_run(unwinder, &now, &stack));
}

static void check(const char *name, void (*code)(void), unsigned least_percent)
{
    code(); /* so that the loader has bound its calls */
    run = (struct run){0};
    is_stepping = true;
    __asm__ volatile("int3" ::: "memory");
    code();
    is_stepping = false;
    bool passed = run.steps > 50 && run.right_steps * 100 >= run.steps * least_percent;
    printf("%s %s: %u of %u instructions\n", passed ? "ok" : "FAILED", name, run.right_steps,
           run.steps);
    has_failed |= !passed;
}

static void call_leaves_of_libc(void)
{
    static char from[600] = "some text", to[sizeof from];
    struct timespec time;
    memcpy(to, from, sizeof to);
    sink += strlen(to) + (size_t)getppid() + (size_t)memcmp(to, from, 40);
    sink += (size_t)write(-1, to, 1) + (size_t)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
}

static void allocate_and_lock(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    void *volatile memory = calloc(1, 100);
    free(memory);
    pthread_mutex_unlock(&lock);
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void sort_and_format(void)
{
    int numbers[] = {5, 3, 9, 1, 7, 2};
    char text[64];
    qsort(numbers, COUNT_OF(numbers), sizeof *numbers, compare);
    sink += (size_t)snprintf(text, sizeof text, "%d %s", numbers[0], "first");
}

static void *check_all(void *thread_name)
{
    /* Else the handler's own frames would be all that uninitialized variables hold. */
    static char handler_stack[OTHER_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    printf("On %s:\n", (const char *)thread_name);
    check("the JIT's frames", jit_shapes_run, 100);
    check("leaves of libc", call_leaves_of_libc, LEAST_PERCENT_IN_LIBC);
    check("allocation and locks", allocate_and_lock, LEAST_PERCENT_IN_LIBC);
    check("callbacks and formatting", sort_and_format, LEAST_PERCENT_IN_LIBC);
    return NULL;
}

/* Just above a coroutine's stack there may be anything. */
static void check_other_stack_is_left_alone(void)
{
    char *pages = mmap(NULL, OTHER_STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool passed = mprotect(pages, OTHER_STACK_BYTES / 2, PROT_READ | PROT_WRITE) == 0 &&
                  own_stack_from((uintptr_t)pages + OTHER_STACK_BYTES / 2 - 64).bytes.left == 0;
    printf("%s another stack is not copied\n", passed ? "ok" : "FAILED");
    has_failed |= !passed;
}

int main(void)
{
    const struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    pthread_t thread;
    unwinder = unwinder_create();
    libc_start = places_find((uintptr_t)__builtin_return_address(0)).code_start;
    if (!unwinder || !own_stack_prepare() || sigaction(SIGTRAP, &action, NULL) != 0)
        return 2;
    check_all("the main thread");
    if (pthread_create(&thread, NULL, check_all, "another thread") != 0)
        return 2;
    pthread_join(thread, NULL);
    check_other_stack_is_left_alone();
    return has_failed;
}
