#include "profiler/engines/rejit/coverage/renewal.h"

#include "profiler/engines/rejit/coverage/delegates.h"
#include "profiler/engines/rejit/coverage/direct_calls.h"
#include "profiler/engines/rejit/reconciler/patches.h"

#include <stdlib.h>

static bool append(struct copies *copies, struct copy copy)
{
    struct copy *longer = realloc(copies->at, (copies->count + 1) * sizeof copy);
    if (!longer)
        return false;
    copies->at = longer;
    longer[copies->count++] = copy;
    return true;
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
            if (copies->at[i].generated == found.at[call].callee && !append(copies, caller))
                obstacle = OBSTACLE_NO_RESOURCES;
        }
    }
    vector_free(&found);
    entry_set_destroy(set);
    return obstacle;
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
