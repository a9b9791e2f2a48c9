#include "profiler/engines/rejit/coverage/renewal.h"

#include "profiler/engines/rejit/coverage/entry_set.h"
#include "profiler/engines/rejit/coverage/heap_search.h"
#include "profiler/engines/rejit/reconciler/patches.h"
#include "profiler/os/jumps.h"
#include "profiler/os/mappings.h"
#include "profiler/os/memory_scan.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/shared/base/vector.h"

#include <stdlib.h>

/* One dynamic method may call another with no delegate, as reflection's invoker for it does. Its
 * code then holds the other's address, so it must be compiled again as well. */

struct direct_call {
    function_id caller;
    const struct generated *callee;
};

struct direct_calls VECTOR(struct direct_call);

struct search {
    const struct entry_set *set;
    const struct budget *budget;
    struct span span; /* that is being read */
    struct writer code;
    struct direct_calls *calls;
};

static void search_caller(struct search *search, const struct dynamic_method *caller,
                          struct span code)
{
    /* The header follows the code, so a word more can always be read. */
    size_t size = code.end - code.start;
    writer_rewind(&search->code, 0);
    uint8_t *bytes = writer_extend(&search->code, size + sizeof(uintptr_t));
    if (!bytes || !peek(code.start, bytes, size + sizeof(uintptr_t)))
        return;
    for (size_t i = 0; i < size; i++) {
        uintptr_t target = jump_or_constant_at(bytes + i, size - i, code.start + i);
        struct generated *callee = entry_set_find(search->set, target);
        if (!callee)
            continue;
        callee->has_caller = true;
        if (target != callee->method.precode)
            vector_add(search->calls, (struct direct_call){caller->function, callee});
    }
}

/* Code that we have replaced is still there but does not run. Whether a caller has been freed shows
 * only in objects that a collection may be moving now, so that is left to the pause that resets it.
 */
static bool find_callers(void *context, uintptr_t address, const uintptr_t *words, size_t count)
{
    struct search *search = context;
    for (size_t i = 0; i < count; i++) {
        uintptr_t place = address + i * sizeof words[0], start = place + sizeof words[0];
        struct dynamic_method caller;
        /* The header of an ordinary method lies outside the code's memory. Without W^X that memory
         * also holds the runtime's data, and each word that looks right costs many reads. */
        if (words[i] > start && words[i] < search->span.end && words[i] % sizeof words[0] == 0 &&
            (i + 1 == count || code_may_start_with(words[i + 1])) &&
            dynamic_method_at(place, words[i], &caller) && *caller.code == start)
            search_caller(search, &caller, (struct span){start, words[i]});
    }
    return !budget_is_spent(search->budget) && !search->code.failed && !search->calls->failed;
}

/* The search rests on a layout that the old code must show too. */
static bool layout_is_known(const struct entry_set *set)
{
    for (size_t i = 0; i < set->entries.count; i++)
        if (!dynamic_method_starts_at(set->entries.at[i].address))
            return false;
    return true;
}

/* Search thread. Adds a call where live code calls old code, and sets
 * `has_caller`. Returns what kept it from looking everywhere, if anything. */
static enum obstacle direct_calls_find(const struct entry_set *set, const struct budget *budget,
                                       struct direct_calls *calls)
{
    struct search search = {.set = set, .budget = budget, .calls = calls};
    struct spans spans = {0};
    enum obstacle obstacle =
        layout_is_known(set) && mappings_of_code(&spans) ? OBSTACLE_NONE : OBSTACLE_SELF_CHECK;
    for (size_t i = 0; obstacle == OBSTACLE_NONE && i < spans.count; i++) {
        search.span = (spans.at)[i];
        if (!memory_scan_span(search.span, find_callers, &search))
            obstacle = OBSTACLE_SEARCH_UNFINISHED;
    }
    vector_free(&spans);
    writer_free(&search.code);
    return obstacle;
}

/* A delegate holds the address of a dynamic method's code, and so would go on calling old code.
 * This finds such delegates in the GC heap while the app runs, and points them at the precode. */

enum {
    NEARBY_BYTES = 16 << 10
};

struct delegate_search {
    const struct entry_set *set;
    struct poker poker;
};

static void find_delegates(void *context, uintptr_t address, const uintptr_t *words, size_t count,
                           struct places *places)
{
    const struct entry_set *set = ((const struct delegate_search *)context)->set;
    for (size_t i = 0; (i = entry_set_skip(set, words, i, count)) < count; i++) {
        struct generated *generated = entry_set_find(set, words[i]);
        uintptr_t place = address + i * sizeof words[0];
        if (!generated || !object_model_is_in_delegate(place))
            continue;
        generated->has_caller = true;
        if (words[i] != generated->method.precode)
            vector_add(places, place);
    }
}

