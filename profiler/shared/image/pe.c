#include "profiler/shared/image/pe.h"

enum {
    DOS_MAGIC = 0x5a4d,
    DOS_PE_OFFSET_AT = 0x3c,
    PE_MAGIC = 0x4550,
    PE32_MAGIC = 0x10b,
    PE32_PLUS_MAGIC = 0x20b,
    IMAGE_SIZE_AT = 56,
    PE32_DIRECTORY_COUNT_AT = 92,
    PE32_PLUS_DIRECTORY_COUNT_AT = 108,
    DIRECTORY_EXPORTS = 0,
    DIRECTORY_DEBUG = 6,
    DIRECTORY_CLI = 14,
    SECTION_HEADER_BYTES = 40,
    CLI_NATIVE_ENTRY_POINT = 0x10,
    CLI_NATIVE_HEADER_AT = 64,
};

static struct pe_range read_range(struct reader *r)
{
    struct pe_range range;
    range.rva = reader_u32(r);
    range.size = reader_u32(r);
    return range;
}

/* II.25.2.3 */
static bool parse_optional_header(struct pe *pe, struct reader header, uint32_t *mapped_size)
{
    struct reader r = header;
    uint16_t magic = reader_u16(&r);
    if (magic != PE32_MAGIC && magic != PE32_PLUS_MAGIC)
        return false;
    r = reader_after(header, IMAGE_SIZE_AT);
    *mapped_size = reader_u32(&r);
    r = reader_after(header,
                     magic == PE32_MAGIC ? PE32_DIRECTORY_COUNT_AT : PE32_PLUS_DIRECTORY_COUNT_AT);
    uint32_t count = reader_u32(&r);
    for (uint32_t i = 0; i < count && i <= DIRECTORY_CLI && !r.failed; i++) {
        struct pe_range range = read_range(&r);
        if (i == DIRECTORY_EXPORTS)
            pe->exports = range;
        else if (i == DIRECTORY_DEBUG)
            pe->debug_table = range;
        else if (i == DIRECTORY_CLI)
            pe->cli_header = range;
    }
    return !r.failed;
}

/* II.25.3. Only the part of a section that the file supplies counts: the rest is zeros. */
static bool parse_sections(struct pe *pe, struct reader *r, uint32_t mapped_size)
{
    for (uint32_t i = 0; i < pe->section_count; i++) {
        struct reader header = reader_after(reader_part(r, SECTION_HEADER_BYTES), 8);
        uint32_t virtual_size = reader_u32(&header);
        uint32_t rva = reader_u32(&header);
        uint32_t file_size = reader_u32(&header);
        uint32_t file_offset = reader_u32(&header);
        struct pe_section section = {
            .rva = rva,
            .size = virtual_size > 0 ? MIN_OF(virtual_size, file_size) : file_size,
            .offset = pe->layout == PE_MAPPED ? rva : file_offset,
        };
        if (header.failed || (uint64_t)rva + section.size > mapped_size ||
            (uint64_t)section.offset + section.size > UINT32_MAX)
            return false;
        pe->sections[i] = section;
        if (section.size > 0)
            pe->size = MAX_OF(pe->size, section.offset + section.size);
    }
    return true;
}

bool pe_parse_native(struct pe *pe, const void *headers, size_t size, enum pe_layout layout,
                     struct error *err)
{
    *pe = (struct pe){.layout = layout};
    struct reader start = reader_of(headers, MIN_OF(size, PE_HEADERS_BYTES));
    struct reader r = start;
    if (reader_u16(&r) != DOS_MAGIC)
        return error_set(err, ERR_INVALID, "not a PE image");
    r = reader_after(start, DOS_PE_OFFSET_AT);
    r = reader_after(start, reader_u32(&r));
    if (reader_u32(&r) != PE_MAGIC)
        return error_set(err, ERR_INVALID, "not a PE image");

