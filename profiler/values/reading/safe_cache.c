#include "profiler/values/reading/safe_cache.h"

#include "profiler/os/safe_memory.h"
#include "profiler/values/reading/access.h"

enum {
    NO_LINE = 1, /* no line has this address */
    STEPS_PER_READ = 32,
};

static const struct layout bad_address = LAYOUT_OF_PROBLEM("its memory cannot be read");
static const struct layout no_pipe =
    LAYOUT_OF_PROBLEM("no pipe was free for reading behind a ref or span safely");

static const struct layout *const failures[] = {
    [READ_OK] = NULL, [READ_BAD_ADDRESS] = &bad_address, [READ_NO_PIPE] = &no_pipe};

static bool read_counted(struct reading *reading, uintptr_t address, void *out, size_t size)
{
    const struct layout *failure = &layout_too_costly;
    if (reading->safe_reads_left > 0 && time_limit_spend(reading->time_limit, STEPS_PER_READ)) {
        reading->safe_reads_left--;
        failure = failures[safe_read(address, out, size)];
    }
    if (failure)
        reading->failure = failure;
    return !failure;
}

static struct safe_line *find_line(struct safe_cache *cache, uintptr_t address)
{
    for (uint32_t i = 0; i < MIN_OF(cache->filled, SAFE_LINE_COUNT); i++)
        if (cache->labels[i].address == address - address % SAFE_LINE_BYTES)
            return &cache->labels[i];
    return NULL;
}

static const uint8_t *cached_line(struct reading *reading, uintptr_t address)
{
    struct safe_cache *cache = reading->cache;
    const struct safe_line *known = find_line(cache, address);
    if (known)
        return cache->lines[known - cache->labels];

    uint32_t i = cache->filled % SAFE_LINE_COUNT;
    cache->labels[i].address = NO_LINE;
    if (!read_counted(reading, address, cache->lines[i], SAFE_LINE_BYTES))
        return NULL;
    cache->labels[i] = (struct safe_line){address, cache->filled++};
    return cache->lines[i];
}

void safe_cache_follow(struct safe_cache *cache, uintptr_t place, uintptr_t object)
{
    const struct safe_line *source = cache ? find_line(cache, place) : NULL;
    for (uint32_t i = 0; source && i < MIN_OF(cache->filled, SAFE_LINE_COUNT); i++) {
        struct safe_line *line = &cache->labels[i];
        if (line->number < source->number && line->address + SAFE_LINE_BYTES > object)
            line->address = NO_LINE;
    }
}

bool value_read_untrusted(struct reading *reading, uintptr_t address, void *out, size_t size)
{
    size_t within = address % SAFE_LINE_BYTES;
    if (size == 0)
        return true;
    if (!reading->cache || within + size > SAFE_LINE_BYTES)
        return read_counted(reading, address, out, size);
    const uint8_t *line = cached_line(reading, address - within);
    if (line)
        memcpy(out, line + within, size);
    return line;
}
