#include "profiler/engines/rejit/coverage/suspended_calls.h"

#include "profiler/engines/rejit/coverage/heap_search.h"
#include "profiler/engines/rejit/coverage/resumed_calls.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/internals/continuations.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/image/rows.h"

#include <stdlib.h>

enum {
    IMPL_ASYNC = 0x2000,
    LEAST_ROUNDS = 3,
    MAX_UNSURE_ROUNDS = 4,
    FIRST_NAP_MS = 10,
    MAX_VERSIONS = 64,
    MAX_CODES = 64,
    SEEN_ADDRESSES = 1021,
};

struct old_code {
    struct code_range range;
    struct copy *copy;
};

/* A task with a call that waits in old code. */
struct waiter {
    uintptr_t task;
    struct copy *copy;
    bool is_in_use, is_referred_to;
};

struct old_codes VECTOR(struct old_code);
struct waiters VECTOR(struct waiter);

/* The runtime has no call that gives the function of a method's async variant, let alone of each
 * instance of a generic one. So an original's are learned from the addresses of calls. */
struct originals {
    struct copies copies;                 /* among others */
    struct VECTOR(function_id) functions; /* of any of them */
    size_t listed_count;                  /* of those whose old code is known */
    uintptr_t seen[SEEN_ADDRESSES];       /* the last at each hash whose function was asked for */
};

struct search {
    struct old_codes codes;
    struct originals *originals; /* NULL if there is none */
    struct waiters waiters;      /* both sorted when they are searched */
    struct waiters resumed;      /* for calls whose tasks were running */
    bool has_running_task;       /* in this pause */
    bool is_unsure;              /* in this round, a call was between the heap and a stack */
};

void suspended_calls_prepare(struct copy *copy)
{
    struct method_row row;
    modules_lock();
    const struct module *module = modules_from_runtime_id(copy->module);
    bool is_async = module && metadata_method(module->metadata, copy->token, &row) &&
                    row.impl_flags & IMPL_ASYNC;
    modules_unlock();
    copy->can_suspend = is_async && continuations_prove();
    if (is_async && !copy->can_suspend)
        copy->obstacle = OBSTACLE_SELF_CHECK;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct old_code *)a)->range.start,
                   ((const struct old_code *)b)->range.start);
}

static int by_task(const void *a, const void *b)
{
    return COMPARE(((const struct waiter *)a)->task, ((const struct waiter *)b)->task);
}

static void list_version(struct copy *copy, function_id function, uintptr_t version,
                         struct old_codes *codes)
{
    uint64_t starts[MAX_CODES];
    uint32_t count = 0, range_count;
    if (!hr_succeeded(RUNTIME_CALL(GetNativeCodeStartAddresses, function, version, MAX_CODES,
                                   &count, starts)))
        return;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_CODES); i++) {
        struct old_code code = {.copy = copy};
        if (hr_succeeded(RUNTIME_CALL(GetCodeInfo4, starts[i], 1, &range_count, &code.range)))
            vector_add(codes, code);
    }
}

static void list_old_code(struct copy *copy, function_id function, struct old_codes *codes)
{
    uintptr_t versions[MAX_VERSIONS];
    uint32_t count = 0;
    list_version(copy, function, 0, codes);
    if (!hr_succeeded(RUNTIME_CALL(GetReJITIDs, function, MAX_VERSIONS, &count, versions)))
        return;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_VERSIONS); i++)
        if (versions[i] != 0 && versions[i] <= copy->last_old_version)
            list_version(copy, function, versions[i], codes);
}

static bool is_sought(const struct copy *copy)
{
    return copy->can_suspend && copy->obstacle == OBSTACLE_NONE;
}

/* The first original from `copy` on that has this function, or NULL. */
static struct copy *find_original(const struct originals *originals, struct copy *copy,
                                  function_id function)
{
    class_id owner;
    struct method_def method;
    if (!hr_succeeded(
            RUNTIME_CALL(GetFunctionInfo, function, &owner, &method.module, &method.token)))
        return NULL;
    for (; copy < originals->copies.at + originals->copies.count; copy++)
        if (copy->is_original && is_sought(copy) && copy->module == method.module &&
            copy->token == method.token)
            return copy;
    return NULL;
}

static bool is_unseen(const struct originals *originals, uintptr_t address)
{
    return originals && address && originals->seen[address % SEEN_ADDRESSES] != address;
}

/* In a pause, in which no code is freed. */
static void learn_function(struct originals *originals, uintptr_t address)
{
    function_id function;
    if (!is_unseen(originals, address))
        return;
    originals->seen[address % SEEN_ADDRESSES] = address;
    if (!hr_succeeded(RUNTIME_CALL(GetFunctionFromIP, address, &function)))
        return;
    FOR_EACH (known, &originals->functions)
        if (*known == function)
            return;
    if (find_original(originals, originals->copies.at, function))
        vector_add(&originals->functions, function);
}

