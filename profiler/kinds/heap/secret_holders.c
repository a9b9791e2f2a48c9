#include "profiler/kinds/heap/secret_holders.h"

#include "profiler/values/reading/items.h"
#include "profiler/values/reading/redaction.h"

enum {
    MAX_LEARNED = 2048,
    SURVEYED_OBJECTS = 64,
};

/* They outlast a capture, since the next is often the same with another condition, and then needs
 * no second pause. They are only compared, so one that has been unloaded does no harm. */
static class_id learned[MAX_LEARNED];
static uint32_t learned_count;

static bool is_learned(class_id id)
{
    for (uint32_t i = 0; i < learned_count; i++)
        if (learned[i] == id)
            return true;
    return false;
}

/* The field of a map's or a grouping's values is closed to paths, but the keys decide which of them
 * are secrets. NULL if there is none. */
static const struct member *unlabelled_field(const struct layout *layout)
{
    for (int i = 0; layout->parts && i < VIEW_MAX_PARTS; i++)
        if (layout->view->parts[i].type == FIELD_UNLABELLED)
            return layout->parts[i];
    return NULL;
}

static bool has_labels(const struct layout *layout)
{
    return (layout->kind == LAYOUT_MAP || unlabelled_field(layout)) && !layout->has_no_labels;
}

static bool is_guarded(const struct layout *owner, const struct member *field)
{
    return field->secrecy != SECRET_NEVER && field != unlabelled_field(owner) &&
           (field->type->kind < LAYOUT_BOOL || field->type->kind >= LAYOUT_TEXT);
}

static bool is_array(const struct layout *layout)
{
    return layout->view == &view_of_array || layout->view == &view_of_inline_array;
}

static bool may_hide(const struct layout *layout)
{
    for (uint32_t i = 0; i < layout->field_count; i++)
        if (is_guarded(layout, &layout->fields[i]) || may_hide(layout->fields[i].type))
            return true;
    return layout->kind == LAYOUT_REDACTED || has_labels(layout) ||
           (is_array(layout) && may_hide(layout->element));
}

void secret_holders_learn(const struct heap_snapshot *snapshot)
{
    const struct census *census = snapshot->census;
    if (snapshot->pauses == 1)
        learned_count = 0;
    for (uint32_t i = 0; i < census->type_count && learned_count < MAX_LEARNED; i++) {
        const struct census_type *type = &census->types[i];
        if (type->is_holder && (type->is_searched || !type->is_judged) && !is_learned(type->id))
            learned[learned_count++] = type->id;
    }
}

struct search {
    const struct frame *frame;
    struct marker *marker;
    bool hides_all, lacks_layouts;
};

/* A map may have more keys of System.Type than could be named in one capture. */
static struct reading reading_for(const struct search *search)
{
    struct reading reading = reading_of(search->frame);
    reading.names_no_types = true;
    return reading;
}

/* What stands in for a barred value has no address, unlike a value whose own layout is pending. */
static void search_field(struct search *search, struct value owner, const struct member *field)
{
    struct reading reading = reading_for(search);
    struct value value = value_member(&reading, owner, field);
    if (!value_is_absent(value) || value.layout->kind == LAYOUT_NULL || value.address)
        return;
    marker_hide_within(search->marker, owner.address + field->offset, field->type->size);
    search->lacks_layouts |= value.layout == &layout_pending;
}

/* A struct may lie in place or in a box. What a sure map keeps outside the heap must not be read.
 */
static void hide_item(struct search *search, struct value map, struct value item)
{
    if (!item.address || (map.trusted && !item.trusted))
        return;
    marker_hide(search->marker, item.address - OBJECT_FIELDS_OFFSET);
    marker_hide_within(search->marker, item.address, item.layout->size);
}

/* Each item gets a new budget, and so does each long stretch of empty buckets. */
static void search_map(struct search *search, struct value map)
{
    struct reading reading = reading_for(search);
    struct items items;
    bool has_more = value_items(&reading, map, &items);
    if (has_more && items.next == items_next_in_run) /* a grouping under a plain key */
        return;
    for (uint32_t left = items.count; has_more && left > 0 && marker_goes_on(search->marker);) {
        struct value key = value_of(&layout_null), item;
        const uint32_t position = items.position;
        reading = reading_for(search);
        if (!items.next(&reading, &items, &key, &item)) {
            has_more = reading.failure == &layout_too_costly && items.position != position;
            continue;
        }
        left--;
        const struct layout *bar = redaction_by_label(&reading, key);
        search->lacks_layouts |= bar == &layout_pending;
        if (bar)
            hide_item(search, map, item);
        if (bar && reading.wrapper.layout && reading.unwrapped.address == item.address)
            hide_item(search, map, reading.wrapper);
    }
    if (!has_more && reading.failure && reading.failure != &layout_null) {
        search->hides_all = true;
        search->lacks_layouts |= reading.failure == &layout_pending;
    }
}

static void search_value(struct search *search, struct value value);

static void search_elements(struct search *search, struct value array)
{
    struct reading reading = reading_of(search->frame);
    struct items items;
    search->hides_all |= !value_items(&reading, array, &items);
    for (uint32_t i = 0; i < items.count && marker_goes_on(search->marker); i++)
        search_value(search, run_at(&items.run, i));
}

static void search_value(struct search *search, struct value value)
{
    const struct layout *layout = value.layout;
    if (layout->kind == LAYOUT_REDACTED)
        marker_hide_within(search->marker, value.address, layout->size);
    if (has_labels(layout))
        search_map(search, value);
    if (is_array(layout) && may_hide(layout->element))
        search_elements(search, value);
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const struct member *field = &layout->fields[i];
        if (is_guarded(layout, field))
            search_field(search, value, field);
        search_value(search,
                     (struct value){field->type, value.address + field->offset, value.trusted});
    }
}

void secret_holders_search(struct heap_job *job, const struct live_object *holder)
{
    struct census_type *type = holder->type;
    if (type->count > 1 && !type->is_searched)
        return;
    const struct layout *layout = lookup_find(&layouts_by_class, type->id);
    if (type->count == 1 && layout) {
        /* Many hold their own kind, and to learn that from the folds would take another pause. */
        bool may_hold_itself = type->is_wanted && layout->kind == LAYOUT_OBJECT;
        bool hides = may_hide(layout);
        type->is_searched = hides && (may_hold_itself || is_learned(type->id));
        type->is_judged = type->is_searched || !hides;
    }
    if (!type->is_searched)
        return;
    struct search search = {&job->frame, holder->marker,
                            .hides_all = !layout || layout->kind == LAYOUT_REDACTED};
    if (!search.hides_all)
        search_value(&search, (struct value){layout, holder->address + OBJECT_FIELDS_OFFSET,
                                             holder->is_sure});
    if (search.hides_all)
        marker_hide_within(holder->marker, holder->address, holder->size - sizeof(uintptr_t));
    struct findings *findings = &job->snapshot.census->findings;
    findings->lacks_layouts |= search.lacks_layouts;
    if (search.lacks_layouts && type->count == 1)
        findings_survey(findings, holder->address, holder->is_sure, SURVEYED_OBJECTS);
}
