#include "profiler/runtime/internals/peek.h"

#include "profiler/values/safe_read.h"

#include <fcntl.h>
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
    return syscall(SYS_pipe2, poker->ends, O_CLOEXEC | O_NONBLOCK) == 0;
}

void poker_close(const struct poker *poker)
{
    close(poker->ends[0]);
    close(poker->ends[1]);
}

void poker_write(const struct poker *poker, uintptr_t address, uintptr_t word)
{
    if (write(poker->ends[1], &word, sizeof word) != sizeof word ||
        syscall(SYS_read, poker->ends[0], address, sizeof word) == sizeof word)
        return;
    /* A read that faults leaves the word in the pipe, where the next write would find it. */
    syscall(SYS_read, poker->ends[0], &word, sizeof word);
}
