#include "profiler/os/safe_memory.h"

#include "profiler/os/pipes.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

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
static enum read_result pass_through(const struct pipe *pipe, uintptr_t address, uint8_t *out,
                                     size_t size)
{
    for (size_t done = 0; done < size;) {
        long written = syscall(SYS_write, pipe->in, address + done, size - done);
        /* A write that faults can leave an empty buffer in the pipe, so read in any case. */
        long received = syscall(SYS_read, pipe->out, out + done, size - done);
        if (written <= 0 || received != written)
            return READ_BAD_ADDRESS;
        done += (size_t)written;
    }
    return READ_OK;
}

enum read_result safe_read(uintptr_t address, void *out, size_t size)
{
    int app_errno = errno;
    struct pipe *pipe = pipes_take();
    enum read_result result = pipe ? pass_through(pipe, address, out, size) : READ_NO_PIPE;
    /* Callers go on to ask whether what was read still held, as by a count of collections. */
    atomic_thread_fence(memory_order_acquire);
    pipes_give_back(pipe);
    errno = app_errno;
    return result;
}

bool poker_open(struct poker *poker)
{
    poker->pipe = pipes_take();
    return poker->pipe;
}

void poker_close(const struct poker *poker)
{
    pipes_give_back(poker->pipe);
}

void poker_write(const struct poker *poker, uintptr_t address, uintptr_t word)
{
    if (!pipe_is_intact(poker->pipe) || write(poker->pipe->in, &word, sizeof word) != sizeof word ||
        syscall(SYS_read, poker->pipe->out, address, sizeof word) == sizeof word)
        return;
    /* A read that faults leaves the word in the pipe, where the next write would find it. */
    syscall(SYS_read, poker->pipe->out, &word, sizeof word);
}
