#include "profiler/heap/address_space.h"

#include "profiler/os/pages.h"
#include "profiler/os/proc_files.h"
#include "profiler/os/safe_memory.h"

enum {
    MAX_MAPPINGS = 1 << 20,
    LINE_COUNT = 256,
    LINE_WORDS = SAFE_LINE_BYTES / sizeof(uintptr_t),
};

struct address_space {
    bool is_copy, has_segments;
    size_t count;
    struct span last;
    uintptr_t line_starts[LINE_COUNT], lines[LINE_COUNT][LINE_WORDS];
    struct mapping mappings[MAX_MAPPINGS];
};

static struct address_space *filling;

static void take_line(const char *line)
{
    struct mapping *mapping = &filling->mappings[filling->count];
    if (filling->count == MAX_MAPPINGS || !mappings_parse(line, mapping))
        return;
    filling->has_segments |= mapping->is_segments_gc;
    /* The collector's threads may change the mappings between two reads of the file. */
    if (filling->count > 0)
        mapping->span.start = MAX_OF(mapping->span.start, mapping[-1].span.end);
    filling->count += mapping->span.start < mapping->span.end;
}

struct address_space *address_space_open(bool is_copy)
{
    filling = pages_map(sizeof *filling);
    if (filling) {
        filling->is_copy = is_copy;
        proc_files_each_line("/proc/self/maps", take_line);
    }
    return filling;
}

void address_space_close(struct address_space *space)
{
    pages_unmap(space, sizeof *space);
}

/* The count if there is none. */
static size_t index_of(const struct address_space *space, uintptr_t address)
{
    size_t low = 0, high = space->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (address >= space->mappings[middle].span.end)
            low = middle + 1;
        else
            high = middle;
    }
    return low < space->count && address >= space->mappings[low].span.start ? low : space->count;
}

static bool adjoins_next(const struct mapping *mapping)
{
    return mapping[0].is_anonymous && mapping[1].is_anonymous &&
           mapping[0].span.end == mapping[1].span.start;
}

struct span address_space_heap(const struct address_space *space, uintptr_t inside)
{
    const struct mapping *all = space->mappings;
    size_t first = index_of(space, inside), last = first;
    if (first == space->count || space->has_segments)
        return (struct span){0};
    while (first > 0 && adjoins_next(&all[first - 1]))
        first--;
    while (last + 1 < space->count && adjoins_next(&all[last]))
        last++;
    return (struct span){all[first].span.start, all[last].span.end};
}

struct span address_space_mapping(struct address_space *space, uintptr_t address)
{
    if (address >= space->last.start && address < space->last.end)
        return space->last;
    size_t index = index_of(space, address);
    if (index == space->count || !space->mappings[index].is_readable)
        return (struct span){0};
    return space->last = space->mappings[index].span;
}

bool address_space_has(struct address_space *space, uintptr_t address, size_t size)
{
    for (uintptr_t end = address + size; address < end;)
        if (!(address = address_space_mapping(space, address).end))
            return false;
    return true;
}

/* In a copy, a file's mapping may yet reach past the file's end, and a fault there ends only the
 * copy. */
uintptr_t address_space_word(struct address_space *space, uintptr_t address)
{
    if (address % sizeof address != 0 || !address_space_mapping(space, address).end)
        return 0;
    if (space->is_copy)
        return *(const uintptr_t *)address;
    uintptr_t start = address - address % SAFE_LINE_BYTES;
    size_t line = address / SAFE_LINE_BYTES % LINE_COUNT;
    if (space->line_starts[line] != start)
        space->line_starts[line] = peek(start, space->lines[line], SAFE_LINE_BYTES) ? start : 0;
    return space->line_starts[line] ? space->lines[line][(address - start) / sizeof address] : 0;
}
