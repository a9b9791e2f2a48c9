#include "profiler/values/safe_read.h"

#include "profiler/values/access.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    NO_LINE = 1, /* no line has this address */
    STEPS_PER_READ = 32,
    PIPE_COUNT = 64,
    PIPE_CHUNK_BYTES = 4096, /* what any pipe holds */
};

static const struct layout bad_address = LAYOUT_OF_PROBLEM("its memory cannot be read");
static const struct layout denied = LAYOUT_OF_PROBLEM(
    "the system call that reads behind a ref or span safely is denied, as by a seccomp filter");
static const struct layout no_pipe =
    LAYOUT_OF_PROBLEM("no pipe was free for reading behind a ref or span safely");

/* A seccomp filter may answer process_vm_readv by killing the app, and there is no way to ask. So
 * under a filter the bytes go through a pipe, with calls that the runtime itself depends on. */
static bool filtered;
static pid_t own_pid;
static struct pipe {
    _Atomic bool taken;
    bool open;
    int ends[2];
} pipes[PIPE_COUNT];

void safe_read_start(void)
{
    own_pid = getpid();
    filtered = prctl(PR_GET_SECCOMP) > 0;
}

void safe_read_stop(void)
{
    for (struct pipe *pipe = pipes; pipe < pipes + PIPE_COUNT; pipe++) {
        if (pipe->open) {
            close(pipe->ends[0]);
            close(pipe->ends[1]);
        }
        pipe->open = false;
    }
}

static const struct layout *pass_through(const struct pipe *pipe, uintptr_t address, uint8_t *out,
                                         size_t size)
{
    for (size_t done = 0; done < size; done += PIPE_CHUNK_BYTES) {
        size_t chunk = MIN_OF(size - done, PIPE_CHUNK_BYTES);
        long written = syscall(SYS_write, pipe->ends[1], address + done, chunk);
        /* A write that faults can leave an empty buffer in the pipe, so read in any case. */
        long received = syscall(SYS_read, pipe->ends[0], out + done, chunk);
        if (written != (long)chunk || received != written)
            return &bad_address;
    }
    return NULL;
}

static const struct layout *read_by_pipe(uintptr_t address, void *out, size_t size)
{
    for (struct pipe *pipe = pipes; pipe < pipes + PIPE_COUNT; pipe++) {
        if (atomic_exchange(&pipe->taken, true))
            continue;
        if (!pipe->open)
            pipe->open = syscall(SYS_pipe2, pipe->ends, O_CLOEXEC | O_NONBLOCK) == 0;
        const struct layout *failure =
            pipe->open ? pass_through(pipe, address, out, size) : &no_pipe;
        atomic_store(&pipe->taken, false);
        return failure;
    }
    return &no_pipe;
}

static const struct layout *read_directly(uintptr_t address, void *out, size_t size)
{
    struct iovec to = {out, size}, from = {(void *)address, size};
    ssize_t copied = process_vm_readv(own_pid, &to, 1, &from, 1, 0);
    if (copied == (ssize_t)size)
        return NULL;
    return copied >= 0 || errno == EFAULT || errno == EINVAL ? &bad_address : &denied;
}

const struct layout *safe_read(uintptr_t address, void *out, size_t size)
{
    int app_errno = errno;
    const struct layout *failure =
        filtered ? read_by_pipe(address, out, size) : read_directly(address, out, size);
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
