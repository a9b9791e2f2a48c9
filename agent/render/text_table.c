#include "agent/render/text_table.h"

#include "agent/render/text.h"

enum {
    GAP = 2
};

static void end_cell(struct text_table *table)
{
    writer_u8(&table->cells, 0);
    table->cell_count++;
}

void text_table_text(struct text_table *table, const char *text)
{
    text_write_escaped(&table->cells, text);
    end_cell(table);
}

void text_table_count(struct text_table *table, uint64_t count)
{
    text_write_count(&table->cells, count);
    end_cell(table);
}

void text_table_duration(struct text_table *table, int64_t ns)
{
    text_write_duration(&table->cells, ns);
    end_cell(table);
}

void text_table_end_row(struct text_table *table)
{
    if (table->column_count == 0)
        table->column_count = MIN_OF(table->cell_count, TEXT_TABLE_MAX_COLUMNS);
}

void text_table_headings(struct text_table *table, const char *const *headings)
{
    for (; *headings; headings++)
        text_table_text(table, *headings);
    text_table_end_row(table);
}

static size_t width_of(const char *cell)
{
    return text_width(reader_of(cell, strlen(cell)));
}

static void write_lines(const struct text_table *table, struct writer *out)
{
    size_t widths[TEXT_TABLE_MAX_COLUMNS] = {0};
    struct reader cells = writer_contents(&table->cells);
    for (size_t i = 0; i < table->cell_count; i++) {
        size_t width = width_of(reader_string(&cells));
        widths[i % table->column_count] = MAX_OF(widths[i % table->column_count], width);
    }
    cells = writer_contents(&table->cells);
    for (size_t i = 0; i < table->cell_count; i++) {
        const char *cell = reader_string(&cells);
        size_t column = i % table->column_count;
        bool last = column + 1 == table->column_count;
        int padding = last ? 0 : (int)(widths[column] - width_of(cell));
        int after = table->left_aligned >> column & 1 ? padding : 0;
        writer_format(out, "%*s%s%*s%s", GAP + padding - after, "", cell, after, "",
                      last ? "\n" : "");
    }
}

void text_table_finish(struct text_table *table, struct writer *out)
{
    if (table->column_count > 0)
        write_lines(table, out);
    out->failed |= table->cells.failed;
    writer_free(&table->cells);
    *table = (struct text_table){0};
}
