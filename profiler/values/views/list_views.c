/* Arrays, spans and the collections that are shown as arrays. */
#include "profiler/values/reading/redaction.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/views/hash_entries.h"
#include "profiler/values/views/views.h"

static const struct layout foreign_memory =
    LAYOUT_OF_PROBLEM("it belongs to a MemoryManager, whose code would have to run");

/* The first part of most lists is their array, which is read once and bounds all else. */
static bool backing_array(struct reading *reading, struct value list, struct items *out)
{
    return run_of_array(reading, view_part(reading, list, 0), &out->run);
}

static bool list_items(struct reading *reading, struct value list, struct items *out)
{
    uint32_t size;
    return view_count(reading, list, 1, &size) && backing_array(reading, list, out) &&
           items_of_slice(out, 0, size);
}

static bool next_under_key(struct reading *reading, struct items *items, struct value *key,
                           struct value *item)
{
    *key = items->node;
    return items_next_in_run(reading, items, NULL, item);
}

/* GroupBy hands out groupings without their Lookup. Items that come with a key are judged by it. */
static bool grouping_items(struct reading *reading, struct value grouping, struct items *out)
{
    if (!list_items(reading, grouping, out))
        return false;
    out->node = view_part(reading, grouping, 2);
    if (redaction_by_label(reading, out->node))
        out->next = next_under_key;
    return true;
}

static bool stack_items(struct reading *reading, struct value stack, struct items *out)
{
    out->backwards = true;
    return list_items(reading, stack, out);
}

static bool queue_items(struct reading *reading, struct value queue, struct items *out)
{
    uint32_t size, head;
    if (!view_count(reading, queue, 1, &size) || !view_count(reading, queue, 2, &head) ||
        !backing_array(reading, queue, out))
        return false;
    out->count = MIN_OF(size, out->run.length);
    out->start = MIN_OF(head, out->run.length);
    out->next = items_next_in_run;
    return true;
}

/* A default ImmutableArray has no array, and counts as null. */
static struct value resolve_immutable_array(struct reading *reading, struct value value)
{
    struct value array = resolve_reference(reading, view_stored(value, 0));
    if (array.layout->is_bytes)
        return (struct value){value.layout->element, value.address, value.trusted};
    return array;
}

static bool whole_array_items(struct reading *reading, struct value value, struct items *out)
{
    return backing_array(reading, value, out) && items_of_slice(out, 0, UINT32_MAX);
}

/* Only arrays, spans and memories of byte are base64, so this one needs a layout as a list. */
static void finish_immutable_array(const struct view_draft *draft)
{
    draft->layout->element = view_second_layout(
        draft, (struct layout){.kind = LAYOUT_LIST, .name = draft->layout->name});
}

static bool span_items(struct reading *reading, struct value span, struct items *out)
{
    uintptr_t first;
    if (!view_count(reading, span, 1, &out->run.length) ||
        !value_read(reading, view_stored(span, 0), 0, &first, sizeof first))
        return false;
    out->run.first = value_untrusted(span.layout->element, first);
    return items_of_slice(out, 0, UINT32_MAX);
}

static bool run_of_memory(struct reading *reading, struct value memory, struct run *out)
{
    struct value owner = resolve_reference(reading, view_stored(memory, 0));
    struct text text;
    if (owner.layout == &layout_string) {
        if (!value_text(reading, owner, &text))
            return false;
        *out = (struct run){{&layout_char, owner.address + STRING_UNITS_OFFSET, owner.trusted},
                            text.length};
    } else if (!value_is_absent(owner) && owner.layout->view != &view_of_array) {
        return reading_fail(reading, &foreign_memory);
    } else if (!run_of_array(reading, owner, out)) {
        return false;
    }
    /* Text is copied in units of two bytes, whatever unsafe code has put here. */
    return memory.layout->kind != LAYOUT_TEXT || out->length == 0 ||
           out->first.layout->size == sizeof(uint16_t) || reading_fail(reading, &layout_unfamiliar);
}

static bool memory_items(struct reading *reading, struct value memory, struct items *out)
{
    uint32_t index, length;
    return value_read(reading, view_stored(memory, 1), 0, &index, sizeof index) &&
           view_count(reading, memory, 2, &length) && run_of_memory(reading, memory, &out->run) &&
           items_of_slice(out, index & MEMORY_INDEX_MASK, length);
}

static void finish_memory(const struct view_draft *draft)
{
    const struct type *element = view_type_argument(draft);
    draft->layout->is_bytes =
        type_is(element, "System", "Byte") && element->module == modules_core();
    if (type_is(element, "System", "Char") && element->module == modules_core())
        draft->layout->kind = LAYOUT_TEXT;
}

static void finish_span(const struct view_draft *draft)
{
    draft->layout->element = draft->layout->parts[0]->type->element;
    finish_memory(draft);
}

