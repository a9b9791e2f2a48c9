/* Short forms of what services pass around: commands, HTTP messages, users and queries. */
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/properties.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/reading/view.h"
#include "profiler/values/views/views.h"

#define DATA "System.Data.Common"
#define HTTP "System.Net.Http"
#define CLAIMS "System.Security.Claims"
#define LINQ "System.Linq"

enum {
    MAX_NESTED_COLLECTIONS = 4
};

/* Each provider has fields of its own, which its properties lead to. */

/* A provider makes the collection on first use. */
static struct value command_parameters(struct reading *reading, struct value command)
{
    static struct member_query property = {.name = "DbParameterCollection"};
    static struct field_name field = {.name = "_parameters"};
    return value_field_object(reading, command, &field).layout == &layout_null
               ? value_of(&layout_empty_list)
               : value_property(reading, command, &property);
}

static const struct member command[] = {
    {"CommandText", .path = "CommandText"},
    {"Parameters", .compute = command_parameters},
};

/* SqlClient's getter can also work out an output parameter's value, so it cannot be followed. */
static struct value parameter_value(struct reading *reading, struct value parameter)
{
    static struct member_query property = {.name = "Value"};
    static struct field_name field = {.name = "_value"};
    struct value value = value_property(reading, parameter, &property);
    if (value.layout != &layout_computed)
        return value;
    return value_is_absent(value_field_object(reading, parameter, &field))
               ? value
               : value_field(reading, parameter, &field);
}

static const struct member parameter[] = {
    {"ParameterName", .path = "ParameterName", .is_label = true},
    {"Value", .compute = parameter_value, .secrecy = SECRET_BY_LABEL},
};

static bool may_hold_parameters(struct reading *reading, struct value list)
{
    if (list.layout->kind != LAYOUT_LIST)
        return list.layout == &layout_pending;
    const struct layout *first = value_element(reading, list, 0).layout;
    return first == &layout_null || first == &layout_pending ||
           (first->view && first->view->summary == parameter);
}

/* They are in one of its fields. That may be another such collection, or even this one. */
static struct value resolve_parameters(struct reading *reading, struct value collection)
{
    const struct layout *layout = collection.layout;
    struct value found = value_of(&layout_unfamiliar);
    if (reading->getter_depth++ < MAX_NESTED_COLLECTIONS) {
        for (uint32_t i = 0; i < layout->field_count && found.layout == &layout_unfamiliar; i++) {
            const struct member *field = &layout->fields[i];
            struct value held = value_at(reading, field->type, collection.address + field->offset,
                                         collection.trusted);
            if (reading_step(reading) && may_hold_parameters(reading, held))
                found = held;
        }
    }
    reading->getter_depth--;
    return found;
}

static struct value headers_or_none(struct reading *reading, struct value owner)
{
    struct value headers = view_part(reading, owner, 0);
    return headers.layout == &layout_null ? value_of(&layout_empty_map) : headers;
}

static const struct member request[] = {
    {"Method", .path = "Method"},
    {"RequestUri", .path = "RequestUri"},
    {"Headers", .compute = headers_or_none},
    {"Content", .path = "Content", .optional = true},
};

static const struct member response[] = {
    {"StatusCode", .path = "StatusCode"},
    {"Headers", .compute = headers_or_none},
    {"Content", .path = "_content", .optional = true},
    {"RequestMessage", .path = "RequestMessage", .optional = true},
};

static struct value content_bytes(struct reading *reading, struct value content)
{
    (void)reading;
    return (struct value){content.layout->element, content.address, content.trusted};
}

static bool content_items(struct reading *reading, struct value content, struct items *out)
{
    uint32_t offset, count;
    return run_of_array(reading, view_part(reading, content, 1), &out->run) &&
           view_count(reading, content, 2, &offset) && view_count(reading, content, 3, &count) &&
           items_of_slice(out, offset, count);
}

static void finish_byte_content(const struct view_draft *draft)
{
    draft->layout->element = view_second_layout(
        draft, (struct layout){.kind = LAYOUT_LIST, .name = "byte[]", .is_bytes = true});
}

static const struct member content[] = {
    {"Headers", .compute = headers_or_none},
    {"Body", .compute = content_bytes},
};

static const struct member json_content[] = {
    {"Headers", .compute = headers_or_none},
    {"Value", .path = "Value"},
};

static const struct member media_type[] = {
    {"MediaType", .path = "MediaType"},
    {"Parameters", .path = "_parameters", .optional = true},
};

static const struct member authentication[] = {
    {"Scheme", .path = "Scheme"},
    {"Parameter", .path = "Parameter", .secrecy = SECRET_ALWAYS},
};

/* HttpClient's lists of header values hold one item by itself, and more in an array. */
static bool header_values(struct reading *reading, struct value list, struct items *out)
{
    uint32_t size;
    struct value held = view_part(reading, list, 0);
    out->run = (struct run){view_stored(list, 0), 1};
    return view_count(reading, list, 1, &size) &&
           (held.layout->view != &view_of_array || run_of_array(reading, held, &out->run)) &&
           items_of_slice(out, 0, size);
}

/* Users */

static struct value first_identity(struct reading *reading, struct value user)
{
    return value_element(reading, view_part(reading, user, 0), 0);
}

static const struct member principal[] = {
    {"Identities", .path = "_identities"},
    {"Identity", .compute = first_identity},
};

static struct value is_authenticated(struct reading *reading, struct value identity)
{
    return text_has_units(reading, view_part(reading, identity, 1));
}

