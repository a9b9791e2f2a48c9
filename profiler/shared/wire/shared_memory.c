#include "profiler/shared/wire/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Through syscall, so that this file imports nothing that old systems lack. */
int shared_memory_create(size_t size, struct error *err)
{
    int fd = (int)syscall(SYS_memfd_create, "clrprobe", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && syscall(SYS_ftruncate, fd, size) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return fd;
    error_set(err, ERR_INTERNAL, "cannot make shared memory: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

bool shared_memory_map(struct shared_memory *memory, int fd, size_t size, struct error *err)
{
    /* The kernel drops a descriptor that its receiver has no room for. */
    if (fd < 0)
        return error_set(err, ERR_UNSUPPORTED,
                         "the app has run out of file descriptors, and clrprobe needs a few in it; "
                         "see what holds them in /proc/PID/fd, or raise its limit with prlimit");
    int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || lseek(fd, 0, SEEK_END) != (off_t)size)
        return error_set(err, ERR_INVALID, "shared memory must be sealed and hold %zu bytes", size);
    void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED)
        return error_set(err, ERR_INTERNAL, "cannot map shared memory: %s", strerror(errno));
    *memory = (struct shared_memory){base, size};
    return true;
}

void shared_memory_unmap(struct shared_memory *memory)
{
    if (memory->base)
        munmap(memory->base, memory->size);
    *memory = (struct shared_memory){0};
}