static bool hash_set_items(struct reading *reading, struct value set, struct items *out)
{
    return hash_entries_begin(reading, set, out, hash_entries_next_of_set);
}

/* Its only item is its field. */
static bool single_item(struct reading *reading, struct value list, struct items *out)
{
    (void)reading;
    out->run = (struct run){view_stored(list, 0), 1};
    return items_of_slice(out, 0, 1);
}

#define GENERIC "System.Collections.Generic"
#define SPAN_VIEW(its_name)                                                                        \
    {                                                                                              \
        "System", its_name, LAYOUT_LIST,                                                           \
            .parts = {{"_reference", FIELD_BYREF}, {"_length", FIELD_INT32}}, .items = span_items, \
            .finish = finish_span                                                                  \
    }
#define MEMORY_VIEW(its_name, owner, index, length)                                                \
    {                                                                                              \
        "System", its_name, LAYOUT_LIST,                                                           \
            .parts = {{owner, FIELD_REFERENCE}, {index, FIELD_INT32}, {length, FIELD_INT32}},      \
            .items = memory_items, .finish = finish_memory                                         \
    }

const struct view list_views[] = {
    SPAN_VIEW("Span`1"),
    SPAN_VIEW("ReadOnlySpan`1"),
    MEMORY_VIEW("Memory`1", "_object", "_index", "_length"),
    MEMORY_VIEW("ReadOnlyMemory`1", "_object", "_index", "_length"),
    MEMORY_VIEW("ArraySegment`1", "_array", "_offset", "_count"),
    {GENERIC, "List`1", LAYOUT_LIST, .parts = {{"_items", FIELD_REFERENCE}, {"_size", FIELD_INT32}},
     .items = list_items},
    {"System.Collections", "ArrayList", LAYOUT_LIST,
     .parts = {{"_items", FIELD_REFERENCE}, {"_size", FIELD_INT32}}, .items = list_items},
    {GENERIC, "Stack`1", LAYOUT_LIST,
     .parts = {{"_array", FIELD_REFERENCE}, {"_size", FIELD_INT32}}, .items = stack_items},
    {GENERIC, "Queue`1", LAYOUT_LIST,
     .parts = {{"_array", FIELD_REFERENCE}, {"_size", FIELD_INT32}, {"_head", FIELD_INT32}},
     .items = queue_items},
    {GENERIC, "HashSet`1", LAYOUT_LIST, .parts = HASH_ENTRIES_PARTS, .items = hash_set_items},
    {"System.Linq", "Grouping`2", LAYOUT_LIST,
     .parts = {{"_elements", FIELD_UNLABELLED}, {"_count", FIELD_INT32}, {"_key", FIELD_ANY}},
     .items = grouping_items},
    {"Google.Protobuf.Collections", "RepeatedField`1", LAYOUT_LIST,
     .parts = {{"array", FIELD_REFERENCE}, {"count", FIELD_INT32}}, .items = list_items},
    {"System.Collections.Immutable", "ImmutableArray`1", LAYOUT_WRAPPER,
     .parts = {{"array", FIELD_REFERENCE}}, .resolve = resolve_immutable_array,
     .items = whole_array_items, .finish = finish_immutable_array},
    {"System.Collections.Frozen", "FrozenSet`1", LAYOUT_LIST,
     .parts = {{"_items", FIELD_REFERENCE}}, .is_abstract = true, .items = whole_array_items},
    VIEW_OF_WRAPPER("System.Collections.ObjectModel", "ReadOnlyCollection`1", "list"),
    VIEW_OF_WRAPPER("System.Collections.ObjectModel", "Collection`1", "items"),
    VIEW_OF_WRAPPER("System.Collections.ObjectModel", "ReadOnlySet`1", "_set"),
    VIEW_OF_WRAPPER("System.Collections", "SyncArrayList", "_list"),
    VIEW_OF_WRAPPER("System.Collections", "ReadOnlyArrayList", "_list"),
    VIEW_OF_WRAPPER("System.Collections", "FixedSizeArrayList", "_list"),
    VIEW_OF_WRAPPER("System.Collections", "IListWrapper", "_list"),
    /* What the compiler makes of a collection expression. */
    VIEW_OF_WRAPPER("", "<>z__ReadOnlyArray`1", "_items"),
    VIEW_OF_WRAPPER("", "<>z__ReadOnlyList`1", "_items"),
    {"", "<>z__ReadOnlySingleElementList`1", LAYOUT_LIST, .parts = {{"_item", FIELD_ANY}},
     .items = single_item},
    {0},
};

bool layout_length_offset(const struct layout *layout, uint32_t *offset)
{
    bool is_list = layout->view && layout->view->items == list_items;
    *offset = is_list ? layout->parts[1]->offset : 0;
    return is_list || layout == &layout_string || layout->view == &view_of_array;
}
