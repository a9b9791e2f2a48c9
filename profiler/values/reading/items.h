/* The contents of a LAYOUT_LIST or LAYOUT_MAP value. The rules of access.h hold. Other threads may
 * be changing it, so `count` and the items can disagree, but nothing outside it is ever read. */
#pragma once

#include "profiler/values/reading/access.h"
#include "profiler/values/reading/view.h"

/* Adjacent elements. */
struct run {
    struct value first; /* as stored: its layout is the elements' declared type */
    uint32_t length;
};

struct items;

typedef bool items_next_function(struct reading *reading, struct items *items, struct value *key,
                                 struct value *item);

/* Private, but for `count`. */
struct items {
    uint32_t count;
    items_next_function *next;
    struct run run;
    uint32_t position, start, given;
    bool backwards;
    struct value owner, node, branch;
    uint64_t path, branch_path;
};

/* False sets reading->failure. */
bool value_items(struct reading *reading, struct value collection, struct items *out);

/* `key` is set in a map only, and the item under a secret key is redacted. When this is false,
 * reading->failure is NULL at the end, and otherwise says why the rest cannot be had. */
bool items_next(struct reading *reading, struct items *items, struct value *key,
                struct value *item);

/* Of a list. Null if there is no such element. */
struct value value_element(struct reading *reading, struct value list, uint32_t index);

/* Of a map, by a search from end to end that ignores the case of ASCII letters where the map does.
 * Null if there is no such key. For keys that are not text, use items_next. */
struct value value_under_key(struct reading *reading, struct value map, const uint16_t *key,
                             uint32_t key_length);

/* For views. */

/* All the elements of a one-dimensional array, or none for null. */
bool run_of_array(struct reading *reading, struct value array, struct run *out);
/* As stored. `index` is less than the length. */
static inline struct value run_at(const struct run *run, uint32_t index)
{
    struct value element = run->first;
    element.address += (size_t)index * element.layout->size;
    return element;
}

/* Makes the items those of out->run from `start` on, as many of `count` as it has. */
bool items_of_slice(struct items *out, uint32_t start, uint32_t count);
items_next_function items_next_in_run;

/* `item` is a KeyValuePair, and becomes its value. Always true. */
bool items_split_pair(struct reading *reading, struct value *key, struct value *item);

/* False with no failure means that they differ. */
bool items_key_equals(struct reading *reading, struct value key, const uint16_t *wanted,
                      uint32_t length, bool ignore_case);

/* For a collection that makes its store on first use. */
extern const struct layout layout_empty_list, layout_empty_map;

/* Where a string, array or list keeps its length as a plain int. False for any other type. */
bool layout_length_offset(const struct layout *layout, uint32_t *offset);

extern const struct view view_of_array, view_of_inline_array;
