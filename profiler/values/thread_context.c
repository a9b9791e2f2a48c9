#include "profiler/values/thread_context.h"

#include "profiler/values/reading/items.h"
#include "profiler/values/reading/resolve.h"

enum {
    MAX_ASYNC_LOCALS = 256
};

struct value thread_context_name(struct reading *reading, struct value thread)
{
    static struct field_name name = {.name = "_name"};
    return value_field(reading, thread, &name);
}

static bool holds_activity(struct value async_local)
{
    return strcmp(async_local.layout->name,
                  "System.Threading.AsyncLocal<System.Diagnostics.Activity>") == 0;
}

/* NULL as the layout means that this pair is another AsyncLocal's. */
static struct value activity_in_pair(struct reading *reading, struct value pair)
{
    static struct field_name key = {.name = "key"}, value = {.name = "value"};
    return holds_activity(value_field(reading, pair, &key)) ? value_field(reading, pair, &value)
                                                            : value_of(NULL);
}

static struct value activity_in_collection(struct reading *reading, struct value collection)
{
    struct items items;
    struct value key, item, found = value_of(NULL);
    if (!value_items(reading, collection, &items))
        return found;
    for (int i = 0; !found.layout && i < MAX_ASYNC_LOCALS; i++) {
        if (!items.next(reading, &items, &key, &item))
            break;
        if (collection.layout->kind == LAYOUT_LIST)
            found = activity_in_pair(reading, item);
        else if (holds_activity(key))
            found = item;
    }
    return found;
}

/* By its size, the map of an execution context has a field for each pair, or an array of pairs, or
 * is a Dictionary. */
static struct value activity_in_map(struct reading *reading, struct value map)
{
    if (map.layout->kind == LAYOUT_MAP)
        return activity_in_collection(reading, map);
    struct value found = value_of(NULL);
    for (uint32_t i = 0; !found.layout && i < map.layout->field_count; i++) {
        const struct member *field = &map.layout->fields[i];
        struct value held =
            value_at(reading, field->type, map.address + field->offset, map.trusted);
        found = held.layout->kind == LAYOUT_LIST ? activity_in_collection(reading, held)
                                                 : activity_in_pair(reading, held);
    }
    return found;
}

struct value thread_context_trace_id(struct reading *reading, struct value thread)
{
    static struct field_name context = {.name = "_executionContext"},
                             locals = {.name = "m_localValues"}, trace_id = {.name = "_traceId"};
    struct value current = value_field(reading, thread, &context);
    if (value_is_absent(current))
        return current;
    struct value activity = activity_in_map(reading, value_field(reading, current, &locals));
    return activity.layout ? value_field(reading, activity, &trace_id) : value_of(&layout_null);
}
