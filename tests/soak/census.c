/* Preloaded into the shop, this counts exactly what the profiler holds, apart from the runtime's
 * share of the same heap. It covers each allocating function in profiler/link/imports.txt. */
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc's allocator, under the names that stay reachable. dlsym can't serve, as it allocates. */
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void *block) __asm__("__libc_free");

/* Read by tests/apps/soak_hook. */
_Atomic long census_heap_bytes, census_mappings;

static bool loader_is_ready;

__attribute__((constructor)) static void note_loader_is_ready(void)
{
    loader_is_ready = true;
}

static bool is_in_profiler(void *address)
{
    struct dl_find_object object;
    return loader_is_ready && _dl_find_object(address, &object) == 0 &&
           strstr(object.dlfo_link_map->l_name, "/libclrprobe");
}

#define CALLER_IS_PROFILER is_in_profiler(__builtin_return_address(0))

static void *counted(void *block, bool counts)
{
    if (counts)
        census_heap_bytes += (long)malloc_usable_size(block);
    return block;
}

static void uncount(void *block, bool counts)
{
    if (counts)
        census_heap_bytes -= (long)malloc_usable_size(block);
}

static char *copy_of(const char *text, size_t length)
{
    char *copy = libc_calloc(1, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
void *malloc(size_t size)
{
    return counted(libc_malloc(size), CALLER_IS_PROFILER);
}

void *calloc(size_t count, size_t size)
{
    return counted(libc_calloc(count, size), CALLER_IS_PROFILER);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return counted(libc_memalign(alignment, size), CALLER_IS_PROFILER);
}

void *realloc(void *block, size_t size)
{
    bool counts = CALLER_IS_PROFILER;
    uncount(block, counts);
    return counted(libc_realloc(block, size), counts);
}

char *strdup(const char *text)
{
    return counted(copy_of(text, strlen(text)), CALLER_IS_PROFILER);
}

char *strndup(const char *text, size_t limit)
{
    return counted(copy_of(text, strnlen(text, limit)), CALLER_IS_PROFILER);
}

void free(void *block)
{
    uncount(block, CALLER_IS_PROFILER);
    libc_free(block);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *pages = (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    if (pages != MAP_FAILED && CALLER_IS_PROFILER)
        census_mappings++;
    return pages;
}

int munmap(void *address, size_t size)
{
    if (CALLER_IS_PROFILER)
        census_mappings--;
    return (int)syscall(SYS_munmap, address, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
