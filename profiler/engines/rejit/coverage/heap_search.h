/* Reads the GC heap's small objects while the app runs, so that none which existed at the start is
 * missed, however collections move them. Search thread only. */
#pragma once

#include "profiler/engines/rejit/coverage/pause.h"
#include "profiler/engines/rejit/inliners/inlined_copy.h"
#include "profiler/os/mappings.h"

struct places VECTOR(uintptr_t);

struct heap_visitor {
    /* Adds to `places` each address of interest among these words. */
    void (*find)(void *context, uintptr_t address, const uintptr_t *words, size_t count,
                 struct places *places);
    /* In a pause, later. What was there may have moved, or be a copy that a collection left behind,
     * unless `is_in_use`. It may come more than once. */
    void (*take)(void *context, uintptr_t place, bool is_in_use);
    void *context;
    /* Optional: what is worth reading first, in case time runs out. */
    const struct spans *likely;
    /* Optional: at the end of each pause in which `take` was called. */
    void (*end_pause)(void *context);
};

/* Returns what kept it from reading all, if anything. `*was_still` says that no collection came, in
 * which case no place was known to be in use. */
enum obstacle heap_search_run(const struct heap_visitor *visitor, const struct budget *budget,
                              bool *was_still);

/* It changes with each collection, while MASK_BASIC_GC is held. */
uint32_t heap_search_collection_count(void);

/* The runtime's GarbageCollectionStarted and GarbageCollectionFinished. */
void heap_search_on_collection_started(int32_t generation_count, const int32_t *collected);
void heap_search_on_collection_finished(void);
