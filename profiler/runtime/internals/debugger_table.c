#include "profiler/runtime/internals/debugger_table.h"

#include "profiler/os/mappings.h"
#include "profiler/os/proc_files.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

#define WORD sizeof(uintptr_t)

enum {
    MAX_GLOBALS = 300,
    LEAST_HEAP_BYTES = 8 << 20, /* reserved */
    /* In the u32 before an object. */
    HEADER_KIND_MASK = 0x0c000000,
    HEADER_HAS_SYNC_BLOCK = 0x08000000,
    HEADER_INDEX_MASK = 0x03ffffff,
};

static _Atomic uintptr_t table;
static uintptr_t sync_table_place;

/* In a single-file app the runtime is part of the program, which has no name here. */
static int consider(struct dl_phdr_info *library, size_t info_size, void *path)
{
    (void)info_size;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)runtime_info->vtbl - library->dlpi_addr - segment->p_vaddr <
                segment->p_memsz) {
            *(const char **)path = library->dlpi_name;
            return true;
        }
    }
    return false;
}

void debugger_table_prepare(void)
{
    const char *path = NULL;
    if (table || !dl_iterate_phdr(consider, &path))
        return;
    void *library = dlopen(path && strstr(path, ".so") ? path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return;
    table = (uintptr_t)dlsym(library, "g_dacTable");
    dlclose(library);
}

static uintptr_t place_of(size_t index)
{
    return table ? peek_word(table + index * WORD) : 0;
}

static struct span range;
static uint64_t mapped_bytes, committed_bytes;

static void add_mapping(const char *line)
{
    struct mapping mapping;
    if (!mappings_parse(line, &mapping) || mapping.holds_code)
        return;
    uintptr_t start = MAX_OF(mapping.span.start, range.start),
              end = MIN_OF(mapping.span.end, range.end);
    uint64_t bytes = start < end && mapping.is_anonymous ? end - start : 0;
    mapped_bytes += bytes;
    committed_bytes += mapping.is_writable ? bytes : 0;
}

/* g_lowest_address and g_highest_address lie side by side, and nothing but anonymous memory lies
 * between those two. That does not hold for the collector that uses segments. */
uint64_t debugger_table_committed_bytes(void)
{
    for (size_t i = 0; i < MAX_GLOBALS; i++) {
        range = (struct span){peek_word(place_of(i)), peek_word(place_of(i + 1))};
        if (!range.start || (range.start | range.end) % LOWEST_ADDRESS != 0 ||
            range.end < range.start + LEAST_HEAP_BYTES)
            continue;
        mapped_bytes = committed_bytes = 0;
        proc_files_each_line("/proc/self/maps", add_mapping);
        if (mapped_bytes == range.end - range.start)
            return committed_bytes;
    }
    return 0;
}

/* The table of sync blocks has a block and an object for each index. It moves as it grows. */
uintptr_t debugger_table_sync_block(uintptr_t object)
{
    uint32_t header;
    if (object % WORD != 0 || !peek(object - sizeof header, &header, sizeof header) ||
        (header & HEADER_KIND_MASK) != HEADER_HAS_SYNC_BLOCK || !(header & HEADER_INDEX_MASK))
        return 0;
    const size_t entry = (header & HEADER_INDEX_MASK) * 2 * WORD;
    for (size_t i = 0; !sync_table_place && i < MAX_GLOBALS; i++) {
        uintptr_t place = place_of(i), entries = peek_word(place);
        if (entries && peek_word(entries + entry + WORD) == object && peek_word(entries + entry))
            sync_table_place = place;
    }
    uintptr_t entries = peek_word(sync_table_place);
    return entries && peek_word(entries + entry + WORD) == object ? peek_word(entries + entry) : 0;
}
