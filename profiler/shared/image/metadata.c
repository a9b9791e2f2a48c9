#include "profiler/shared/image/metadata.h"

#include "profiler/shared/image/schema.h"

enum {
    METADATA_MAGIC = 0x424a5342,
    MAX_ROWS = 0xfffffe, /* so that the end of a range is still a token of its table */
    TABLE_BITS = 64,
    WIDE_STRINGS = 0x01,
    WIDE_GUIDS = 0x02,
    WIDE_BLOBS = 0x04,
    EXTRA_DATA = 0x40,
    USER_STRING_TOKEN = 0x70,
};

/* What decides the width of each column. A PDB counts the rows of its assembly too. */
struct widths {
    uint8_t heap_flags;
    uint32_t row_counts[TABLE_BITS];
};

static const struct coded_index *coded_index_of(uint8_t type)
{
    return &schema_coded_indexes[type - CELL_CODED];
}

/* II.24.2.6 */
static bool is_wide(const struct widths *widths, uint8_t type)
{
    if (type >= CELL_CODED) {
        const struct coded_index *coded = coded_index_of(type);
        for (size_t i = 0; i < coded->table_count; i++)
            if (coded->tables[i] != SCHEMA_NO_TABLE &&
                widths->row_counts[coded->tables[i]] >= 1u << (16 - coded->tag_bits))
                return true;
        return false;
    }
    if (type >= CELL_TOKEN)
        return widths->row_counts[type - CELL_TOKEN] > UINT16_MAX;
    return type == CELL_U32 || (type == CELL_STRING && widths->heap_flags & WIDE_STRINGS) ||
           (type == CELL_GUID && widths->heap_flags & WIDE_GUIDS) ||
           (type == CELL_BLOB && widths->heap_flags & WIDE_BLOBS);
}

static void lay_out_row(struct metadata_table *table, const uint8_t *types,
                        const struct widths *widths)
{
    uint8_t offset = 0;
    for (size_t i = 0; i < METADATA_MAX_COLUMNS; i++) {
        table->offsets[i] = offset;
        if (types[i] != CELL_NONE)
            offset += is_wide(widths, types[i]) ? 4 : 2;
    }
    table->offsets[METADATA_MAX_COLUMNS] = table->row_size = offset;
}

static void read_row_counts(struct reader *r, uint64_t present, struct widths *widths)
{
    for (size_t i = 0; i < TABLE_BITS; i++)
        if (present >> i & 1)
            widths->row_counts[i] = reader_u32(r);
}

/* II.24.2.6 */
static bool open_tables(struct metadata *md, struct reader r, struct widths *widths,
                        struct error *err)
{
    reader_bytes(&r, 6);
    widths->heap_flags = reader_u8(&r);
    reader_u8(&r);
    uint64_t present = reader_u64(&r);
    uint64_t sorted = reader_u64(&r);
    read_row_counts(&r, present, widths);
    if (widths->heap_flags & EXTRA_DATA)
        reader_u32(&r);

    for (unsigned i = 0; i < TABLE_BITS && !r.failed; i++) {
        uint32_t row_count = present >> i & 1 ? widths->row_counts[i] : 0;
        if (row_count == 0)
            continue;
        if (i >= TABLE_COUNT || schema_columns[i][0] == CELL_NONE || row_count > MAX_ROWS)
            return error_set(err, ERR_UNSUPPORTED, "cannot read %u rows of metadata table 0x%02x",
                             row_count, i);
        struct metadata_table *table = &md->tables[i];
        lay_out_row(table, schema_columns[i], widths);
        table->rows = reader_bytes(&r, (size_t)row_count * table->row_size);
        table->row_count = row_count;
        table->sorted = sorted >> i & 1;
    }
    if (r.failed)
        return error_set(err, ERR_INVALID, "the metadata tables are missing or cut short");
    return true;
}

static bool open_pdb_stream(struct metadata *md, struct reader r, struct widths *widths)
{
    md->pdb_id = reader_bytes(&r, METADATA_PDB_ID_BYTES);
    reader_u32(&r);
    uint64_t present = reader_u64(&r);
    read_row_counts(&r, present, widths);
    return !r.failed;
}