    pe->machine = reader_u16(&r);
    uint16_t section_count = reader_u16(&r);
    pe->timestamp = reader_u32(&r);
    reader_bytes(&r, 8);
    uint16_t optional_size = reader_u16(&r);
    reader_u16(&r);
    if (section_count > PE_MAX_SECTIONS)
        return error_set(err, ERR_UNSUPPORTED, "the image has %u sections; the limit is %d",
                         section_count, PE_MAX_SECTIONS);
    pe->section_count = section_count;

    uint32_t mapped_size;
    if (!parse_optional_header(pe, reader_part(&r, optional_size), &mapped_size) ||
        !parse_sections(pe, &r, mapped_size))
        return error_set(err, ERR_INVALID, "the PE headers are damaged");
    return true;
}

bool pe_parse(struct pe *pe, const void *headers, size_t size, enum pe_layout layout,
              struct error *err)
{
    if (!pe_parse_native(pe, headers, size, layout, err))
        return false;
    if (pe->cli_header.size < PE_CLI_HEADER_BYTES)
        return error_set(err, ERR_INVALID, "the image is not a .NET assembly");
    pe->cli_header.size = PE_CLI_HEADER_BYTES;
    return true;
}

/* How many bytes of its section begin at `rva`; 0 if there is none. */
static uint32_t locate(const struct pe *pe, uint32_t rva, uint32_t *offset)
{
    for (uint32_t i = 0; i < pe->section_count; i++) {
        const struct pe_section *section = &pe->sections[i];
        if (rva >= section->rva && rva - section->rva < section->size) {
            *offset = section->offset + (rva - section->rva);
            return section->size - (rva - section->rva);
        }
    }
    *offset = 0;
    return 0;
}

bool pe_offset(const struct pe *pe, struct pe_range range, uint32_t *offset)
{
    uint32_t available = locate(pe, range.rva, offset);
    return available > 0 && range.size <= available;
}

uint32_t pe_bytes_from(const struct pe *pe, uint32_t rva)
{
    uint32_t offset;
    return locate(pe, rva, &offset);
}

/* II.25.3.3 */
bool pe_parse_cli(struct pe_cli *cli, struct reader header, struct error *err)
{
    struct reader r = reader_after(header, 8);
    cli->metadata = read_range(&r);
    uint32_t flags = reader_u32(&r);
    uint32_t entry_point = reader_u32(&r);
    cli->entry_point = flags & CLI_NATIVE_ENTRY_POINT ? 0 : entry_point;
    r = reader_after(header, CLI_NATIVE_HEADER_AT);
    cli->ready_to_run = read_range(&r).size > 0;
    if (r.failed || cli->metadata.size == 0)
        return error_set(err, ERR_INVALID, "the CLI header is damaged");
    return true;
}

bool pe_next_debug_entry(const struct pe *pe, struct reader *table, struct pe_debug_entry *out)
{
    struct reader r = reader_after(reader_part(table, PE_DEBUG_ENTRY_BYTES), 4);
    out->timestamp = reader_u32(&r);
    out->major_version = reader_u16(&r);
    out->minor_version = reader_u16(&r);
    out->type = reader_u32(&r);
    out->size = reader_u32(&r);
    struct pe_range data = {.rva = reader_u32(&r), .size = out->size};
    if (!pe_offset(pe, data, &out->offset))
        out->offset = out->size = 0;
    return !r.failed;
}

struct reader pe_reader_at(const struct pe *pe, const void *base, uint32_t rva)
{
    uint32_t offset;
    uint32_t available = locate(pe, rva, &offset);
    if (available == 0)
        return (struct reader){.failed = true};
    return reader_of((const uint8_t *)base + offset, available);
}

bool pe_find_metadata(const struct pe *pe, const void *base, struct reader *metadata,
                      struct error *err)
{
    struct pe_cli cli;
    if (!pe_parse_cli(&cli, pe_reader_at(pe, base, pe->cli_header.rva), err))
        return false;
    struct reader section = pe_reader_at(pe, base, cli.metadata.rva);
    *metadata = reader_part(&section, cli.metadata.size);
    if (metadata->failed)
        return error_set(err, ERR_INVALID, "the metadata lies outside the image");
    return true;
}
