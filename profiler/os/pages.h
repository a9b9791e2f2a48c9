/* Zeroed memory that costs the app only the pages that are touched, and goes back whole. */
#pragma once

#include <stddef.h>
#include <sys/mman.h>

/* NULL when out of memory. */
static inline void *pages_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* One touched byte would otherwise make 2 MiB resident. */
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

/* Accepts NULL. */
static inline void pages_unmap(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
