#include "profiler/values/views/hash_entries.h"

#include "profiler/values/reading/view.h"

bool hash_entries_begin(struct reading *reading, struct value table, struct items *out,
                        items_next_function *next)
{
    uint32_t used, removed;
    if (!view_count(reading, table, HASH_ENTRIES_USED, &used) ||
        !view_count(reading, table, HASH_ENTRIES_REMOVED, &removed) ||
        !run_of_array(reading, view_part(reading, table, HASH_ENTRIES_ARRAY), &out->run))
        return false;
    out->run.length = MIN_OF(out->run.length, used);
    out->count = out->run.length - MIN_OF(removed, out->run.length);
    out->next = next;
    return true;
}

static bool next_in_use(struct reading *reading, struct items *items, struct field_name *link,
                        struct value *entry)
{
    while (items->position < items->run.length) {
        int64_t next;
        *entry = run_at(&items->run, items->position++);
        if (!value_integer(reading, value_field(reading, *entry, link), &next))
            return false;
        if (next >= HASH_ENTRY_LAST_IN_CHAIN)
            return true;
        if (!reading_step(reading))
            return false;
    }
    return reading_fail(reading, NULL);
}

bool hash_entries_next_of_set(struct reading *reading, struct items *items, struct value *key,
                              struct value *item)
{
    static struct field_name link = {.name = "Next"}, its_value = {.name = "Value"};
    struct value entry;
    (void)key;
    if (!next_in_use(reading, items, &link, &entry))
        return false;
    *item = value_field(reading, entry, &its_value);
    return true;
}

bool hash_entries_next_of_dictionary(struct reading *reading, struct items *items,
                                     struct value *key, struct value *item)
{
    static struct field_name link = {.name = "next"}, its_key = {.name = "key"},
                             its_value = {.name = "value"};
    struct value entry;
    if (!next_in_use(reading, items, &link, &entry))
        return false;
    *key = value_field(reading, entry, &its_key);
    *item = value_field(reading, entry, &its_value);
    return true;
}
