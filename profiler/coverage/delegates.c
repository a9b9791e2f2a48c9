#include "profiler/coverage/delegates.h"

#include "profiler/coverage/scan.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/internals/peek.h"
#include "profiler/runtime/masks.h"
#include "profiler/runtime/runtime.h"

enum {
    OLD_GENERATION = 2, /* the later ones hold only large and pinned objects, never delegates */
    NEARBY_BYTES = 16 << 10,
    SPARE_RANGES = 64,
};

/* A collection can move a delegate from what is still to be read into what has been. The runtime
 * tells the generations' bounds only after a collection, so all of the heap is read unless one
 * comes. Then the young generations are read until that succeeds between two collections. After
 * that only a full collection can move a delegate that is yet to be found. */
enum stage {
    STAGE_NEARBY, /* most delegates lie just after their resolver; this helps if time runs out */
    STAGE_WHOLE_HEAP,
    STAGE_YOUNG,
    STAGE_OLD,
    STAGE_DONE,
};

struct collection_counts {
    uint32_t all, full;
};

struct search {
    const struct entry_set *set;
    const struct budget *budget;
    struct poker poker;
    enum stage stage;
    struct collection_counts at_first, at_stage;
    uintptr_t some_object;
    struct writer spans, places;
};

static _Atomic uint32_t collection_count, full_collection_count;

void delegates_on_collection(int32_t generation_count, const int32_t *collected)
{
    collection_count++;
    if (generation_count > OLD_GENERATION && collected[OLD_GENERATION])
        full_collection_count++;
}

static struct collection_counts count_collections(void)
{
    return (struct collection_counts){collection_count, full_collection_count};
}

static bool is_disturbed(const struct search *search)
{
    return search->stage == STAGE_OLD ? full_collection_count != search->at_stage.full
                                      : collection_count != search->at_stage.all;
}

static bool find_places(void *context, uintptr_t address, const uintptr_t *words, size_t count)
{
    struct search *search = context;
    const struct entry_set *set = search->set;
    for (size_t i = 0; i < count; i++) {
        if (!entry_set_may_hold(set, words[i]))
            continue;
        struct generated *generated = entry_set_find(set, words[i]);
        uintptr_t place = address + i * sizeof words[0];
        if (!generated || !object_model_is_in_delegate(place))
            continue;
        generated->has_caller = true;
        if (words[i] != generated->method.precode)
            writer_u64(&search->places, place);
    }
    return !budget_is_spent(search->budget) &&
           (search->stage == STAGE_NEARBY || !is_disturbed(search));
}

/* In a pause, from the last on. The object may have moved since, so each is looked at again. A page
 * that cannot be written has been given back, and held only garbage. */
static void repoint_some(struct search *search)
{
    struct writer *places = &search->places;
    do {
        uintptr_t place;
        writer_rewind(places, places->size - sizeof place);
        memcpy(&place, places->data + places->size, sizeof place);
        const struct generated *generated = entry_set_find(search->set, peek_word(place));
        if (generated && object_model_is_in_delegate(place))
            (void)!poker_write(&search->poker, place, generated->method.precode);
    } while (places->size > 0 && !pause_is_long());
}

static void list_nearby(struct search *search)
{
    const struct entry_point *entries = (const struct entry_point *)search->set->entries.data;
    for (size_t i = 0; i < search->set->entries.size / sizeof *entries; i++) {
        if (entries[i].address != entries[i].generated->method.precode)
            continue;
        search->some_object = (uintptr_t)*entries[i].generated->resolver;
        writer_bytes(&search->spans,
                     &(struct span){search->some_object, search->some_object + NEARBY_BYTES},
                     sizeof(struct span));
    }
}

static bool list_generations(struct search *search)
{
    uint32_t count = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetGenerationBounds, 0, &count, NULL)))
        return false;
    struct writer storage = {0};
    uint32_t room = count + SPARE_RANGES;
    struct generation_range *ranges = (void *)writer_extend(&storage, room * sizeof *ranges);
    bool listed = ranges && hr_succeeded(RUNTIME_CALL(GetGenerationBounds, room, &count, ranges)) &&
                  count > 0 && count <= room;
    for (uint32_t i = 0; listed && i < count; i++) {
        const struct span span = {ranges[i].start, ranges[i].start + ranges[i].used_bytes};
        if (search->stage == STAGE_OLD ? ranges[i].generation == OLD_GENERATION
                                       : ranges[i].generation < OLD_GENERATION)
            writer_bytes(&search->spans, &span, sizeof span);
    }
    writer_free(&storage);
    return listed;
}

static enum stage next_stage(const struct search *search, bool was_read)
{
    if (was_read && search->stage != STAGE_NEARBY && !is_disturbed(search))
        return search->stage == STAGE_YOUNG ? STAGE_OLD : STAGE_DONE;
    return collection_count == search->at_first.all ? STAGE_WHOLE_HEAP : STAGE_YOUNG;
}

/* Ends in a pause, in which no collection is moving objects, unless it returns false. */
static bool repoint_found(struct search *search)
{
    while (pause_begin(search->budget)) {
        if (search->places.size > 0)
            repoint_some(search);
        if (search->places.size == 0)
            return true;
        pause_end();
    }
    return false;
}

static enum obstacle run(struct search *search)
{
    search->at_first = count_collections();
    list_nearby(search);
    for (;;) {
        bool was_read = scan_spans(&search->spans, find_places, search);
        if (search->spans.failed || search->places.failed)
            return OBSTACLE_NO_RESOURCES;
        if (search->places.size == 0 && next_stage(search, was_read) == STAGE_DONE)
            return OBSTACLE_NONE;
        if (!repoint_found(search))
            return OBSTACLE_SEARCH_UNFINISHED;
        search->stage = next_stage(search, was_read);
        search->at_stage = count_collections();
        writer_rewind(&search->spans, 0);
        bool by_generation = search->stage == STAGE_YOUNG || search->stage == STAGE_OLD;
        bool listed = !by_generation || list_generations(search);
        pause_end();
        if (search->stage == STAGE_DONE)
            return OBSTACLE_NONE;
        if (!listed || (!by_generation && !mappings_of_heap(search->some_object, &search->spans)))
            return OBSTACLE_SELF_CHECK;
    }
}

enum obstacle delegates_repoint(const struct entry_set *set, const struct budget *budget)
{
    struct search search = {.set = set, .budget = budget};
    struct error ignored;
    enum obstacle obstacle = OBSTACLE_NO_RESOURCES;
    if (!poker_open(&search.poker))
        return obstacle;
    if (masks_acquire(MASK_BASIC_GC, &ignored)) {
        obstacle = run(&search);
        masks_release(MASK_BASIC_GC);
    }
    poker_close(&search.poker);
    writer_free(&search.spans);
    writer_free(&search.places);
    return obstacle;
}
