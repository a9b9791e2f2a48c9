#include "profiler/values/reading/safe_cache.h"

#include "profiler/os/pipes.h"
#include "profiler/values/reading/access.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NO_LINE = 1, /* no line has this address */
    STEPS_PER_READ = 32,
};

static const struct layout bad_address = LAYOUT_OF_PROBLEM("its memory cannot be read");
static const struct layout no_pipe =
    LAYOUT_OF_PROBLEM("no pipe was free for reading behind a ref or span safely");

/* The app may be out of descriptors by the time of the first read. */
void safe_read_start(void)
{
    pipes_give_back(pipes_take());
}

void safe_read_stop(void)
{
    pipes_close_all();
}

/* A write stops short at a full pipe or a bad page, and the next one tells which it was. */
static const struct layout *pass_through(const struct pipe *pipe, uintptr_t address, uint8_t *out,
                                         size_t size)
{
    for (size_t done = 0; done < size;) {
        long written = syscall(SYS_write, pipe->in, address + done, size - done);
        /* A write that faults can leave an empty buffer in the pipe, so read in any case. */
        long received = syscall(SYS_read, pipe->out, out + done, size - done);
        if (written <= 0 || received != written)
            return &bad_address;
        done += (size_t)written;
    }
    return NULL;
}

const struct layout *safe_read(uintptr_t address, void *out, size_t size)
{
    int app_errno = errno;
    struct pipe *pipe = pipes_take();
    const struct layout *failure = pipe ? pass_through(pipe, address, out, size) : &no_pipe;
    pipes_give_back(pipe);
    errno = app_errno;
    return failure;
}

static bool read_counted(struct reading *reading, uintptr_t address, void *out, size_t size)
{
    const struct layout *failure = &layout_too_costly;
    if (reading->safe_reads_left > 0 && time_limit_spend(reading->time_limit, STEPS_PER_READ)) {
        reading->safe_reads_left--;
        failure = safe_read(address, out, size);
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
