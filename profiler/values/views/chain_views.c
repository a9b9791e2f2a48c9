/* Collections whose nodes or segments link to one another. */
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/view.h"
#include "profiler/values/views/map_views.h"
#include "profiler/values/views/views.h"

#include <string.h>

#define CONCURRENT "System.Collections.Concurrent"

struct chain {
    struct field_name item, next;
};

static bool next_in_chain(struct reading *reading, struct items *items, struct chain *chain,
                          struct value *item)
{
    if (items->position++ >= items->count || items->node.layout == &layout_null)
        return reading_fail(reading, NULL);
    if (value_is_absent(items->node))
        return reading_fail(reading, items->node.layout);
    *item = value_field(reading, items->node, &chain->item);
    items->node = value_field(reading, items->node, &chain->next);
    return true;
}

static bool count_chain(struct reading *reading, struct items *out, struct chain *chain)
{
    struct value node = out->node;
    for (; !value_is_absent(node); node = value_field(reading, node, &chain->next), out->count++)
        if (!reading_step(reading))
            return false;
    return node.layout == &layout_null || reading_fail(reading, node.layout);
}

#define DEFINE_CHAIN(kind, its_item, its_next)                                                     \
    static struct chain kind = {{.name = (its_item)}, {.name = (its_next)}};                       \
    static bool next_in_##kind(struct reading *reading, struct items *items, struct value *key,    \
                               struct value *item)                                                 \
    {                                                                                              \
        (void)key;                                                                                 \
        return next_in_chain(reading, items, &(kind), item);                                       \
    }

DEFINE_CHAIN(linked_list, "item", "next")
DEFINE_CHAIN(concurrent_stack, "_value", "_next")
DEFINE_CHAIN(fsharp_list, "head", "tail")

static bool linked_list_items(struct reading *reading, struct value list, struct items *out)
{
    out->node = view_part(reading, list, 0);
    out->next = next_in_linked_list;
    return view_count(reading, list, 1, &out->count);
}

static bool concurrent_stack_items(struct reading *reading, struct value stack, struct items *out)
{
    out->node = view_part(reading, stack, 0);
    out->next = next_in_concurrent_stack;
    return count_chain(reading, out, &concurrent_stack);
}

/* It ends in the empty list, which is a node too. */
static bool fsharp_list_items(struct reading *reading, struct value list, struct items *out)
{
    out->node = list;
    out->next = next_in_fsharp_list;
    bool counted = count_chain(reading, out, &fsharp_list);
    out->count--;
    return counted;
}

/* ConcurrentQueue. A segment is a ring of slots, and its Head and Tail count on without end. Once
 * it is frozen, its Tail has twice the number of slots added to it. */

static bool enter_segment(struct reading *reading, struct value segment, struct items *items)
{
    static struct field_name slots = {.name = "_slots"}, ends = {.name = "_headAndTail"},
                             its_head = {.name = "Head"}, its_tail = {.name = "Tail"};
    struct value both = value_field(reading, segment, &ends);
    int64_t head, tail;
    if (!reading_step(reading) ||
        !run_of_array(reading, value_field(reading, segment, &slots), &items->run) ||
        !value_integer(reading, value_field(reading, both, &its_head), &head) ||
        !value_integer(reading, value_field(reading, both, &its_tail), &tail))
        return false;
    uint32_t length = items->run.length, used = (uint32_t)(tail - head);
    items->node = segment;
    items->start = (uint32_t)head;
    items->position = 0;
    items->given = MIN_OF(used >= 2 * length ? used - 2 * length : used, length);
    return true;
}

static bool enter_next_segment(struct reading *reading, struct items *items)
{
    static struct field_name next = {.name = "_nextSegment"};
    struct value segment = value_field(reading, items->node, &next);
    return segment.layout == &layout_null ? reading_fail(reading, NULL)
                                          : enter_segment(reading, segment, items);
}

static bool next_in_queue(struct reading *reading, struct items *items, struct value *key,
                          struct value *item)
{
    static struct field_name held = {.name = "Item"};
    (void)key;
    while (items->position == items->given)
        if (!enter_next_segment(reading, items))
            return false;
    uint32_t place = (items->start + items->position++) % items->run.length;
    *item = value_field(reading, run_at(&items->run, place), &held);
    return true;
}

static bool concurrent_queue_items(struct reading *reading, struct value queue, struct items *out)
{
    out->next = next_in_queue;
    if (!enter_segment(reading, view_part(reading, queue, 0), out))
        return false;
    struct items rest = *out;
    do
        out->count += rest.given;
    while (enter_next_segment(reading, &rest));
    return !reading->failure;
}

/* A Lookup's groupings make a ring, and it holds the last. */

static bool next_grouping(struct reading *reading, struct items *items, struct value *key,
                          struct value *item)
{
    static struct field_name next = {.name = "_next"}, its_key = {.name = "_key"};
    if (items->position++ >= items->count)
        return reading_fail(reading, NULL);
    *item = items->node = value_field(reading, items->node, &next);
    *key = value_field(reading, items->node, &its_key);
    return true;
}

static bool lookup_items(struct reading *reading, struct value lookup, struct items *out)
{
    out->node = view_part(reading, lookup, 0);
    out->next = next_grouping;
    return view_count(reading, lookup, 1, &out->count);
}

static bool lookup_ignores_case(struct reading *reading, struct value lookup)
{
    return map_comparer_ignores_case(reading, view_part(reading, lookup, 2));
}

/* Protobuf's MapField keeps a LinkedList of pairs. */

static bool next_linked_pair(struct reading *reading, struct items *items, struct value *key,
                             struct value *item)
{
    return next_in_chain(reading, items, &linked_list, item) &&
           items_split_pair(reading, key, item);
}

static bool map_field_items(struct reading *reading, struct value map, struct items *out)
{
    if (!value_items(reading, view_part(reading, map, 0), out))
        return false;
    if (out->next != next_in_linked_list)
        return reading_fail(reading, &layout_unfamiliar);
    out->next = next_linked_pair;
    return true;
}

const struct view chain_views[] = {
    {"System.Collections.Generic", "LinkedList`1", LAYOUT_LIST,
     .parts = {{"head", FIELD_REFERENCE}, {"count", FIELD_INT32}}, .items = linked_list_items},
    {CONCURRENT, "ConcurrentStack`1", LAYOUT_LIST, .parts = {{"_head", FIELD_REFERENCE}},
     .items = concurrent_stack_items},
    {CONCURRENT, "ConcurrentQueue`1", LAYOUT_LIST, .parts = {{"_head", FIELD_REFERENCE}},
     .items = concurrent_queue_items},
    {"System.Linq", "Lookup`2", LAYOUT_MAP,
     .parts = {{"_lastGrouping", FIELD_REFERENCE},
               {"_count", FIELD_INT32},
               {"_comparer", FIELD_REFERENCE}},
     .trusts_subclasses = true, .items = lookup_items, .ignores_case = lookup_ignores_case,
     .finish = map_finish},
    {"Microsoft.FSharp.Collections", "FSharpList`1", LAYOUT_LIST,
     .parts = {{"head", FIELD_ANY}, {"tail", FIELD_REFERENCE}}, .items = fsharp_list_items},
    {"Google.Protobuf.Collections", "MapField`2", LAYOUT_MAP, .parts = {{"list", FIELD_REFERENCE}},
     .items = map_field_items, .finish = map_finish},
    {0},
};
