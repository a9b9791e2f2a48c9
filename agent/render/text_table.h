/* Lines up the columns of a report in text. The last column is aligned left and may be long; all
 * others are aligned right, unless `left_aligned` says otherwise. A zeroed table is empty, and its
 * first row gives the headings. */
#pragma once

#include "profiler/shared/base/writer.h"

enum {
    TEXT_TABLE_MAX_COLUMNS = 16
};

struct text_table {
    uint32_t left_aligned; /* a bit for each column */
    struct writer cells;   /* zero-ended strings */
    size_t column_count;   /* known once the first row has ended */
    size_t cell_count;
};

/* Adds the whole first row. NULL ends `headings`. */
void text_table_headings(struct text_table *table, const char *const *headings);

/* Each adds a cell. Text is escaped for a terminal. */
void text_table_text(struct text_table *table, const char *text);
void text_table_count(struct text_table *table, uint64_t count);
void text_table_duration(struct text_table *table, int64_t ns);

void text_table_end_row(struct text_table *table);

/* Appends the lines, and frees the table. */
void text_table_finish(struct text_table *table, struct writer *out);