/* Ends the heap at its last zero, so that every index within it starts a C string. */
static struct reader terminated(struct reader heap)
{
    while (heap.left > 0 && heap.next[heap.left - 1] != 0)
        heap.left--;
    return heap;
}

/* II.24.2.1 and II.24.2.2 */
static bool open_streams(struct metadata *md, struct reader root, struct reader *tables,
                         struct widths *widths)
{
    struct reader r = root;
    if (reader_u32(&r) != METADATA_MAGIC)
        return false;
    reader_bytes(&r, 8);
    reader_block(&r);
    reader_u16(&r);
    for (uint16_t count = reader_u16(&r); count > 0 && !r.failed; count--) {
        struct reader rest = root;
        reader_bytes(&rest, reader_u32(&r));
        struct reader stream = reader_part(&rest, reader_u32(&r));
        const char *name = reader_string(&r);
        reader_bytes(&r, 3 - strlen(name) % 4);
        if (stream.failed)
            return false;
        if (strcmp(name, "#~") == 0 || strcmp(name, "#-") == 0)
            *tables = stream;
        else if (strcmp(name, "#Strings") == 0)
            md->strings = terminated(stream);
        else if (strcmp(name, "#US") == 0)
            md->user_strings = stream;
        else if (strcmp(name, "#Blob") == 0)
            md->blobs = stream;
        else if (strcmp(name, "#GUID") == 0)
            md->guids = stream;
        else if (strcmp(name, "#Pdb") == 0 && !open_pdb_stream(md, stream, widths))
            return false;
    }
    return !r.failed;
}

bool metadata_open(struct metadata *md, const void *bytes, size_t size, struct error *err)
{
    memset(md, 0, sizeof *md);
    struct widths widths = {0};
    struct reader tables = {.failed = true};
    bool opened = open_streams(md, reader_of(bytes, size), &tables, &widths)
                      ? open_tables(md, tables, &widths, err)
                      : error_set(err, ERR_INVALID, "the metadata header is damaged");
    if (!opened)
        memset(md, 0, sizeof *md);
    return opened;
}

uint32_t metadata_row_count(const struct metadata *md, enum table table)
{
    return (unsigned)table < TABLE_COUNT ? md->tables[table].row_count : 0;
}

bool metadata_has(const struct metadata *md, uint32_t token)
{
    return token_row(token) - 1 < metadata_row_count(md, token_table(token));
}

static uint8_t column_type(enum table table, enum column column)
{
    if ((unsigned)table >= TABLE_COUNT || (unsigned)column >= METADATA_MAX_COLUMNS)
        return CELL_NONE;
    return schema_columns[table][column];
}

/* The row and the column must exist. */
static uint32_t stored_cell(const struct metadata_table *table, uint32_t row, enum column column)
{
    const uint8_t *cell =
        table->rows + (size_t)(row - 1) * table->row_size + table->offsets[column];
    uint32_t value = cell[0] | (uint32_t)cell[1] << 8;
    if (table->offsets[column + 1] - table->offsets[column] == 4)
        value |= (uint32_t)cell[2] << 16 | (uint32_t)cell[3] << 24;
    return value;
}

static uint32_t checked_token(uint8_t table, uint32_t row)
{
    return table == SCHEMA_NO_TABLE || row == 0 || row > MAX_ROWS + 1 ? 0 : token_of(table, row);
}

uint32_t metadata_cell(const struct metadata *md, uint32_t token, enum column column)
{
    uint8_t type = column_type(token_table(token), column);
    if (type == CELL_NONE || !metadata_has(md, token))
        return 0;
    uint32_t value = stored_cell(&md->tables[token_table(token)], token_row(token), column);
    if (type < CELL_TOKEN)
        return value;
    if (type < CELL_CODED)
        return checked_token(type - CELL_TOKEN, value);
    const struct coded_index *coded = coded_index_of(type);
    uint32_t tag = value & ((1u << coded->tag_bits) - 1);
    return tag < coded->table_count ? checked_token(coded->tables[tag], value >> coded->tag_bits)
                                    : 0;
}

const char *metadata_cell_string(const struct metadata *md, uint32_t token, enum column column)
{
    uint32_t index = metadata_cell(md, token, column);
    return index > 0 && index < md->strings.left ? (const char *)md->strings.next + index : "";
}

