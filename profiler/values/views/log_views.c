/* The states that ILogger is given. Each is shown as it enumerates itself: its values under their
 * names in the message's template, which hides those of secrets, and then the template. */
#include "profiler/values/reading/items.h"
#include "profiler/values/views/views.h"

#define LOGGING "Microsoft.Extensions.Logging"

enum {
    FORMATTER,
    VALUES,
    MESSAGE,
};

static bool has_array(struct value state)
{
    return state.layout->view->parts[VALUES].name != NULL;
}

static struct value names_of(struct reading *reading, struct value state)
{
    static struct field_name names = {.name = "_valueNames"};
    return value_field(reading, view_part(reading, state, FORMATTER), &names);
}

static struct value value_at_place(struct reading *reading, struct value state, uint32_t place)
{
    static struct field_name fields[] = {{.name = "_value0"}, {.name = "_value1"},
                                         {.name = "_value2"}, {.name = "_value3"},
                                         {.name = "_value4"}, {.name = "_value5"}};
    if (has_array(state))
        return value_element(reading, view_part(reading, state, VALUES), place);
    return place < COUNT_OF(fields) ? value_field(reading, state, &fields[place])
                                    : value_of(&layout_unfamiliar);
}

static bool next_value(struct reading *reading, struct items *items, struct value *key,
                       struct value *item)
{
    static struct field_name format = {.name = VIEW_BACKING("OriginalFormat")};
    DEFINE_LITERAL(format_key, u"{OriginalFormat}");
    struct value state = items->owner;
    if (items->position == items->count)
        return reading_fail(reading, NULL);
    uint32_t place = items->position++;
    if (items->position < items->count) {
        *key = value_element(reading, names_of(reading, state), place);
        *item = value_at_place(reading, state, place);
        return true;
    }
    *key = value_of_literal(&format_key);
    *item = has_array(state) ? view_part(reading, state, MESSAGE)
                             : value_field(reading, view_part(reading, state, FORMATTER), &format);
    return true;
}

/* A message with no values has no formatter. */
static bool state_items(struct reading *reading, struct value state, struct items *out)
{
    struct value names = names_of(reading, state);
    struct items listed = {0};
    if (names.layout != &layout_null && names.layout->kind != LAYOUT_LIST)
        return reading_fail(reading, value_surprise(names));
    if (names.layout != &layout_null && !value_items(reading, names, &listed))
        return false;
    out->count = listed.count + 1;
    out->next = next_value;
    return true;
}

static void finish_state(const struct view_draft *draft)
{
    draft->layout->has_plain_keys = true;
}

#define DEFINED_MESSAGE_VIEW(its_name)                                                             \
    {                                                                                              \
        LOGGING, its_name, LAYOUT_MAP, .parts = {{"_formatter", FIELD_REFERENCE}},                 \
                                       .items = state_items, .finish = finish_state                \
    }

const struct view log_views[] = {
    {LOGGING, "FormattedLogValues", LAYOUT_MAP,
     .parts = {{"_formatter", FIELD_REFERENCE},
               {"_values", FIELD_UNLABELLED},
               {"_originalMessage", FIELD_REFERENCE}},
     .items = state_items, .finish = finish_state},
    DEFINED_MESSAGE_VIEW("LogValues"),
    DEFINED_MESSAGE_VIEW("LogValues`1"),
    DEFINED_MESSAGE_VIEW("LogValues`2"),
    DEFINED_MESSAGE_VIEW("LogValues`3"),
    DEFINED_MESSAGE_VIEW("LogValues`4"),
    DEFINED_MESSAGE_VIEW("LogValues`5"),
    DEFINED_MESSAGE_VIEW("LogValues`6"),
    {0},
};
