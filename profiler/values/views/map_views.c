/* Dictionaries. */
#include "profiler/values/views/map_views.h"

#include "profiler/values/reading/redaction.h"
#include "profiler/values/views/hash_entries.h"
#include "profiler/values/views/views.h"

enum {
    COMPARE_OPTIONS_IGNORE_CASE = 1
};

bool map_comparer_ignores_case(struct reading *reading, struct value comparer)
{
    static struct field_name its_options = {.name = "_options"};
    int64_t options;
    if (strcmp(comparer.layout->name, "System.CultureAwareComparer") != 0)
        return !value_is_absent(comparer) && strstr(comparer.layout->name, "IgnoreCase");
    return value_integer(reading, value_field(reading, comparer, &its_options), &options) &&
           options & COMPARE_OPTIONS_IGNORE_CASE;
}

void map_finish(const struct view_draft *draft)
{
    const struct type *key = view_type_argument(draft);
    enum layout_kind kind = draft_storage(draft->draft, key)->kind;
    draft->layout->has_plain_keys = strcmp(key->name, "string") == 0 || kind == LAYOUT_INTEGER ||
                                    kind == LAYOUT_WIDE_INTEGER || kind == LAYOUT_FLOAT ||
                                    kind == LAYOUT_DECIMAL || kind == LAYOUT_ENUM ||
                                    kind == LAYOUT_GUID;
    draft->layout->has_no_labels = !redaction_may_be_label(kind);
}

static bool dictionary_items(struct reading *reading, struct value dictionary, struct items *out)
{
    return hash_entries_begin(reading, dictionary, out, hash_entries_next_of_dictionary);
}

static bool dictionary_ignores_case(struct reading *reading, struct value dictionary)
{
    return map_comparer_ignores_case(reading,
                                     view_part(reading, dictionary, HASH_ENTRIES_COMPARER));
}

static bool next_concurrent(struct reading *reading, struct items *items, struct value *key,
                            struct value *item)
{
    static struct field_name first = {.name = "_node"}, next = {.name = "_next"},
                             its_key = {.name = "_key"}, its_value = {.name = "_value"};
    while (items->node.layout == &layout_null) {
        if (items->position == items->run.length)
            return reading_fail(reading, NULL);
        if (!reading_step(reading))
            return false;
        items->node = value_field(reading, run_at(&items->run, items->position++), &first);
    }
    if (value_is_absent(items->node))
        return reading_fail(reading, items->node.layout);
    *key = value_field(reading, items->node, &its_key);
    *item = value_field(reading, items->node, &its_value);
    items->node = value_field(reading, items->node, &next);
    return true;
}

static bool concurrent_items(struct reading *reading, struct value dictionary, struct items *out)
{
    static struct field_name buckets = {.name = "_buckets"}, its_counts = {.name = "_countPerLock"};
    struct value tables = view_part(reading, dictionary, 0);
    struct run counts;
    if (!run_of_array(reading, value_field(reading, tables, &buckets), &out->run) ||
        !run_of_array(reading, value_field(reading, tables, &its_counts), &counts))
        return false;
    for (uint32_t i = 0; i < counts.length; i++) {
        int64_t count;
        if (!reading_step(reading) || !value_integer(reading, run_at(&counts, i), &count))
            return false;
        out->count += (uint32_t)count;
    }
    out->node = value_of(&layout_null);
    out->next = next_concurrent;
    return true;
}

static bool concurrent_ignores_case(struct reading *reading, struct value dictionary)
{
    static struct field_name comparer = {.name = "_comparer"};
    return map_comparer_ignores_case(
        reading, value_field(reading, view_part(reading, dictionary, 0), &comparer));
}

/* Some keep an array of keys and an array of values. */
enum {
    PARALLEL_KEYS,
    PARALLEL_VALUES,
    PARALLEL_COMPARER,
    PARALLEL_SIZE, /* where they have spare capacity */
};

static bool next_parallel(struct reading *reading, struct items *items, struct value *key,
                          struct value *item)
{
    *item = value_element(reading, items->node, items->position);
    return items_next_in_run(reading, items, NULL, key);
}

static bool parallel_items(struct reading *reading, struct value map, struct items *out)
{
    uint32_t size = UINT32_MAX;
    if ((map.layout->parts[PARALLEL_SIZE] && !view_count(reading, map, PARALLEL_SIZE, &size)) ||
        !run_of_array(reading, view_part(reading, map, PARALLEL_KEYS), &out->run))
        return false;
    items_of_slice(out, 0, size);
    out->node = view_part(reading, map, PARALLEL_VALUES);
    out->next = next_parallel;
    return true;
}

