#include "agent/support/numbering.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct numbered {
    UT_hash_handle hh;
    uint32_t number;
    uint64_t value_and_key[];
};

static struct numbered *entry_at(const struct numbering *numbering, uint32_t number)
{
    return numbering->by_number.at[number];
}

void numbering_free(struct numbering *numbering)
{
    HASH_CLEAR(hh, numbering->by_key);
    for (uint32_t i = 0; i < numbering->count; i++)
        free(entry_at(numbering, i));
    vector_free(&numbering->by_number);
    *numbering = (struct numbering){.value_bytes = numbering->value_bytes};
}

uint32_t numbering_find(const struct numbering *numbering, struct reader key)
{
    const struct numbered *found = NULL;
    if (!key.failed)
        HASH_FIND(hh, numbering->by_key, key.left ? key.next : (const void *)"", key.left, found);
    return found ? found->number : NUMBERING_NONE;
}

static bool add_new(struct numbering *numbering, struct reader key)
{
    size_t value_words = (numbering->value_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    size_t key_size = key.left;
    size_t size = sizeof(struct numbered) + value_words * sizeof(uint64_t) + key_size;
    struct numbered *entry = calloc(1, size);
    if (!entry)
        return false;
    entry->number = numbering->count;
    reader_copy(&key, entry->value_and_key + value_words, key_size);
    vector_add(&numbering->by_number, entry);
    if (!numbering->by_number.failed)
        HASH_ADD_KEYPTR(hh, numbering->by_key, entry->value_and_key + value_words, key_size, entry);
    if (!entry->hh.tbl) {
        vector_cut(&numbering->by_number, numbering->count);
        free(entry);
        return false;
    }
    numbering->used_bytes += size;
    return true;
}

uint32_t numbering_add(struct numbering *numbering, struct reader key)
{
    uint32_t number = numbering_find(numbering, key);
    if (number != NUMBERING_NONE)
        return number;
    if (!key.failed && add_new(numbering, key))
        return numbering->count++;
    numbering->failed = true;
    return NUMBERING_NONE;
}

uint32_t numbering_add_within(struct numbering *numbering, struct reader key, uint32_t most)
{
    return numbering->count < most ? numbering_add(numbering, key) : numbering_find(numbering, key);
}

struct reader numbering_key(const struct numbering *numbering, uint32_t number)
{
    const struct numbered *entry = entry_at(numbering, number);
    return reader_of(entry->hh.key, entry->hh.keylen);
}

void *numbering_value(const struct numbering *numbering, uint32_t number)
{
    return entry_at(numbering, number)->value_and_key;
}

static int compare_weights(const void *a, const void *b, void *numbering)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    uint64_t first_weight = *(const uint64_t *)numbering_value(numbering, first);
    uint64_t second_weight = *(const uint64_t *)numbering_value(numbering, second);
    if (first_weight != second_weight)
        return first_weight > second_weight ? -1 : 1;
    return COMPARE(first, second);
}

uint32_t *numbering_by_weight(const struct numbering *numbering)
{
    uint32_t *order = calloc((size_t)numbering->count + 1, sizeof *order);
    if (!order)
        return NULL;
    for (uint32_t number = 0; number < numbering->count; number++)
        order[number] = number;
    qsort_r(order, numbering->count, sizeof *order, compare_weights, (void *)numbering);
    return order;
}
