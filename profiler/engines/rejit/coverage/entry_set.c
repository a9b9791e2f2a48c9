#include "profiler/engines/rejit/coverage/entry_set.h"

#include <stdlib.h>

static int by_address(const void *a, const void *b)
{
    const struct entry_point *left = a, *right = b;
    return COMPARE(left->address, right->address);
}

static size_t filter_bit(uintptr_t address)
{
    return (address >> 3 ^ address >> 19) % ENTRY_FILTER_BITS;
}

static bool may_hold(const struct entry_set *set, uintptr_t word)
{
    return word - set->lowest <= set->extent &&
           set->filter[filter_bit(word) / 8] >> filter_bit(word) % 8 & 1;
}

size_t entry_set_skip(const struct entry_set *set, const uintptr_t *words, size_t from,
                      size_t count)
{
    while (from < count && !may_hold(set, words[from]))
        from++;
    return from;
}

static void add(struct entry_set *set, uintptr_t address, struct generated *generated)
{
    vector_add(&set->entries, (struct entry_point){address, generated});
    set->filter[filter_bit(address) / 8] |= (uint8_t)(1 << filter_bit(address) % 8);
}

struct entry_set *entry_set_create(struct copies copies)
{
    struct entry_set *set = calloc(1, sizeof *set);
    if (!set)
        return NULL;
    for (const struct copy *copy = copies.at; copy < copies.at + copies.count; copy++) {
        struct generated *generated = copy->generated;
        if (!generated || (copy > copies.at && copy[-1].generated == generated))
            continue;
        add(set, generated->method.precode, generated);
        for (uint32_t i = 0; i < generated->old_count; i++)
            add(set, generated->old_codes[i].start, generated);
    }
    struct entry_point *entries = set->entries.at;
    size_t count = set->entries.count;
    if (count > 0) {
        qsort(entries, count, sizeof *entries, by_address);
        set->lowest = entries[0].address;
        set->extent = entries[count - 1].address - set->lowest;
    }
    if (!set->entries.failed)
        return set;
    entry_set_destroy(set);
    return NULL;
}

void entry_set_destroy(struct entry_set *set)
{
    if (set)
        vector_free(&set->entries);
    free(set);
}

struct generated *entry_set_find(const struct entry_set *set, uintptr_t address)
{
    if (!may_hold(set, address))
        return NULL;
    const struct entry_point *found =
        bsearch(&(struct entry_point){.address = address}, set->entries.at, set->entries.count,
                sizeof *found, by_address);
    return found ? found->generated : NULL;
}
