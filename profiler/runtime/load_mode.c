#include "profiler/runtime/load_mode.h"

#include <link.h>
#include <stdatomic.h>

enum profiler_mode load_mode;
struct chained_profiler chained;
static const char *_Atomic pinned_by;

void load_mode_pin(const char *reason)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&pinned_by, &none, reason);
}

const char *load_mode_pinned_by(void)
{
    return pinned_by;
}

static bool is_this_library(const struct dl_phdr_info *library)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)&load_mode - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static struct reader dynamic_strings(const struct dl_phdr_info *library)
{
    uintptr_t address = 0, size = 0;
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const ElfW(Dyn) *entry = (const void *)(library->dlpi_addr + library->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            address = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : address;
            size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
        }
    }
    /* glibc relocates the entry, and musl does not. */
    if (address != 0 && address < library->dlpi_addr)
        address += library->dlpi_addr;
    return reader_of((const void *)address, address ? size : 0);
}

static bool is_other_profiler(const struct dl_phdr_info *library)
{
    if (library->dlpi_name[0] != '/' || is_this_library(library))
        return false;
    for (struct reader names = dynamic_strings(library); names.left > 0 && !names.failed;)
        if (strcmp(reader_string(&names), "DllGetClassObject") == 0)
            return true;
    return false;
}

struct search {
    bool (*matches)(const struct dl_phdr_info *library);
    char *path;
    size_t size;
};

static int consider(struct dl_phdr_info *library, size_t info_size, void *context)
{
    (void)info_size;
    const struct search *search = context;
    return library->dlpi_name && search->matches(library) &&
           (size_t)snprintf(search->path, search->size, "%s", library->dlpi_name) < search->size;
}

bool load_mode_own_library(char *path, size_t size)
{
    return dl_iterate_phdr(consider, &(struct search){is_this_library, path, size}) != 0;
}

bool load_mode_other_profiler(char *path, size_t size)
{
    return dl_iterate_phdr(consider, &(struct search){is_other_profiler, path, size}) != 0;
}