/* Changing a copy that was left behind does no harm. A page that cannot be written has been given
 * back, and held only such copies. */
static void repoint_delegate(void *context, uintptr_t place, bool is_in_use)
{
    (void)is_in_use;
    const struct delegate_search *search = context;
    const struct generated *generated = entry_set_find(search->set, peek_word(place));
    if (generated && object_model_is_in_delegate(place))
        poker_write(&search->poker, place, generated->method.precode);
}

/* Most delegates lie just after their method's resolver. */
static void list_nearby(const struct entry_set *set, struct spans *spans)
{
    for (size_t i = 0; i < set->entries.count; i++) {
        uintptr_t resolver = (uintptr_t)*set->entries.at[i].generated->resolver;
        if (set->entries.at[i].address == set->entries.at[i].generated->method.precode)
            vector_add(spans, (struct span){resolver, resolver + NEARBY_BYTES});
    }
}

/* Search thread. Sets `has_caller`. Returns what kept it from finding all, if anything. */
static enum obstacle delegates_repoint(const struct entry_set *set, const struct budget *budget)
{
    struct delegate_search search = {.set = set};
    if (!poker_open(&search.poker))
        return OBSTACLE_NO_RESOURCES;
    struct spans nearby = {0};
    bool was_still;
    list_nearby(set, &nearby);
    enum obstacle obstacle = heap_search_run(&(struct heap_visitor){.find = find_delegates,
                                                                    .take = repoint_delegate,
                                                                    .context = &search,
                                                                    .likely = &nearby},
                                             budget, &was_still);
    vector_free(&nearby);
    poker_close(&search.poker);
    return obstacle;
}

/* Adds the callers of the copies from number `first` on. */
static enum obstacle add_callers(struct copies *copies, size_t first, const struct budget *budget)
{
    const size_t end = copies->count;
    struct entry_set *set =
        entry_set_create((struct copies){.at = copies->at + first, .count = end - first});
    if (!set)
        return OBSTACLE_NO_RESOURCES;
    struct direct_calls found = {0};
    enum obstacle obstacle =
        set->entries.count > 0 ? direct_calls_find(set, budget, &found) : OBSTACLE_NONE;
    for (size_t call = 0; call < found.count; call++) {
        struct copy caller = {.function = found.at[call].caller, .is_generated = true};
        for (size_t i = first; i < end; i++) {
            caller.row = copies->at[i].row;
            if (copies->at[i].generated == found.at[call].callee)
                vector_add(copies, caller);
        }
    }
    vector_free(&found);
    entry_set_destroy(set);
    return copies->failed ? OBSTACLE_NO_RESOURCES : obstacle;
}

static enum obstacle reset_with_callers(struct copies *copies, const struct budget *budget)
{
    enum obstacle obstacle = OBSTACLE_NONE;
    generated_begin_search();
    for (size_t first = 0; obstacle == OBSTACLE_NONE && first < copies->count;) {
        size_t end = copies->count;
        generated_reset((struct copies){.at = copies->at + first, .count = end - first}, budget);
        obstacle = generated_await_compilations(budget) ? add_callers(copies, first, budget)
                                                        : OBSTACLE_SEARCH_UNFINISHED;
        first = end;
    }
    return obstacle;
}

static enum obstacle repoint(struct copies copies, const struct budget *budget)
{
    struct entry_set *set = entry_set_create(copies);
    if (!set)
        return OBSTACLE_NO_RESOURCES;
    enum obstacle obstacle =
        set->entries.count > 0 ? delegates_repoint(set, budget) : OBSTACLE_NONE;
    entry_set_destroy(set);
    return obstacle;
}

/* A patch jumps straight to the old code of its dynamic method, which has no other caller. */
static enum obstacle obstacle_of(const struct generated *generated, bool has_patcher)
{
    if (!generated_is_renewed(generated))
        return OBSTACLE_NOT_RESET;
    return has_patcher && !generated->has_caller ? OBSTACLE_PATCH_CODE : OBSTACLE_NONE;
}

void renewal_run(struct copies *copies, const struct budget *budget)
{
    enum obstacle of_callers = reset_with_callers(copies, budget);
    enum obstacle of_delegates = repoint(*copies, budget);
    enum obstacle of_all = of_callers != OBSTACLE_NONE ? of_callers : of_delegates;
    bool has_patcher = patches_library_is_loaded();
    for (struct copy *copy = copies->at; copy < copies->at + copies->count; copy++)
        if (copy->generated && copy->obstacle == OBSTACLE_NONE)
            copy->obstacle =
                of_all != OBSTACLE_NONE ? of_all : obstacle_of(copy->generated, has_patcher);
}