struct reader metadata_strings(const struct metadata *md)
{
    return md->strings;
}

/* II.24.2.4 */
static struct reader heap_entry(struct reader heap, uint32_t index)
{
    reader_bytes(&heap, index);
    return reader_part(&heap, reader_compressed(&heap));
}

struct reader metadata_blob(const struct metadata *md, uint32_t index)
{
    return index == 0 ? reader_of("", 0) : heap_entry(md->blobs, index);
}

struct reader metadata_cell_blob(const struct metadata *md, uint32_t token, enum column column)
{
    if (column_type(token_table(token), column) != CELL_BLOB || !metadata_has(md, token))
        return (struct reader){.failed = true};
    return metadata_blob(md, metadata_cell(md, token, column));
}

const uint8_t *metadata_cell_guid(const struct metadata *md, uint32_t token, enum column column)
{
    size_t index = metadata_cell(md, token, column);
    if (index == 0 || index > md->guids.left / METADATA_GUID_BYTES)
        return NULL;
    return md->guids.next + (index - 1) * METADATA_GUID_BYTES;
}

struct reader metadata_user_strings(const struct metadata *md)
{
    return md->user_strings;
}

struct reader metadata_user_string(const struct metadata *md, uint32_t token)
{
    if (token >> 24 != USER_STRING_TOKEN)
        return (struct reader){.failed = true};
    struct reader entry = heap_entry(md->user_strings, token_row(token));
    return reader_part(&entry, entry.left & ~(size_t)1); /* the odd byte is a flag */
}

struct token_range metadata_all(const struct metadata *md, enum table table)
{
    return (struct token_range){token_of(table, 1),
                                token_of(table, metadata_row_count(md, table) + 1)};
}

struct token_range metadata_list(const struct metadata *md, uint32_t token, enum column column)
{
    uint32_t first = metadata_cell(md, token, column);
    if (!metadata_has(md, first))
        return (struct token_range){0, 0};
    uint32_t end = metadata_all(md, token_table(first)).end;
    uint32_t next = metadata_cell(md, token + 1, column);
    return (struct token_range){first, next == 0 ? end : MAX_OF(first, MIN_OF(next, end))};
}

/* The first row whose stored cell is at least `value`, or one past the last. */
static uint32_t lower_bound(const struct metadata_table *table, enum column column, uint32_t value)
{
    uint32_t low = 1, high = table->row_count + 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (stored_cell(table, middle, column) < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t metadata_list_owner(const struct metadata *md, enum table table, enum column column,
                             uint32_t member)
{
    if (column_type(table, column) == CELL_NONE)
        return 0;
    uint32_t row = lower_bound(&md->tables[table], column, token_row(member) + 1) - 1;
    uint32_t owner = token_of(table, row);
    struct token_range members = metadata_list(md, owner, column);
    return member >= members.first && member < members.end ? owner : 0;
}

/* How a column of this type stores `token`; 0 if it cannot. */
static uint32_t stored_form(uint8_t type, uint32_t token)
{
    if (type < CELL_CODED)
        return type >= CELL_TOKEN && token >> 24 == (uint32_t)type - CELL_TOKEN ? token_row(token)
                                                                                : 0;
    const struct coded_index *coded = coded_index_of(type);
    for (uint32_t tag = 0; tag < coded->table_count; tag++)
        if (coded->tables[tag] == token >> 24)
            return token_row(token) << coded->tag_bits | tag;
    return 0;
}

struct token_range metadata_find(const struct metadata *md, enum table table, enum column column,
                                 uint32_t key)
{
    uint32_t value = stored_form(column_type(table, column), key);
    if (value == 0 || token_row(key) == 0)
        return (struct token_range){0, 0};
    const struct metadata_table *rows = &md->tables[table];
    uint32_t first = 1;
    if (rows->sorted)
        first = lower_bound(rows, column, value);
    else
        while (first <= rows->row_count && stored_cell(rows, first, column) != value)
            first++;
    uint32_t end = first;
    while (end <= rows->row_count && stored_cell(rows, end, column) == value)
        end++;
    return (struct token_range){token_of(table, first), token_of(table, end)};
}
