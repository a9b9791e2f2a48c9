#include "profiler/engines/rejit/coverage/heap_search.h"

#include "profiler/os/memory_scan.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/runtime.h"

enum {
    OLD_GENERATION = 2, /* the later ones hold large and pinned objects */
    SPARE_RANGES = 64,
};

/* A collection can move an object from what is still to be read into what has been. The runtime
 * tells the generations' bounds only after a collection, so all of the heap is read unless one
 * comes. Then the young generations are read until that succeeds between two collections. After
 * that only a full collection can move an object that is yet to be found. */
enum stage {
    STAGE_LIKELY,
    STAGE_WHOLE_HEAP,
    STAGE_YOUNG,
    STAGE_OLD,
    STAGE_DONE,
};

struct collection_counts {
    uint32_t all, full;
};

struct search {
    const struct heap_visitor *visitor;
    const struct budget *budget;
    enum stage stage;
    struct collection_counts at_first, at_stage;
    struct spans spans;
    struct places places;
    bool was_still;
};

static _Atomic uint32_t collection_count, full_collection_count;
static _Atomic uint32_t count_at_last_finish;

void heap_search_on_collection_finished(void)
{
    count_at_last_finish = collection_count;
}

void heap_search_on_collection_started(int32_t generation_count, const int32_t *collected)
{
    collection_count++;
    if (generation_count > OLD_GENERATION && collected[OLD_GENERATION])
        full_collection_count++;
}

uint32_t heap_search_collection_count(void)
{
    return collection_count;
}

static struct collection_counts count_collections(void)
{
    return (struct collection_counts){collection_count, full_collection_count};
}

static bool is_by_generation(const struct search *search)
{
    return search->stage == STAGE_YOUNG || search->stage == STAGE_OLD;
}

static bool is_disturbed(const struct search *search)
{
    return search->stage == STAGE_OLD ? full_collection_count != search->at_stage.full
                                      : collection_count != search->at_stage.all;
}

static bool find_places(void *context, uintptr_t address, const uintptr_t *words, size_t count)
{
    struct search *search = context;
    search->visitor->find(search->visitor->context, address, words, count, &search->places);
    return !budget_is_spent(search->budget) &&
           (search->stage == STAGE_LIKELY || !is_disturbed(search));
}

/* In a pause, from the last on. */
static void take_some(struct search *search)
{
    struct places *places = &search->places;
    do {
        search->visitor->take(search->visitor->context, places->at[--places->count],
                              is_by_generation(search) && !is_disturbed(search));
    } while (places->count > 0 && !pause_is_long());
    if (search->visitor->end_pause)
        search->visitor->end_pause(search->visitor->context);
}

/* Ends in a pause, in which no collection is moving objects, unless it returns false. */
static bool take_all(struct search *search)
{
    while (pause_begin(search->budget)) {
        if (search->places.count > 0)
            take_some(search);
        if (search->places.count == 0)
            return true;
        pause_end();
    }
    return false;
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
            vector_add(&search->spans, span);
    }
    writer_free(&storage);
    return listed;
}

static enum stage next_stage(const struct search *search, bool was_read)
{
    if (was_read && search->stage != STAGE_LIKELY && !is_disturbed(search))
        return search->stage == STAGE_YOUNG ? STAGE_OLD : STAGE_DONE;
    return collection_count == search->at_first.all ? STAGE_WHOLE_HEAP : STAGE_YOUNG;
}

/* Each pause has to wait for a gap between collections, and so one is made only where it is needed.
 * With no places to take, it is enough to know that the last collection has finished. */
static bool needs_pause(const struct search *search, struct collection_counts now)
{
    return search->places.count > 0 || now.all == search->at_first.all ||
           now.all != count_at_last_finish;
}

static enum obstacle run(struct search *search)
{
    search->at_first = count_collections();
    const struct spans *spans = search->visitor->likely ? search->visitor->likely : &search->spans;
    for (;; spans = &search->spans) {
        bool was_read = memory_scan_spans(spans, find_places, search);
        search->was_still = search->stage == STAGE_WHOLE_HEAP;
        if (spans->failed || search->places.failed)
            return OBSTACLE_NO_RESOURCES;
        if (search->places.count == 0 && next_stage(search, was_read) == STAGE_DONE)
            return OBSTACLE_NONE;
        struct collection_counts now = count_collections();
        bool pauses = needs_pause(search, now);
        if (pauses ? !take_all(search) : budget_is_spent(search->budget))
            return OBSTACLE_SEARCH_UNFINISHED;
        search->stage = next_stage(search, was_read);
        search->at_stage = pauses ? count_collections() : now;
        vector_cut(&search->spans, 0);
        bool listed = !is_by_generation(search) || list_generations(search);
        if (pauses)
            pause_end();
        if (search->stage == STAGE_DONE)
            return OBSTACLE_NONE;
        if (search->stage == STAGE_WHOLE_HEAP)
            listed = mappings_of_heap(object_model_heap_address(), &search->spans);
        if (!listed && !is_disturbed(search))
            return OBSTACLE_SELF_CHECK;
    }
}

enum obstacle heap_search_run(const struct heap_visitor *visitor, const struct budget *budget,
                              bool *was_still)
{
    struct search search = {.visitor = visitor, .budget = budget};
    struct error ignored;
    if (!event_mask_acquire(MASK_BASIC_GC, &ignored))
        return OBSTACLE_NO_RESOURCES;
    enum obstacle obstacle = run(&search);
    event_mask_release(MASK_BASIC_GC);
    vector_free(&search.spans);
    vector_free(&search.places);
    *was_still = search.was_still;
    return obstacle;
}
