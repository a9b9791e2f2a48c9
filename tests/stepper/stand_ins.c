/* What the unwinder would ask of the runtime and of the rest of the profiler. */
#include "profiler/os/safe_memory.h"
#include "profiler/stacks/native_files.h"
#include "tests/stepper/jit_shapes.h"

#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

/* The address to look for comes in the place's `code_start`. */
static int find_segment(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct place *place = data;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            place->code_start - start < segment->p_memsz) {
            *place = (struct place){start, (uint32_t)segment->p_memsz, 0, PLACE_NATIVE};
            return true;
        }
    }
    return false;
}

bool native_files_hold_code(uintptr_t address)
{
    return dl_iterate_phdr(find_segment, &(struct place){.code_start = address});
}

struct place places_find(uint64_t address)
{
    uintptr_t inside = (address & ~ADDRESS_MARKS) - !(address & ADDRESS_EXACT);
    for (const uintptr_t *bound = jit_shapes_bounds; bound[1]; bound++)
        if (inside >= bound[0] && inside < bound[1])
            return (struct place){bound[0], (uint32_t)(bound[1] - bound[0]), 0, PLACE_MANAGED};
    struct place place = {.code_start = inside};
    return dl_iterate_phdr(find_segment, &place) ? place : (struct place){0};
}

enum read_result safe_read(uintptr_t address, void *out, size_t size)
{
    struct iovec to = {out, size}, from = {(void *)address, size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size ? READ_OK
                                                                            : READ_BAD_ADDRESS;
}
