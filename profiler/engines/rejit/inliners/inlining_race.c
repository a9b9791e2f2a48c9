#include "profiler/engines/rejit/inliners/inlining_race.h"

#include "profiler/os/running_threads.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/vector.h"

#include <pthread.h>

enum {
    AFFECTED_VERSION = 8,
    WAIT_LIMIT_MS = 500,
    NAP_US = 200,
    MAX_COMPILATIONS = 256,
    HASH_BITS = 12,
};

struct compilation {
    pthread_t thread; /* 0 in a free place */
    function_id function;
    int64_t started_ns;
    uint8_t may_inline[(1 << HASH_BITS) / 8]; /* a bit for the hash of each method */
};

static _Atomic bool is_affected;
static bool holds_mask;
static int64_t settled_mask_ns, gave_up_ns;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static struct compilation compilations[MAX_COMPILATIONS];
static struct VECTOR(struct method_def) barred;
static size_t sorted_count; /* only these are in force */

static int by_method(const void *a, const void *b)
{
    const struct method_def *left = a, *right = b;
    return left->module != right->module ? COMPARE(left->module, right->module)
                                         : COMPARE(left->token, right->token);
}

static uint32_t hash_of(struct method_def method)
{
    return (uint32_t)((method.module + method.token) * UINT64_C(0x9e3779b97f4a7c15) >>
                      (64 - HASH_BITS));
}

/* One that failed has no end, and so gives way to the thread's next. With no function, the latest.
 */
static struct compilation *find_own(function_id function)
{
    struct compilation *found = NULL;
    for (struct compilation *each = compilations; each < compilations + MAX_COMPILATIONS; each++)
        if (each->thread == pthread_self() &&
            (function ? each->function == function
                      : !found || each->started_ns > found->started_ns))
            found = each;
    return found;
}

void inlining_race_on_started(function_id function)
{
    if (!is_affected)
        return;
    pthread_mutex_lock(&lock);
    struct compilation *place = find_own(function);
    for (size_t i = 0; !place && i < MAX_COMPILATIONS; i++)
        if (!compilations[i].thread)
            place = &compilations[i];
    if (place)
        *place = (struct compilation){
            .thread = pthread_self(), .function = function, .started_ns = clock_monotonic_ns()};
    pthread_mutex_unlock(&lock);
}

void inlining_race_on_finished(function_id function)
{
    if (!is_affected)
        return;
    pthread_mutex_lock(&lock);
    struct compilation *own = find_own(function);
    if (own)
        own->thread = 0;
    pthread_mutex_unlock(&lock);
}

bool inlining_race_allows(function_id callee)
{
    struct method_def method;
    class_id owner;
    if (!is_affected ||
        !hr_succeeded(RUNTIME_CALL(GetFunctionInfo, callee, &owner, &method.module, &method.token)))
        return true;
    pthread_mutex_lock(&lock);
    bool allows =
        sorted_count == 0 || !bsearch(&method, barred.at, sorted_count, sizeof method, by_method);
    struct compilation *own = allows ? find_own(0) : NULL;
    if (own)
        own->may_inline[hash_of(method) / 8] |= 1 << hash_of(method) % 8;
    pthread_mutex_unlock(&lock);
    return allows;
}

void inlining_race_bar(struct method_def method)
{
    if (self_checks_major_version() != AFFECTED_VERSION)
        return;
    pthread_mutex_lock(&lock);
    vector_add(&barred, method);
    pthread_mutex_unlock(&lock);
}

static bool may_have_barred(const struct compilation *compilation)
{
    FOR_EACH (method, &barred)
        if (compilation->may_inline[hash_of(*method) / 8] >> hash_of(*method) % 8 & 1)
            return true;
    return false;
}

/* Of those that began before `before_ns`. One that outlasted an earlier wait counts only if it may
 * hold a barred method, and so does any with `only_holders`. */
static bool any_is_under_way(int64_t before_ns, bool only_holders)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (struct compilation *each = compilations; each < compilations + MAX_COMPILATIONS; each++) {
        /* The ends of these went unreported while the mask bit was off. */
        if (each->started_ns < settled_mask_ns)
            each->thread = 0;
        found |= each->thread && each->started_ns <= before_ns &&
                 ((!only_holders && each->started_ns > gave_up_ns) || may_have_barred(each));
    }
    pthread_mutex_unlock(&lock);
    return found;
}

/* Nothing tells of the compilations that began before we listened. Their threads get time to go on.
 */
static void settle_unknown(int64_t deadline_ns)
{
    int64_t since_ns = event_mask_held_since_ns(MASK_JIT_COMPILATION);
    if (since_ns == settled_mask_ns)
        return;
    settled_mask_ns = since_ns;
    running_threads_await_progress(".NET Tiered", deadline_ns);
}

bool inlining_race_wait(void)
{
    struct error ignored;
    if (barred.count == 0 && !barred.failed)
        return true;
    is_affected = true;
    holds_mask = holds_mask || event_mask_acquire(MASK_JIT_COMPILATION, &ignored);
    if (!holds_mask || barred.failed)
        return false;
    pthread_mutex_lock(&lock);
    vector_sort(&barred, by_method);
    sorted_count = barred.count;
    pthread_mutex_unlock(&lock);

    int64_t barred_ns = clock_monotonic_ns(), deadline_ns = clock_deadline_ns(WAIT_LIMIT_MS);
    settle_unknown(deadline_ns);
    for (; any_is_under_way(barred_ns, false); clock_nap(NAP_US * NS_PER_US)) {
        if (clock_monotonic_ns() >= deadline_ns) {
            gave_up_ns = barred_ns;
            return !any_is_under_way(barred_ns, true);
        }
    }
    return true;
}

void inlining_race_end(void)
{
    pthread_mutex_lock(&lock);
    vector_free(&barred);
    sorted_count = 0;
    pthread_mutex_unlock(&lock);
    if (holds_mask)
        event_mask_release(MASK_JIT_COMPILATION);
    holds_mask = false;
}
