#include "profiler/kinds/cpu/eh_frame.h"

#include "profiler/kinds/cpu/call_frame_program.h"

#include <link.h>

/* DW_EH_PE_*: the low four bits give a format, and the next three what it is relative to. */
enum {
    ENCODING_POINTER = 0x00,
    ENCODING_UDATA4 = 0x03,
    ENCODING_UDATA8 = 0x04,
    ENCODING_SDATA4 = 0x0b,
    ENCODING_SDATA8 = 0x0c,
    ENCODING_FORMAT_BITS = 0x0f,
    ENCODING_FROM_HERE = 0x10,
    ENCODING_FROM_HEADER = 0x30,
    ENCODING_BASE_BITS = 0x70,
};

struct search {
    uintptr_t instruction;
    struct frame_rule *rule;
    bool found;
};

/* What a CIE says of the FDEs that share it. */
struct common_entry {
    uint8_t address_encoding;
    bool has_augmentation, is_signal_frame;
};

/* Everything is read through this, so that a damaged table cannot lead outside its file. */
static struct reader mapped_from(const struct dl_phdr_info *object, uintptr_t address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t offset = address - (object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && offset < segment->p_filesz)
            return reader_of((const void *)address, segment->p_filesz - offset);
    }
    return (struct reader){.failed = true};
}

static uintptr_t read_encoded(struct reader *in, uint8_t encoding)
{
    uintptr_t base =
        (encoding & ENCODING_BASE_BITS) == ENCODING_FROM_HERE ? (uintptr_t)in->next : 0;
    switch (encoding & ENCODING_FORMAT_BITS) {
    case ENCODING_UDATA4:
        return base + reader_u32(in);
    case ENCODING_SDATA4:
        return base + (uintptr_t)(int32_t)reader_u32(in);
    case ENCODING_POINTER:
    case ENCODING_UDATA8:
    case ENCODING_SDATA8:
        return base + reader_u64(in);
    default:
        in->failed = true;
        return 0;
    }
}

static uintptr_t table_address(uintptr_t header, const uint8_t *table, size_t index)
{
    int32_t offset;
    memcpy(&offset, table + index * sizeof offset, sizeof offset);
    return header + (uintptr_t)offset;
}

/* .eh_frame_hdr has a sorted table of pairs: a function's start, and its FDE. 0 for none. */
static uintptr_t find_entry(const struct dl_phdr_info *object, uintptr_t header,
                            uintptr_t instruction)
{
    struct reader in = mapped_from(object, header);
    uint8_t version = reader_u8(&in), start_encoding = reader_u8(&in);
    uint8_t count_encoding = reader_u8(&in), table_encoding = reader_u8(&in);
    read_encoded(&in, start_encoding);
    size_t low = 0, high = (uint32_t)read_encoded(&in, count_encoding);
    const uint8_t *table = reader_bytes(&in, high * 2 * sizeof(int32_t));
    if (!table || version != 1 || table_encoding != (ENCODING_FROM_HEADER | ENCODING_SDATA4))
        return 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table_address(header, table, middle * 2) <= instruction)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? table_address(header, table, low * 2 - 1) : 0;
}

static bool read_augmentation(const char *letters, struct reader data, struct common_entry *out)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            out->address_encoding = reader_u8(&data);
        else if (*letters == 'P')
            read_encoded(&data, reader_u8(&data));
        else if (*letters == 'L')
            reader_u8(&data);
        else if (*letters == 'S')
            out->is_signal_frame = true;
        else if (*letters != 'B') /* which of arm64's keys signs return addresses */
            return false;
    }
    return !data.failed;
}

static bool read_common_entry(struct reader from, struct common_entry *out,
                              struct call_frame_program *program)
{
    struct reader in = reader_block(&from);
    uint32_t id = reader_u32(&in);
    uint8_t version = reader_u8(&in);
    const char *letters = reader_string(&in);
    program->code_factor = leb128_read(&in);
    program->data_factor = leb128_read_signed(&in);
    uint64_t return_column = leb128_read(&in);
    *out = (struct common_entry){.has_augmentation = *letters == 'z'};
    bool understood = out->has_augmentation
                          ? read_augmentation(letters + 1, reader_part(&in, leb128_read(&in)), out)
                          : !*letters;
    program->common = in;
    return understood && !in.failed && id == 0 && (version == 1 || version == 3) &&
           return_column == RETURN_ADDRESS_COLUMN;
}

static bool read_rule(const struct dl_phdr_info *object, uintptr_t entry, struct search *search)
{
    struct reader from = mapped_from(object, entry), in = reader_block(&from);
    uintptr_t common_address = (uintptr_t)in.next;
    common_address -= reader_u32(&in);
    struct common_entry common;
    struct call_frame_program program;
    if (in.failed || !read_common_entry(mapped_from(object, common_address), &common, &program))
        return false;
    program.function_start = read_encoded(&in, common.address_encoding);
    uintptr_t size = read_encoded(&in, common.address_encoding & ENCODING_FORMAT_BITS);
    if (common.has_augmentation)
        reader_bytes(&in, leb128_read(&in));
    program.own = in;
    if (in.failed || search->instruction - program.function_start >= size ||
        !call_frame_program_run(&program, search->instruction, search->rule))
        return false;
    search->rule->caller_was_interrupted = common.is_signal_frame;
    return true;
}

/* The loader's lock keeps the object in memory meanwhile. */
static int search_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (mapped_from(object, search->instruction).failed)
        return false;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_GNU_EH_FRAME)
            continue;
        uintptr_t entry =
            find_entry(object, object->dlpi_addr + segment->p_vaddr, search->instruction);
        search->found = entry && read_rule(object, entry, search);
    }
    return true;
}

bool eh_frame_find_rule(uintptr_t instruction, struct frame_rule *rule)
{
    struct search search = {.instruction = instruction, .rule = rule};
    dl_iterate_phdr(search_object, &search);
    return search.found;
}
