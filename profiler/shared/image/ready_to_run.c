#include "profiler/shared/image/ready_to_run.h"

#include "profiler/shared/image/tables.h"

enum {
    CLI_NATIVE_HEADER_AT = 64,
    SIGNATURE = 0x00525452,
    EXPORT_ADDRESSES_AT = 28,
    COMPONENT_BYTES = 16,
    COMPONENT_HEADER_AT = 8,
    SECTION_BYTES = 12,
    FLAG_MULTIMODULE_VERSION_BUBBLE = 0x40,
    MAX_BUCKET_BITS = 24,

    /* In the low bits of a cross-module entry's inlinee. */
    INLINEE_IS_IMPORTED = 1,
    HAS_IMPORTED_INLINERS = 2,
};

/* What the RVA at `place` points to. */
static struct reader follow(const struct ready_to_run *image, struct reader place)
{
    return pe_reader_at(image->pe, image->base, reader_u32(&place));
}

static bool read_core_header(struct ready_to_run *image, struct reader header)
{
    image->spans_assemblies = reader_u32(&header) & FLAG_MULTIMODULE_VERSION_BUBBLE;
    size_t count = reader_u32(&header);
    image->sections = reader_part(&header, count * SECTION_BYTES);
    return !header.failed;
}

static bool read_header(struct ready_to_run *image, struct reader header)
{
    uint32_t signature = reader_u32(&header);
    reader_u32(&header); /* the version */
    return signature == SIGNATURE && read_core_header(image, header);
}

bool ready_to_run_open(struct ready_to_run *image, const struct pe *pe, const void *base)
{
    *image = (struct ready_to_run){.pe = pe, .base = base};
    struct reader cli = pe_reader_at(pe, base, pe->cli_header.rva);
    if (!read_header(image, follow(image, reader_after(cli, CLI_NATIVE_HEADER_AT))))
        return false;
    image->spans_assemblies |= !ready_to_run_section(image, R2R_OWNER_COMPOSITE).failed;
    return true;
}

/* The header is all that it exports. */
bool ready_to_run_open_composite(struct ready_to_run *image, const struct pe *pe, const void *base)
{
    *image = (struct ready_to_run){.pe = pe, .base = base};
    struct reader exports = pe_reader_at(pe, base, pe->exports.rva);
    return read_header(image,
                       follow(image, follow(image, reader_after(exports, EXPORT_ADDRESSES_AT))));
}

bool ready_to_run_open_component(struct ready_to_run *part, const struct ready_to_run *composite,
                                 uint32_t row)
{
    *part = *composite;
    struct reader entry = reader_after(ready_to_run_section(composite, R2R_COMPONENTS),
                                       (size_t)(row - 1) * COMPONENT_BYTES + COMPONENT_HEADER_AT);
    return !entry.failed && read_core_header(part, follow(composite, entry));
}

struct reader ready_to_run_section(const struct ready_to_run *image, enum ready_to_run_section type)
{
    for (struct reader list = image->sections; list.left > 0 && !list.failed;) {
        uint32_t found = reader_u32(&list), rva = reader_u32(&list), size = reader_u32(&list);
        struct reader rest = pe_reader_at(image->pe, image->base, rva);
        if (found == type)
            return reader_part(&rest, size);
    }
    return (struct reader){.failed = true};
}

/* The low bits of the first byte count the bytes that follow. `bits` gets the number's width. */
static uint32_t read_number(struct reader *r, int *bits)
{
    uint32_t value = reader_u8(r);
    int more = __builtin_ctz(~value);
    *bits = more < 4 ? 7 * (more + 1) : 32;
    if (more >= 4)
        return reader_u32(r);
    for (int i = 1; i <= more; i++)
        value |= (uint32_t)reader_u8(r) << 8 * i;
    return value >> (more + 1);
}

static int64_t read_signed(struct reader *r)
{
    int bits;
    int64_t value = read_number(r, &bits);
    return value >> (bits - 1) ? value - (INT64_C(1) << bits) : value;
}

/* An entry is a count, and that many numbers. */
struct entry {
    struct reader bytes;
    uint32_t left;
};

static uint32_t take(struct entry *entry)
{
    int bits;
    entry->bytes.failed |= entry->left-- == 0;
    return read_number(&entry->bytes, &bits);
}

struct walk {
    bool is_cross_module, spans_assemblies;
    inlining_visitor *visit;
    void *context;
};

/* Methods that are named by an import are left out: only an experimental option makes those. */
static bool visit_entry(const struct walk *walk, struct reader bytes)
{
    struct entry entry = {bytes, 1};
    entry.left = take(&entry);
    uint32_t first = take(&entry);
    if (walk->is_cross_module && first & INLINEE_IS_IMPORTED)
        return true;
    struct ready_to_run_method inlinee = {
        .token = token_of(TABLE_METHOD_DEF, first >> (walk->is_cross_module ? 2 : 1))};
    if (walk->is_cross_module ? walk->spans_assemblies : first & 1)
        inlinee.assembly = take(&entry);
    if (walk->is_cross_module && first & HAS_IMPORTED_INLINERS)
        for (uint32_t count = take(&entry); count > 0 && !entry.bytes.failed; count--)
            take(&entry);

    bool has_flags = !walk->is_cross_module || walk->spans_assemblies;
    for (uint32_t row = 0; entry.left > 0 && !entry.bytes.failed;) {
        uint32_t step = take(&entry);
        row += step >> has_flags;
        struct ready_to_run_method inliner = {walk->is_cross_module ? inlinee.assembly : 0,
                                              token_of(TABLE_METHOD_DEF, row)};
        if (has_flags && step & 1)
            inliner.assembly = take(&entry);
        if (!entry.bytes.failed)
            walk->visit(walk->context, inlinee, inliner);
    }
    return !entry.bytes.failed;
}

/* A NativeHashtable: the offsets of its buckets, which lie one after another. Each holds a byte of
 * each entry's hash, and the distance to the entry. */
static bool visit_table(const struct walk *walk, struct reader table)
{
    if (table.failed || table.left == 0)
        return true;
    uint8_t header = reader_u8(&table);
    size_t width = (size_t)1 << (header & 3);
    uint32_t start = 0, end = 0;
    if (width > sizeof start || header >> 2 > MAX_BUCKET_BITS)
        return false;
    struct reader first = table, last = reader_after(table, width << (header >> 2));
    reader_copy(&first, &start, width);
    reader_copy(&last, &end, width);
    struct reader buckets = reader_after(table, start);
    while (!buckets.failed && table.left - buckets.left < end) {
        reader_u8(&buckets);
        int64_t place = (int64_t)(table.left - buckets.left);
        place += read_signed(&buckets);
        if (buckets.failed || place < 0 || !visit_entry(walk, reader_after(table, (size_t)place)))
            return false;
    }
    return !buckets.failed && !last.failed;
}

bool ready_to_run_visit_inlining(const struct ready_to_run *image, inlining_visitor *visit,
                                 void *context)
{
    return visit_table(&(struct walk){false, image->spans_assemblies, visit, context},
                       ready_to_run_section(image, R2R_INLINING_INFO)) &&
           visit_table(&(struct walk){true, image->spans_assemblies, visit, context},
                       ready_to_run_section(image, R2R_CROSS_MODULE_INLINING_INFO));
}