/* The value of the first claim whose type is the identity's NameClaimType. */
static struct value identity_name(struct reading *reading, struct value identity)
{
    static struct member_query its_type = {.name = "Type"}, its_value = {.name = "Value"};
    struct items claims;
    struct text wanted;
    struct value key, claim;
    if (!value_text(reading, view_part(reading, identity, 2), &wanted) ||
        !value_items(reading, view_part(reading, identity, 0), &claims))
        return value_of(reading->failure);
    if (!wanted.units)
        return value_of(&layout_computed);
    while (reading_step(reading) && items_next(reading, &claims, &key, &claim)) {
        if (items_key_equals(reading, value_property(reading, claim, &its_type), wanted.units,
                             wanted.length, true))
            return value_property(reading, claim, &its_value);
        if (reading->failure)
            break;
    }
    return value_of(reading->failure ? reading->failure : &layout_null);
}

static const struct member identity[] = {
    {"Name", .compute = identity_name},
    {"AuthenticationType", .path = "AuthenticationType"},
    {"Claims", .path = "_instanceClaims"},
    {"IsAuthenticated", .compute = is_authenticated},
};

static const struct member claim[] = {
    {"Type", .path = "Type", .is_label = true},
    {"Value", .path = "Value", .secrecy = SECRET_BY_LABEL},
};

/* LINQ */

static struct value not_run(struct reading *reading, struct value query)
{
    static const struct layout unrun =
        LAYOUT_OF_PROBLEM("it is a query, whose items exist only when the app runs it");
    (void)reading;
    (void)query;
    return value_of(&unrun);
}

static struct value query_source(struct reading *reading, struct value query)
{
    static struct field_name source = {.name = "_source"};
    return layout_field(query.layout, &source) ? value_field(reading, query, &source)
                                               : value_of(&layout_null);
}

static const struct member query[] = {
    {"Items", .compute = not_run},
    {"Source", .compute = query_source, .optional = true},
};

#define HEADERS                                                                                    \
    {                                                                                              \
        "_headers", FIELD_REFERENCE                                                                \
    }

const struct view service_views[] = {
    {DATA, "DbCommand", LAYOUT_OBJECT, VIEW_SUMMARY(command)},
    {DATA, "DbBatchCommand", LAYOUT_OBJECT, VIEW_SUMMARY(command)},
    {DATA, "DbParameter", LAYOUT_OBJECT, VIEW_SUMMARY(parameter)},
    {DATA, "DbParameterCollection", LAYOUT_WRAPPER, .trusts_subclasses = true,
     .resolve = resolve_parameters},
    {HTTP, "HttpRequestMessage", LAYOUT_OBJECT, .parts = {HEADERS}, VIEW_SUMMARY(request)},
    {HTTP, "HttpResponseMessage", LAYOUT_OBJECT, .parts = {HEADERS}, VIEW_SUMMARY(response)},
    {HTTP, "HttpContent", LAYOUT_OBJECT, .parts = {HEADERS}, .summary = content,
     .summary_count = 1},
    {HTTP, "ByteArrayContent", LAYOUT_OBJECT,
     .parts = {HEADERS,
               {"_content", FIELD_REFERENCE},
               {"_offset", FIELD_INT32},
               {"_count", FIELD_INT32}},
     .items = content_items, VIEW_SUMMARY(content), .finish = finish_byte_content},
    {HTTP ".Json", "JsonContent", LAYOUT_OBJECT, .parts = {HEADERS}, VIEW_SUMMARY(json_content)},
    VIEW_OF_WRAPPER(HTTP, "HttpMethod", "_method"),
    {HTTP ".Headers", "MediaTypeHeaderValue", LAYOUT_OBJECT, VIEW_SUMMARY(media_type)},
    {HTTP ".Headers", "AuthenticationHeaderValue", LAYOUT_OBJECT, VIEW_SUMMARY(authentication)},
    {HTTP ".Headers", "ObjectCollection`1", LAYOUT_LIST,
     .parts = {{"_items", FIELD_REFERENCE}, {"_size", FIELD_INT32}}, .items = header_values},
    {CLAIMS, "ClaimsPrincipal", LAYOUT_OBJECT, .parts = {{"_identities", FIELD_REFERENCE}},
     VIEW_SUMMARY(principal), .unshown_count = 1},
    {CLAIMS, "ClaimsIdentity", LAYOUT_OBJECT,
     .parts = {{"_instanceClaims", FIELD_REFERENCE},
               {"_authenticationType", FIELD_REFERENCE},
               {"_nameClaimType", FIELD_REFERENCE}},
     VIEW_SUMMARY(identity), .unshown_count = 1},
    {CLAIMS, "Claim", LAYOUT_OBJECT, VIEW_SUMMARY(claim)},
    {LINQ, "Iterator`1", LAYOUT_OBJECT, VIEW_SUMMARY(query)},
    {LINQ, "OrderedEnumerable`1", LAYOUT_OBJECT, VIEW_SUMMARY(query)},
    {LINQ, "GroupedEnumerable`2", LAYOUT_OBJECT, VIEW_SUMMARY(query)},
    {LINQ, "GroupedEnumerable`3", LAYOUT_OBJECT, VIEW_SUMMARY(query)},
    {"Google.Protobuf", "ByteString", LAYOUT_WRAPPER, .parts = {{"bytes", FIELD_ANY}},
     .resolve = view_first_part},
    {0},
};