/* Listing takes a lock, so it is done after the pause. Returns whether there were any. */
static bool list_learned_functions(struct search *search)
{
    struct originals *originals = search->originals;
    if (!originals || originals->listed_count == originals->functions.count)
        return false;
    while (originals->listed_count < originals->functions.count) {
        function_id function = originals->functions.at[originals->listed_count++];
        for (struct copy *copy = originals->copies.at;
             (copy = find_original(originals, copy, function)); copy++)
            list_old_code(copy, function, &search->codes);
    }
    vector_sort(&search->codes, by_start);
    return true;
}

/* Returns how many codes, from `*first` on, hold the address. They are one code of several copies.
 */
static size_t find_codes(const struct search *search, uintptr_t address,
                         const struct old_code **first)
{
    const struct old_code *codes = search->codes.at;
    size_t end = 0, count = 0;
    for (size_t above = search->codes.count; end < above;) {
        size_t middle = end + (above - end) / 2;
        if (codes[middle].range.start <= address)
            end = middle + 1;
        else
            above = middle;
    }
    while (count < end &&
           address - codes[end - count - 1].range.start < codes[end - count - 1].range.size)
        count++;
    *first = codes + end - count;
    return count;
}

/* True if the address is, or may be, in old code. `waiters` is NULL outside a pause. */
static bool note_call(const struct search *search, uintptr_t address, struct waiter waiter,
                      struct waiters *waiters)
{
    const struct old_code *codes;
    size_t count = find_codes(search, address, &codes);
    struct originals *originals = search->originals;
    if (waiters)
        learn_function(originals, address);
    for (size_t i = 0; waiters && i < count; i++) {
        waiter.copy = codes[i].copy;
        vector_add(waiters, waiter);
    }
    return count > 0 || is_unseen(originals, address);
}

static bool follow_chain(const struct search *search, uintptr_t link, struct waiter waiter,
                         struct waiters *waiters)
{
    bool found = false;
    for (int i = 0; link && i < CONTINUATIONS_MAX_CHAIN; i++, link = continuations_next(link))
        found |= note_call(search, continuations_code_of(link), waiter, waiters);
    return found;
}

/* A task that is running, or has run while its chain was read, is left for the pause to judge. */
static void find_tasks(void *context, uintptr_t address, const uintptr_t *words, size_t count,
                       struct places *places)
{
    for (size_t i = 0; i < count; i++) {
        bool is_low = continuations_is_waiting_state((uint32_t)words[i]);
        if (!is_low && !continuations_is_waiting_state((uint32_t)(words[i] >> 32)))
            continue;
        uintptr_t task =
            continuations_task_at(address + i * sizeof words[0] + (is_low ? 0 : sizeof(uint32_t)));
        if (!continuations_is_root(task))
            continue;
        uintptr_t first = continuations_first(task);
        if (!first || follow_chain(context, first, (struct waiter){0}, NULL) ||
            continuations_first(task) != first)
            vector_add(places, task);
    }
}

static void take_task(void *context, uintptr_t task, bool is_in_use)
{
    struct search *search = context;
    uintptr_t first = continuations_first(task);
    search->has_running_task |= !first && continuations_is_root(task);
    follow_chain(search, first, (struct waiter){.task = task, .is_in_use = is_in_use},
                 &search->waiters);
}

static void take_resumed_call(void *context, uintptr_t address)
{
    struct search *search = context;
    note_call(search, address, (struct waiter){.is_in_use = true}, &search->resumed);
}

/* In the same pause, or a loop could slip past both by going from the one place to the other. */
static void look_at_stacks(void *context)
{
    struct search *search = context;
    if (search->has_running_task)
        search->is_unsure |= !resumed_calls_visit(take_resumed_call, search);
    search->has_running_task = false;
}

static void find_references(void *context, uintptr_t address, const uintptr_t *words, size_t count,
                            struct places *places)
{
    (void)address, (void)places;
    const struct search *search = context;
    struct waiter *waiters = search->waiters.at;
    size_t waiter_count = search->waiters.count;
    uintptr_t lowest = waiters[0].task, extent = waiters[waiter_count - 1].task - lowest;
    for (size_t i = 0; i < count; i++) {
        struct waiter *found = words[i] - lowest > extent
                                   ? NULL
                                   : bsearch(&(struct waiter){.task = words[i]}, waiters,
                                             waiter_count, sizeof *waiters, by_task);
        while (found && found > waiters && found[-1].task == words[i])
            found--;
        for (; found && found < waiters + waiter_count && found->task == words[i]; found++)
            found->is_referred_to = true;
    }
}