static bool parallel_ignores_case(struct reading *reading, struct value map)
{
    return map_comparer_ignores_case(reading, view_part(reading, map, PARALLEL_COMPARER));
}

/* It is enumerated from the end. A removed entry has the array of buckets as its key. */
static bool next_bucket(struct reading *reading, struct items *items, struct value *key,
                        struct value *item)
{
    static struct field_name its_key = {.name = "key"}, its_value = {.name = "val"};
    while (items->position < items->run.length) {
        struct value bucket = run_at(&items->run, items->run.length - ++items->position);
        *key = value_field(reading, bucket, &its_key);
        if (key->layout != &layout_null && key->address != items->node.address) {
            *item = value_field(reading, bucket, &its_value);
            return true;
        }
        if (!reading_step(reading))
            return false;
    }
    return reading_fail(reading, NULL);
}

static bool hashtable_items(struct reading *reading, struct value table, struct items *out)
{
    out->node = view_part(reading, table, 0);
    out->next = next_bucket;
    return view_count(reading, table, 1, &out->count) &&
           run_of_array(reading, out->node, &out->run);
}

static bool next_ordered(struct reading *reading, struct items *items, struct value *key,
                         struct value *item)
{
    static struct field_name its_key = {.name = "Key"}, its_value = {.name = "Value"};
    if (!items_next_in_run(reading, items, NULL, item))
        return false;
    *key = value_field(reading, *item, &its_key);
    *item = value_field(reading, *item, &its_value);
    return true;
}

static bool ordered_items(struct reading *reading, struct value map, struct items *out)
{
    uint32_t count;
    if (!view_count(reading, map, 1, &count) ||
        !run_of_array(reading, view_part(reading, map, 0), &out->run))
        return false;
    items_of_slice(out, 0, count);
    out->next = next_ordered;
    return true;
}

#define SORTED_LIST_VIEW(its_namespace, its_name)                                                  \
    {                                                                                              \
        its_namespace, its_name, LAYOUT_MAP,                                                       \
            .parts = {{"keys", FIELD_REFERENCE},                                                   \
                      {"values", FIELD_UNLABELLED},                                                \
                      {"comparer", FIELD_REFERENCE},                                               \
                      {"_size", FIELD_INT32}},                                                     \
            .items = parallel_items, .ignores_case = parallel_ignores_case, .finish = map_finish   \
    }

const struct view map_views[] = {
    {"System.Collections.Generic", "Dictionary`2", LAYOUT_MAP, .parts = HASH_ENTRIES_PARTS,
     .items = dictionary_items, .ignores_case = dictionary_ignores_case, .finish = map_finish},
    {"System.Collections.Concurrent", "ConcurrentDictionary`2", LAYOUT_MAP,
     .parts = {{"_tables", FIELD_REFERENCE}}, .items = concurrent_items,
     .ignores_case = concurrent_ignores_case, .finish = map_finish},
    SORTED_LIST_VIEW("System.Collections.Generic", "SortedList`2"),
    SORTED_LIST_VIEW("System.Collections", "SortedList"),
    {"System.Collections.Frozen", "FrozenDictionary`2", LAYOUT_MAP,
     .parts = {{"_keys", FIELD_REFERENCE},
               {"_values", FIELD_UNLABELLED},
               {"<Comparer>k__BackingField", FIELD_REFERENCE}},
     .is_abstract = true, .items = parallel_items, .ignores_case = parallel_ignores_case,
     .finish = map_finish},
    {"System.Collections", "Hashtable", LAYOUT_MAP,
     .parts = {{"_buckets", FIELD_REFERENCE}, {"_count", FIELD_INT32}}, .items = hashtable_items},
    {"System.Collections.Generic", "OrderedDictionary`2", LAYOUT_MAP,
     .parts = {{"_entries", FIELD_REFERENCE},
               {"_count", FIELD_INT32},
               {"_comparer", FIELD_REFERENCE}},
     .items = ordered_items, .ignores_case = parallel_ignores_case, .finish = map_finish},
    VIEW_OF_WRAPPER("System.Collections", "SyncHashtable", "_table"),
    VIEW_OF_WRAPPER("System.Collections", "SyncSortedList", "_list"),
    VIEW_OF_WRAPPER("System.Collections.ObjectModel", "ReadOnlyDictionary`2", "m_dictionary"),
    {0},
};
