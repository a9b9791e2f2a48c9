#include "profiler/os/memory_scan.h"

#include "profiler/os/safe_memory.h"

#include <stdlib.h>

enum {
    CHUNK_BYTES = 64 << 10,
    LEAST_PAGE_BYTES = 4096,
};

static bool scan_into(uintptr_t *words, struct span span, scan_function *take, void *context)
{
    uintptr_t careful_until = 0;
    for (uintptr_t address = span.start; address < span.end;) {
        size_t most =
            address < careful_until ? LEAST_PAGE_BYTES - address % LEAST_PAGE_BYTES : CHUNK_BYTES;
        size_t size = MIN_OF(span.end - address, most);
        bool readable = peek(address, words, size);
        if (!readable && address >= careful_until) {
            careful_until = address + size;
            continue;
        }
        if (!take(context, address, words, readable ? size / sizeof words[0] : 0))
            return false;
        address += size;
    }
    return true;
}

bool memory_scan_span(struct span span, scan_function *take, void *context)
{
    uintptr_t *words = malloc(CHUNK_BYTES);
    bool finished = words && scan_into(words, span, take, context);
    free(words);
    return finished;
}

bool memory_scan_spans(const struct spans *spans, scan_function *take, void *context)
{
    for (size_t i = 0; i < spans->count; i++)
        if (!memory_scan_span(spans->at[i], take, context))
            return false;
    return true;
}
