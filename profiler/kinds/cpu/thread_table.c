#include "profiler/kinds/cpu/thread_table.h"

/* Where the id is, or belongs. */
static size_t index_of(const struct thread_table *table, uint32_t id)
{
    size_t low = 0, high = table->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->entries.at[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct thread_entry *thread_table_after(struct thread_table *table, uint32_t id)
{
    size_t index = index_of(table, id + 1);
    return index < table->entries.count ? &table->entries.at[index] : NULL;
}

struct thread_entry *thread_table_find(struct thread_table *table, uint32_t id)
{
    struct thread_entry *entry = thread_table_after(table, id - 1);
    return entry && entry->id == id ? entry : NULL;
}

struct thread_entry *thread_table_add(struct thread_table *table, uint32_t id)
{
    size_t index = index_of(table, id), count = table->entries.count;
    vector_add(&table->entries, (struct thread_entry){0});
    if (table->entries.failed)
        return NULL;
    struct thread_entry *entry = &table->entries.at[index];
    memmove(entry + 1, entry, (count - index) * sizeof *entry);
    *entry = (struct thread_entry){.id = id};
    return entry;
}

void thread_table_remove(struct thread_table *table, struct thread_entry *entry)
{
    const struct thread_entry *end = table->entries.at + table->entries.count;
    memmove(entry, entry + 1, (size_t)(end - entry - 1) * sizeof *entry);
    vector_cut(&table->entries, table->entries.count - 1);
}

void thread_table_free(struct thread_table *table)
{
    vector_free(&table->entries);
}
