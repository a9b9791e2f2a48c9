/* The heaps and tables of ECMA-335 II.24 metadata or of a Portable PDB, cell by cell.
 * rows.h reads whole rows and follows the links between them.
 *
 * The bytes are borrowed, and strings and blobs point into them. Nothing allocates, there is
 * nothing to close, and an open metadata never changes, so threads may share it. No byte is
 * trusted: a token, column or index that is out of range gives 0, "" or a failed reader. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/reader.h"
#include "profiler/shared/image/tables.h"

enum {
    METADATA_GUID_BYTES = 16,
    METADATA_PDB_ID_BYTES = 20,
    METADATA_MAX_COLUMNS = 9,
};

struct metadata_table {
    const uint8_t *rows;
    uint32_t row_count;
    uint8_t offsets[METADATA_MAX_COLUMNS + 1]; /* of each column, then of the next row */
    uint8_t row_size;
    bool sorted;
};

/* The way to the IL of the image that holds the metadata. `at` gives a method's header and code,
 * and perhaps more, or a failed reader. That is used before the same thread's next call. */
struct method_bodies {
    struct reader (*at)(const void *context, uint32_t rva);
    const void *context;
};

/* Private, but for pdb_id, type_index and bodies. */
struct metadata {
    struct reader strings, user_strings, blobs, guids;
    const uint8_t *pdb_id;         /* METADATA_PDB_ID_BYTES in a Portable PDB, else NULL */
    struct type_index *type_index; /* NULL unless its owner sets it: see type_index.h */
    struct method_bodies bodies;   /* zeroed unless its owner sets it */
    struct metadata_table tables[TABLE_COUNT];
};

/* `bytes` starts at the metadata root ("BSJB"). */
MUST_USE bool metadata_open(struct metadata *md, const void *bytes, size_t size, struct error *err);

uint32_t metadata_row_count(const struct metadata *md, enum table table);
bool metadata_has(const struct metadata *md, uint32_t token);

/* A number as it is, a heap index as it is, and any index into a table as a token (0 if null). */
uint32_t metadata_cell(const struct metadata *md, uint32_t token, enum column column);

/* What a cell points to. A string may not be valid UTF-8. A missing GUID is NULL. */
const char *metadata_cell_string(const struct metadata *md, uint32_t token, enum column column);
struct reader metadata_cell_blob(const struct metadata *md, uint32_t token, enum column column);
const uint8_t *metadata_cell_guid(const struct metadata *md, uint32_t token, enum column column);

/* All names, each with its final zero. */
struct reader metadata_strings(const struct metadata *md);
struct reader metadata_blob(const struct metadata *md, uint32_t index);
/* All literals, each after its compressed size. */
struct reader metadata_user_strings(const struct metadata *md);
/* The UTF-16 units of an ldstr token. */
struct reader metadata_user_string(const struct metadata *md, uint32_t token);

/* Adjacent rows that exist: for (uint32_t token = range.first; token < range.end; token++). */
struct token_range {
    uint32_t first, end;
};

struct token_range metadata_all(const struct metadata *md, enum table table);

/* The rows that a list column gives to this row, such as COL_TYPE_DEF_METHODS. */
struct token_range metadata_list(const struct metadata *md, uint32_t token, enum column column);
/* The reverse: the row of `table` whose list holds `member`. */
uint32_t metadata_list_owner(const struct metadata *md, enum table table, enum column column,
                             uint32_t member);

/* The rows of `table` whose `column` is the token `key`. The column must be the one that II.22
 * sorts the table by; a table that is not marked as sorted is scanned for the first such rows. */
struct token_range metadata_find(const struct metadata *md, enum table table, enum column column,
                                 uint32_t key);