/* A task that a collection has moved leaves a copy behind that seems to wait for ever. Where the
 * heap's bounds are not known, such a copy is told by the fact that nothing refers to it. */
static enum obstacle find_waiters(struct search *search, const struct budget *budget)
{
    for (;;) {
        bool was_still;
        uint32_t collections = heap_search_collection_count();
        vector_cut(&search->waiters, 0);
        enum obstacle obstacle = heap_search_run(&(struct heap_visitor){.find = find_tasks,
                                                                        .take = take_task,
                                                                        .end_pause = look_at_stacks,
                                                                        .context = search},
                                                 budget, &was_still);
        if (obstacle != OBSTACLE_NONE || !was_still || search->waiters.count == 0)
            return search->waiters.failed ? OBSTACLE_NO_RESOURCES : obstacle;

        struct waiter *waiters = search->waiters.at;
        size_t count = search->waiters.count;
        qsort(waiters, count, sizeof *waiters, by_task);
        obstacle = heap_search_run(
            &(struct heap_visitor){.find = find_references, .context = search}, budget, &was_still);
        for (size_t i = 0; i < count; i++)
            waiters[i].is_in_use = waiters[i].is_referred_to;
        if (obstacle != OBSTACLE_NONE || heap_search_collection_count() == collections)
            return obstacle;
    }
}

static bool any_is_in_use(const struct search *search)
{
    for (size_t i = 0; i < search->waiters.count; i++)
        if (search->waiters.at[i].is_in_use)
            return true;
    return false;
}

static enum obstacle await(struct search *search, const struct budget *budget)
{
    vector_sort(&search->codes, by_start);
    int64_t until_ns = clock_monotonic_ns() + budget->grace_ns, nap_ms = FIRST_NAP_MS;
    for (int round = 1, unsure_rounds = 0;; round++, nap_ms *= 2) {
        search->is_unsure = false;
        vector_cut(&search->resumed, 0);
        enum obstacle obstacle;
        do
            obstacle = find_waiters(search, budget);
        while (obstacle == OBSTACLE_NONE && list_learned_functions(search));
        FOR_EACH (waiter, &search->resumed)
            vector_add(&search->waiters, *waiter);
        if (search->waiters.failed || search->resumed.failed || search->codes.failed ||
            (search->originals && search->originals->functions.failed))
            return OBSTACLE_NO_RESOURCES;
        /* A call is between the heap and a stack for a moment only, and so not in several rounds.
         */
        bool is_found = any_is_in_use(search);
        unsure_rounds = !is_found && search->is_unsure ? unsure_rounds + 1 : 0;
        if (obstacle != OBSTACLE_NONE ||
            (is_found ? round >= LEAST_ROUNDS && clock_monotonic_ns() >= until_ns
                      : unsure_rounds == 0 || unsure_rounds == MAX_UNSURE_ROUNDS))
            return obstacle;
        budget_nap(budget, is_found ? nap_ms : FIRST_NAP_MS);
    }
}

static enum obstacle await_with_masks(struct search *search, const struct budget *budget)
{
    struct error ignored;
    enum obstacle obstacle = OBSTACLE_NO_RESOURCES;
    if (!event_mask_acquire(MASK_BASIC_GC, &ignored))
        return obstacle;
    if (event_mask_acquire(MASK_STACK_SNAPSHOT, &ignored)) {
        obstacle = await(search, budget);
        event_mask_release(MASK_STACK_SNAPSHOT);
    }
    event_mask_release(MASK_BASIC_GC);
    return obstacle;
}

void suspended_calls_await(struct copies copies, const struct budget *budget)
{
    struct search search = {0};
    struct originals originals = {.copies = copies};
    struct copy *const end = copies.at + copies.count;
    for (struct copy *copy = copies.at; copy < end; copy++) {
        if (is_sought(copy) && copy->is_original)
            search.originals = &originals;
        else if (is_sought(copy))
            list_old_code(copy, copy->function, &search.codes);
    }

    enum obstacle obstacle = search.codes.failed ? OBSTACLE_NO_RESOURCES
                             : search.codes.count > 0 || search.originals
                                 ? await_with_masks(&search, budget)
                                 : OBSTACLE_NONE;
    for (size_t i = 0; i < search.waiters.count; i++)
        if (search.waiters.at[i].is_in_use)
            search.waiters.at[i].copy->obstacle = OBSTACLE_SUSPENDED;
    for (struct copy *copy = copies.at; copy < end; copy++)
        if (is_sought(copy))
            copy->obstacle = obstacle;
    vector_free(&originals.functions);
    vector_free(&search.codes);
    vector_free(&search.waiters);
    vector_free(&search.resumed);
}
