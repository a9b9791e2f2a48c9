#include "profiler/engines/rejit/coverage/delegates.h"

#include "profiler/engines/rejit/coverage/heap_search.h"
#include "profiler/os/mappings.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/object_model.h"

enum {
    NEARBY_BYTES = 16 << 10
};

struct search {
    const struct entry_set *set;
    struct poker poker;
};

static void find(void *context, uintptr_t address, const uintptr_t *words, size_t count,
                 struct places *places)
{
    const struct entry_set *set = ((const struct search *)context)->set;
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
static void repoint(void *context, uintptr_t place, bool is_in_use)
{
    (void)is_in_use;
    const struct search *search = context;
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

enum obstacle delegates_repoint(const struct entry_set *set, const struct budget *budget)
{
    struct search search = {.set = set};
    if (!poker_open(&search.poker))
        return OBSTACLE_NO_RESOURCES;
    struct spans nearby = {0};
    bool was_still;
    list_nearby(set, &nearby);
    enum obstacle obstacle = heap_search_run(
        &(struct heap_visitor){
            .find = find, .take = repoint, .context = &search, .likely = &nearby},
        budget, &was_still);
    vector_free(&nearby);
    poker_close(&search.poker);
    return obstacle;
}
