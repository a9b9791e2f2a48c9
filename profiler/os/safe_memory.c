#include "profiler/os/safe_memory.h"

#include "profiler/os/pipes.h"
#include "profiler/values/reading/safe_cache.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    LOWEST_ADDRESS = 4096
};

bool peek(uintptr_t address, void *out, size_t size)
{
    return address >= LOWEST_ADDRESS && !safe_read(address, out, size);
}

uintptr_t peek_word(uintptr_t address)
{
    uintptr_t word;
    return address % sizeof word == 0 && peek(address, &word, sizeof word) ? word : 0;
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
