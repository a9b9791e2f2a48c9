/* What each column of each metadata table holds. For metadata.c only.
 * See ECMA-335 II.22 for the tables, and II.24.2.6 for coded indexes. */
#pragma once

#include "profiler/shared/image/metadata.h"

/* A column's type is one of these, CELL_TOKEN plus a table, or CELL_CODED plus a coded index. */
enum cell_type {
    CELL_NONE,
    CELL_U16,
    CELL_U32,
    CELL_STRING,
    CELL_GUID,
    CELL_BLOB,
    CELL_TOKEN = 0x40,
    CELL_CODED = 0x80,
};

enum {
    SCHEMA_NO_TABLE = 0xff,
    SCHEMA_MAX_CODED_TABLES = 27,
};

/* II.24.2.6: the low bits choose a table, and the rest is the row. */
struct coded_index {
    uint8_t tag_bits, table_count;
    uint8_t tables[SCHEMA_MAX_CODED_TABLES];
};

extern const struct coded_index schema_coded_indexes[];
extern const uint8_t schema_columns[TABLE_COUNT][METADATA_MAX_COLUMNS];
