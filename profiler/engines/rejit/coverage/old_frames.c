#include "profiler/engines/rejit/coverage/old_frames.h"

#include "profiler/engines/rejit/coverage/generated.h"
#include "profiler/engines/rejit/coverage/hidden_frames.h"
#include "profiler/os/mappings.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/vector.h"

#include <stdlib.h>

enum {
    LONGEST_NAP_MS = 64,
    LEAST_ROUNDS = 4,
    WITH_REGISTERS = 1,
};

/* A frame of an inliner, whose code may be old or new. */
struct sighting {
    uintptr_t address, found_in;
    uint32_t thread_id;
    struct copy *first; /* of those in this inliner */
};

struct thread_ids VECTOR(uint32_t);

struct watch {
    struct copies copies;
    struct span generated; /* holds all old code of dynamic methods; empty if there is none */
    /* A thread that is once seen outside old code cannot come back to it. */
    struct thread_ids cleared, walked; /* the first are sorted */
    struct VECTOR(struct sighting) sightings;
    bool some_unreadable;

    /* The thread that is being walked. */
    uint32_t thread_id;
    size_t frame_count;
    struct frame_registers callee;
};

static int by_method(const void *a, const void *b)
{
    const struct copy *left = a, *right = b;
    int order = COMPARE(left->module, right->module);
    return order ? order : COMPARE(left->token, right->token);
}

int old_frames_compare(const void *a, const void *b)
{
    const struct copy *left = a, *right = b;
    int order = by_method(a, b);
    return order ? order : COMPARE(left->function, right->function);
}

