#include "profiler/kinds/cpu/thread_table.h"

static struct thread_entry *entries_of(const struct thread_table *table)
{
    return (struct thread_entry *)(void *)table->entries.data;
}

static size_t count_of(const struct thread_table *table)
{
    return table->entries.size / sizeof(struct thread_entry);
}

/* Where the id is, or belongs. */
static size_t index_of(const struct thread_table *table, uint32_t id)
{
    size_t low = 0, high = count_of(table);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries_of(table)[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct thread_entry *thread_table_after(struct thread_table *table, uint32_t id)
{
    size_t index = index_of(table, id + 1);
    return index < count_of(table) ? &entries_of(table)[index] : NULL;
}

struct thread_entry *thread_table_find(struct thread_table *table, uint32_t id)
{
    struct thread_entry *entry = thread_table_after(table, id - 1);
    return entry && entry->id == id ? entry : NULL;
}

struct thread_entry *thread_table_add(struct thread_table *table, uint32_t id)
{
    size_t index = index_of(table, id), count = count_of(table);
    if (!writer_extend(&table->entries, sizeof(struct thread_entry)))
        return NULL;
    struct thread_entry *entry = &entries_of(table)[index];
    memmove(entry + 1, entry, (count - index) * sizeof *entry);
    *entry = (struct thread_entry){.id = id};
    return entry;
}

void thread_table_remove(struct thread_table *table, struct thread_entry *entry)
{
    const struct thread_entry *end = entries_of(table) + count_of(table);
    memmove(entry, entry + 1, (size_t)(end - entry - 1) * sizeof *entry);
    writer_rewind(&table->entries, table->entries.size - sizeof *entry);
}

void thread_table_free(struct thread_table *table)
{
    writer_free(&table->entries);
}
