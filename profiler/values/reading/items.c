#include "profiler/values/reading/items.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/values/reading/redaction.h"
#include "profiler/values/reading/secret_values.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/reading/view.h"

enum {
    COMPARED_UNITS = 64
};

bool run_of_array(struct reading *reading, struct value array, struct run *out)
{
    *out = (struct run){.first = value_of(&layout_null)};
    if (array.layout == &layout_null)
        return true;
    if (array.layout->view != &view_of_array)
        return reading_fail(reading, value_surprise(array));
    out->first = (struct value){array.layout->element, array.address + array.layout->data_offset,
                                array.trusted};
    return value_read(reading, array, 0, &out->length, sizeof out->length);
}

bool items_of_slice(struct items *out, uint32_t start, uint32_t count)
{
    start = MIN_OF(start, out->run.length);
    out->count = MIN_OF(count, out->run.length - start);
    out->run = (struct run){run_at(&out->run, start), out->count};
    out->next = items_next_in_run;
    return true;
}

/* A queue starts in the middle and wraps around, and a stack gives its last element first. */
static struct value element_in_run(struct reading *reading, const struct items *items,
                                   uint32_t index)
{
    uint64_t place = (uint64_t)items->start + (items->backwards ? items->count - 1 - index : index);
    if (place >= items->run.length)
        place -= items->run.length;
    struct value stored = run_at(&items->run, (uint32_t)place);
    return value_at(reading, stored.layout, stored.address, stored.trusted);
}

bool items_next_in_run(struct reading *reading, struct items *items, struct value *key,
                       struct value *item)
{
    (void)key;
    if (items->position == items->count)
        return reading_fail(reading, NULL);
    *item = element_in_run(reading, items, items->position++);
    return true;
}

bool items_split_pair(struct reading *reading, struct value *key, struct value *item)
{
    static struct field_name its_key = {.name = "key"}, its_value = {.name = "value"};
    *key = value_field(reading, *item, &its_key);
    *item = value_field(reading, *item, &its_value);
    return true;
}

static bool no_items(struct reading *reading, struct value collection, struct items *out)
{
    (void)collection;
    return run_of_array(reading, value_of(&layout_null), &out->run) && items_of_slice(out, 0, 0);
}

static const struct view of_nothing = {.items = no_items};
const struct layout layout_empty_list = {.kind = LAYOUT_LIST, .name = "", .view = &of_nothing};
const struct layout layout_empty_map = {
    .kind = LAYOUT_MAP, .name = "", .view = &of_nothing, .has_plain_keys = true};

bool value_items(struct reading *reading, struct value collection, struct items *out)
{
    const struct view *view = collection.layout->view;
    *out = (struct items){.owner = collection};
    if (!view || !view->items)
        return reading_fail(reading, value_surprise(collection));
    return view->items(reading, collection, out);
}

bool items_next(struct reading *reading, struct items *items, struct value *key, struct value *item)
{
    struct value own_key = {0};
    if (!items->next(reading, items, &own_key, item))
        return false;
    if (own_key.layout) {
        *item = redaction_apply_to_part(reading, redaction_by_label(reading, own_key), *item);
        *key = own_key;
    }
    return true;
}

static struct value value_of_failure(const struct reading *reading)
{
    return value_of(reading->failure ? reading->failure : &layout_null);
}

struct value value_element(struct reading *reading, struct value list, uint32_t index)
{
    struct items items;
    struct value key, item;
    if (!value_items(reading, list, &items))
        return value_of_failure(reading);
    if (index >= items.count)
        return value_of(&layout_null);
    if (items.next == items_next_in_run) {
        const struct layout *bar = secret_values_in_run(reading, &items.run, index, index + 1);
        return bar ? value_of(bar) : element_in_run(reading, &items, index);
    }
    for (uint32_t i = 0; i <= index; i++)
        if (!reading_step(reading) || !items_next(reading, &items, &key, &item))
            return value_of_failure(reading);
    return item;
}

bool items_key_equals(struct reading *reading, struct value key, const uint16_t *wanted,
                      uint32_t length, bool ignore_case)
{
    struct text text;
    if (value_is_absent(key) && key.layout != &layout_null)
        return reading_fail(reading, key.layout);
    if (key.layout->kind != LAYOUT_TEXT)
        return reading_fail(reading, NULL);
    if (!value_text(reading, key, &text))
        return false;
    if (text.length != length)
        return reading_fail(reading, NULL);
    for (uint32_t start = 0; start < length; start += COMPARED_UNITS) {
        uint16_t units[COMPARED_UNITS];
        uint32_t count = MIN_OF(length - start, COMPARED_UNITS);
        if (!text_copy(reading, &text, start, count, units))
            return false;
        for (uint32_t i = 0; i < count; i++)
            if (ascii_folded(units[i], ignore_case) != ascii_folded(wanted[start + i], ignore_case))
                return reading_fail(reading, NULL);
    }
    return true;
}

struct value value_under_key(struct reading *reading, struct value map, const uint16_t *key,
                             uint32_t key_length)
{
    struct items items;
    if (!value_items(reading, map, &items))
        return value_of_failure(reading);
    bool asked_before = reading->asked;
    bool ignore_case =
        map.layout->view->ignores_case && map.layout->view->ignores_case(reading, map);
    if (reading->asked && !asked_before)
        return value_of(&layout_pending);

    struct value found = value_of(&layout_null), item;
    while (reading_step(reading) && items.next(reading, &items, &found, &item)) {
        if (items_key_equals(reading, found, key, key_length, ignore_case))
            return redaction_apply(redaction_is_secret(key, key_length) ? &layout_redacted : NULL,
                                   item);
        if (reading->failure)
            break;
    }
    return value_of_failure(reading);
}

static bool array_items(struct reading *reading, struct value array, struct items *out)
{
    return run_of_array(reading, array, &out->run) && items_of_slice(out, 0, UINT32_MAX);
}

static bool inline_array_items(struct reading *reading, struct value array, struct items *out)
{
    (void)reading;
    out->run = (struct run){{array.layout->element, array.address, array.trusted},
                            array.layout->inline_length};
    return items_of_slice(out, 0, UINT32_MAX);
}

const struct view view_of_array = {.kind = LAYOUT_LIST, .items = array_items};
const struct view view_of_inline_array = {.kind = LAYOUT_LIST, .items = inline_array_items};