static int by_id(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void note(struct watch *watch, uintptr_t address, uintptr_t found_in, struct copy *first)
{
    vector_add(&watch->sightings, (struct sighting){address, found_in, watch->thread_id, first});
}

static void look_at_method(struct watch *watch, function_id function, uintptr_t address)
{
    struct copy key;
    class_id owner;
    if (!hr_succeeded(RUNTIME_CALL(GetFunctionInfo, function, &owner, &key.module, &key.token)))
        return;
    struct copy *found =
        bsearch(&key, watch->copies.at, watch->copies.count, sizeof key, by_method);
    while (found && found > watch->copies.at && by_method(found - 1, &key) == 0)
        found--;
    if (found)
        note(watch, address, 0, found);
}

/* Dynamic methods have no module, and so come first. */
static void look_at_address(void *context, uintptr_t address, uintptr_t found_in)
{
    struct watch *watch = context;
    struct copy *const end = watch->copies.at + watch->copies.count;
    if (address < watch->generated.start || address >= watch->generated.end)
        return;
    for (struct copy *copy = watch->copies.at; copy < end && !copy->module; copy++) {
        if (copy->generated && generated_holds(copy->generated, address)) {
            note(watch, address, found_in, copy);
            return;
        }
    }
}

static hresult take_frame(function_id function, uintptr_t address, uintptr_t frame_info,
                          uint32_t context_size, const void *context, void *data)
{
    (void)frame_info;
    struct watch *watch = data;
    if (!function)
        return HR_OK;
    look_at_method(watch, function, address);
    struct frame_registers frame;
    if (watch->generated.end && hidden_frames_registers(context, context_size, &frame)) {
        hidden_frames_find(watch->frame_count > 0 ? &watch->callee : NULL, &frame, look_at_address,
                           watch);
        watch->callee = frame;
    }
    watch->frame_count++;
    return HR_OK;
}

static bool is_among(const struct thread_ids *ids, size_t count, uint32_t id)
{
    return count > 0 && bsearch(&id, ids->at, count, sizeof id, by_id);
}

static void sort_ids(struct thread_ids *ids)
{
    vector_sort(ids, by_id);
}

static void walk(struct watch *watch, runtime_thread_id thread)
{
    watch->frame_count = 0;
    size_t sighted = watch->sightings.count;
    hresult result = RUNTIME_CALL(DoStackSnapshot, thread, take_frame,
                                  watch->generated.end ? WITH_REGISTERS : 0, watch, NULL, 0);
    vector_add(&watch->walked, watch->thread_id);
    /* HR_FAIL is also the answer for a thread with no managed frames. */
    if (!hr_succeeded(result) && (result != HR_FAIL || watch->frame_count > 0))
        watch->some_unreadable = true;
    else if (watch->sightings.count == sighted)
        vector_add(&watch->cleared, watch->thread_id);
}

/* In a pause. False if it became too long before all were walked. */
static bool walk_some(struct watch *watch)
{
    struct thread_enum *threads = NULL;
    if (!hr_succeeded(RUNTIME_CALL(EnumThreads, &threads))) {
        watch->some_unreadable = true;
        return true;
    }
    size_t cleared_count = watch->cleared.count;
    size_t walked_count = watch->walked.count;
    runtime_thread_id thread;
    uint32_t fetched = 0;
    bool has_time = true;
    while (has_time && hr_succeeded(threads->vtbl->Next(threads, 1, &thread, &fetched)) &&
           fetched == 1) {
        if (!hr_succeeded(RUNTIME_CALL(GetThreadInfo, thread, &watch->thread_id)) ||
            watch->thread_id == 0 || is_among(&watch->cleared, cleared_count, watch->thread_id) ||
            is_among(&watch->walked, walked_count, watch->thread_id))
            continue;
        walk(watch, thread);
        has_time = !pause_is_long();
    }
    com_release(threads);
    return has_time;
}

static bool walk_all(struct watch *watch, const struct budget *budget)
{
    vector_cut(&watch->walked, 0);
    vector_cut(&watch->sightings, 0);
    watch->some_unreadable = false;
    for (bool done = false; !done;) {
        sort_ids(&watch->cleared);
        sort_ids(&watch->walked);
        if (!pause_begin(budget))
            return false;
        done = walk_some(watch);
        pause_end();
    }
    return !watch->sightings.failed && !watch->some_unreadable;
}

/* Asking for a frame's version takes a lock, so it is done after the pause. */
static bool judge(const struct watch *watch, const struct sighting *sighting)
{
    function_id function;
    uintptr_t version = 0;
    const struct copy *first = sighting->first, *end = watch->copies.at + watch->copies.count;
    if (hidden_frames_was_leftover(sighting->found_in))
        return false;
    if (!first->is_generated)
        RUNTIME_CALL(GetFunctionFromIP3, sighting->address, &function, &version);
    bool is_old = false;
    for (struct copy *copy = sighting->first;
         copy < end && by_method(copy, first) == 0 && copy->generated == first->generated; copy++) {
        if (version > copy->last_old_version)
            continue;
        is_old = true;
        if (copy->obstacle == OBSTACLE_NONE)
            copy->obstacle = OBSTACLE_RUNNING;
    }
    return is_old;
}

/* True if none is in old code. */
static bool judge_all(struct watch *watch)
{
    for (size_t i = 0; i < watch->copies.count; i++)
        if (watch->copies.at[i].obstacle == OBSTACLE_RUNNING)
            watch->copies.at[i].obstacle = OBSTACLE_NONE;
    const struct sighting *sightings = watch->sightings.at;
    size_t count = watch->sightings.count;
    bool all_new = true, thread_is_new = true;
    for (size_t i = 0; i < count; i++) {
        thread_is_new &= !judge(watch, &sightings[i]);
        if (i + 1 < count && sightings[i + 1].thread_id == sightings[i].thread_id)
            continue;
        if (thread_is_new && !watch->some_unreadable)
            vector_add(&watch->cleared, sightings[i].thread_id);
        all_new &= thread_is_new;
        thread_is_new = true;
    }
    return all_new;
}

static bool can_be_running(const struct copy *copy)
{
    return copy->obstacle == OBSTACLE_NONE && (copy->token || copy->generated);
}

/* False if some stack could not be read. */
static bool await(struct watch *watch, const struct budget *budget)
{
    int64_t until_ns = clock_monotonic_ns() + budget->grace_ns, nap_ms = 1;
    for (int round = 1;; round++) {
        bool all_read = walk_all(watch, budget);
        if ((judge_all(watch) && all_read) || budget_is_spent(budget) ||
            (round >= LEAST_ROUNDS && clock_monotonic_ns() >= until_ns))
            return all_read;
        budget_nap(budget, nap_ms);
        nap_ms = MIN_OF(2 * nap_ms, LONGEST_NAP_MS);
    }
}

static void widen(struct span *span, const struct generated *generated)
{
    for (uint32_t i = 0; generated && i < generated->old_count; i++) {
        const struct code_range code = generated->old_codes[i];
        span->start = span->end ? MIN_OF(span->start, code.start) : code.start;
        span->end = MAX_OF(span->end, code.start + code.size);
    }
}

void old_frames_await(struct copies copies, const struct budget *budget)
{
    struct watch watch = {.copies = copies};
    bool is_needed = false, all_read = false;
    for (size_t i = 0; i < copies.count; i++) {
        is_needed |= can_be_running(&copies.at[i]);
        widen(&watch.generated, copies.at[i].generated);
    }
    struct error ignored;
    if (is_needed && event_mask_acquire(MASK_STACK_SNAPSHOT, &ignored)) {
        all_read = await(&watch, budget);
        event_mask_release(MASK_STACK_SNAPSHOT);
    }
    for (size_t i = 0; !all_read && i < copies.count; i++)
        if (can_be_running(&copies.at[i]))
            copies.at[i].obstacle = OBSTACLE_STACK_UNREADABLE;
    vector_free(&watch.cleared);
    vector_free(&watch.walked);
    vector_free(&watch.sightings);
}
