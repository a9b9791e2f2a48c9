#include "profiler/stacks/places.h"

#include "profiler/os/pages.h"
#include "profiler/stacks/dynamic_methods.h"
#include "profiler/stacks/frames.h"
#include "profiler/stacks/image_guard.h"
#include "profiler/stacks/managed_code.h"
#include "profiler/stacks/native_files.h"

enum {
    SET_BITS = 12,
    WAYS = 4,
};

struct entry {
    uint64_t address;
    uint32_t generation;
    uint32_t dynamic_epoch;
    struct place place;
};

static struct entry (*sets)[WAYS];
static uint32_t generation, next_way;

#define CACHE_BYTES (sizeof *sets << SET_BITS)

bool places_start(void)
{
    sets = pages_map(CACHE_BYTES);
    generation = 1;
    return sets;
}

void places_stop(void)
{
    pages_unmap(sets, CACHE_BYTES);
    sets = NULL;
    managed_code_stop();
    image_guard_stop();
}

void places_forget(void)
{
    generation++;
}

static struct place look_up(uint64_t address)
{
    struct place place = {.frame_id = FRAME_ID_UNKNOWN};
    if (address & ADDRESS_UNCHECKED) {
        uintptr_t inside = (address & ~ADDRESS_MARKS) - !(address & ADDRESS_EXACT);
        if (native_files_place(inside, &place) || !image_guard_allows(inside))
            return place;
    }
    managed_code_place(address, &place);
    return place;
}

static bool is_current(const struct entry *entry)
{
    return entry->generation == generation &&
           (entry->place.kind != PLACE_DYNAMIC || entry->dynamic_epoch == dynamic_methods_epoch());
}

struct place places_find(uint64_t address)
{
    if (address == ADDRESS_CUT || address == ADDRESS_UNKNOWN)
        return (struct place){.frame_id = address == ADDRESS_CUT ? FRAME_ID_CUT : FRAME_ID_UNKNOWN};

    struct entry *set = sets[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SET_BITS)];
    struct entry *spare = NULL;
    for (struct entry *entry = set; entry < set + WAYS; entry++) {
        if (!is_current(entry))
            spare = entry;
        else if (entry->address == address &&
                 (entry->place.kind != PLACE_DYNAMIC || dynamic_methods_are_intact()))
            return entry->place;
    }

    uint32_t dynamic_epoch = dynamic_methods_epoch();
    struct place place = look_up(address);
    /* What is unknown now may be compiled, or loaded, a moment later. */
    if (place.frame_id != FRAME_ID_UNKNOWN)
        *(spare ? spare : &set[next_way++ % WAYS]) =
            (struct entry){address, generation, dynamic_epoch, place};
    return place;
}
