#include "profiler/values/thread_context.h"

#include "profiler/shared/wire/requests.h"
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

/* A search among the AsyncLocals of one type. */
struct search {
    struct reading *reading;
    const char *type;
    bool (*take)(struct search *search, struct value value); /* true ends the search */
    struct value activity;
    uint64_t tag;
};

static bool visit_pair(struct search *search, struct value pair)
{
    static struct field_name key = {.name = "key"}, value = {.name = "value"};
    return strcmp(value_field(search->reading, pair, &key).layout->name, search->type) == 0 &&
           search->take(search, value_field(search->reading, pair, &value));
}

static bool visit_collection(struct search *search, struct value collection)
{
    struct items items;
    struct value key, item;
    bool has_items = value_items(search->reading, collection, &items);
    for (int i = 0; has_items && i < MAX_ASYNC_LOCALS; i++) {
        if (!items.next(search->reading, &items, &key, &item))
            break;
        if (collection.layout->kind == LAYOUT_LIST
                ? visit_pair(search, item)
                : strcmp(key.layout->name, search->type) == 0 && search->take(search, item))
            return true;
    }
    return false;
}

/* By its size, the map of an execution context has a field for each pair, or an array of pairs, or
 * is a Dictionary. */
static void visit_async_locals(struct search *search, struct value thread)
{
    static struct field_name context = {.name = "_executionContext"},
                             locals = {.name = "m_localValues"};
    struct reading *reading = search->reading;
    struct value map = value_field(reading, value_field(reading, thread, &context), &locals);
    if (map.layout->kind == LAYOUT_MAP) {
        visit_collection(search, map);
        return;
    }
    for (uint32_t i = 0; i < map.layout->field_count; i++) {
        const struct member *field = &map.layout->fields[i];
        struct value held =
            value_at(reading, field->type, map.address + field->offset, map.trusted);
        if (held.layout->kind == LAYOUT_LIST ? visit_collection(search, held)
                                             : visit_pair(search, held))
            return;
    }
}

static bool take_activity(struct search *search, struct value value)
{
    search->activity = value;
    return true;
}

struct value thread_context_trace_id(struct reading *reading, struct value thread)
{
    static struct field_name trace_id = {.name = "_traceId"};
    struct search search = {reading, "System.Threading.AsyncLocal<System.Diagnostics.Activity>",
                            take_activity, .activity = value_of(&layout_null)};
    visit_async_locals(&search, thread);
    return value_field(reading, search.activity, &trace_id);
}

/* A server that was started inside a request has that one's tag as well. */
static bool take_tag(struct search *search, struct value value)
{
    uint64_t number;
    if (value.layout->kind == LAYOUT_INTEGER && value_bits(search->reading, value, &number) &&
        request_tag_is_valid(number))
        search->tag = MAX_OF(search->tag, number);
    return false;
}

uint64_t thread_context_request_tag(struct reading *reading, struct value thread)
{
    struct search search = {reading, "System.Threading.AsyncLocal<object>", .take = take_tag};
    visit_async_locals(&search, thread);
    return search.tag;
}
