/* The headers of HttpClient, and the headers and the parts of a URL of ASP.NET Core. */
#include "profiler/values/reading/properties.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/views/map_views.h"
#include "profiler/values/views/views.h"

#define CLIENT_HEADERS "System.Net.Http.Headers"
#define ASP_NET "Microsoft.AspNetCore.Http"
#define KESTREL "Microsoft.AspNetCore.Server.Kestrel.Core.Internal.Http"

static bool always(struct reading *reading, struct value map)
{
    (void)reading;
    (void)map;
    return true;
}

static void finish_headers(const struct view_draft *draft)
{
    draft->layout->has_plain_keys = true;
}

static bool next_pair(struct reading *reading, struct items *items, struct field_name names[2],
                      struct value *key, struct value *item)
{
    struct value pair;
    if (!items_next_in_run(reading, items, NULL, &pair))
        return false;
    *key = value_field(reading, pair, &names[0]);
    *item = value_field(reading, pair, &names[1]);
    return true;
}

/* The store is an array of pairs until there are many, and then a Dictionary. */
static bool store_items(struct reading *reading, struct value owner, struct value store,
                        items_next_function *next, struct items *out)
{
    uint32_t count;
    if (store.layout->kind == LAYOUT_MAP)
        return value_items(reading, store, out);
    if (!view_count(reading, owner, 1, &count) || !run_of_array(reading, store, &out->run))
        return false;
    items_of_slice(out, 0, count);
    out->next = next;
    return true;
}

/* ASP.NET Core's query */

static bool next_query_pair(struct reading *reading, struct items *items, struct value *key,
                            struct value *item)
{
    static struct field_name names[] = {{.name = "key"}, {.name = "value"}};
    return next_pair(reading, items, names, key, item);
}

static bool query_items(struct reading *reading, struct value query, struct items *out)
{
    struct value store = view_part(reading, query, 2);
    if (store.layout == &layout_null)
        store = view_part(reading, query, 0);
    return store_items(reading, query, store, next_query_pair, out);
}

/* HttpClient */

static bool next_client_header(struct reading *reading, struct items *items, struct value *key,
                               struct value *item)
{
    static struct field_name names[] = {{.name = "Key"}, {.name = "Value"}};
    return next_pair(reading, items, names, key, item);
}

static bool client_header_items(struct reading *reading, struct value headers, struct items *out)
{
    return store_items(reading, headers, view_part(reading, headers, 0), next_client_header, out);
}

static struct value resolve_client_value(struct reading *reading, struct value info)
{
    struct value raw = resolve_reference(reading, view_stored(info, 0));
    return raw.layout == &layout_null ? view_stored(info, 1) : raw;
}

/* Kestrel keeps each well-known header in a field, which counts while its bit is set. */

enum {
    KNOWN_FIELDS,
    KNOWN_BITS,
    CONTENT_LENGTH,
    OTHER_HEADERS,
    MAX_KNOWN_HEADERS = 64,
};

static const struct spelling {
    const char *field, *header;
} spellings[] = {
    {"_Authority", ":authority"},
    {"_Method", ":method"},
    {"_Path", ":path"},
    {"_Protocol", ":protocol"},
    {"_Scheme", ":scheme"},
    {"_ETag", "ETag"},
    {"_TraceParent", "traceparent"},
    {"_TraceState", "tracestate"},
    {"_Baggage", "baggage"},
    {"_WWWAuthenticate", "WWW-Authenticate"},
};

static bool is_capital(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* _UserAgent is User-Agent, and _ContentMD5 is Content-MD5. */
static const char *header_of_field(struct arena *arena, const char *field)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(spellings[i].field, field) == 0)
            return spellings[i].header;
    struct writer header = {0};
    for (const char *next = field + 1; *next; next++) {
        if (next > field + 1 && is_capital(*next) && !is_capital(next[-1]))
            writer_u8(&header, '-');
        writer_u8(&header, (uint8_t)*next);
    }
    return arena_take_text(arena, &header);
}

static void finish_known_headers(const struct view_draft *draft)
{
    struct layout *layout = draft->layout;
    struct member *fields =
        arena_allocate(&draft->draft->memory, layout->field_count, sizeof *fields);
    if (!fields)
        return;
    for (uint32_t i = 0; i < layout->field_count; i++) {
        fields[i] = layout->fields[i];
        if (fields[i].field_name[0] == '_' && is_capital(fields[i].field_name[1]))
            fields[i].header_name =
                view_literal(draft->draft, header_of_field(&draft->draft->builder->scratch,
                                                           fields[i].field_name));
    }
    layout->fields = fields;
}

static bool next_known_header(struct reading *reading, struct items *items, struct value *key,
                              struct value *item)
{
    struct value known = view_stored(items->owner, KNOWN_FIELDS);
    uint64_t bits;
    if (!value_bits(reading, view_stored(items->owner, KNOWN_BITS), &bits))
        return false;
    while (items->position < MIN_OF(known.layout->field_count, MAX_KNOWN_HEADERS)) {
        const struct member *field = &known.layout->fields[items->position];
        if (bits >> items->position++ & 1 && field->header_name) {
            *key = value_of_literal(field->header_name);
            *item = value_at(reading, field->type, known.address + field->offset, known.trusted);
            return true;
        }
    }
    return reading_fail(reading, NULL);
}

static bool next_other_header(struct reading *reading, struct items *items, struct value *key,
                              struct value *item)
{
    struct value others = view_part(reading, items->owner, OTHER_HEADERS);
    uint32_t count = items->count;
    if (others.layout == &layout_null)
        return reading_fail(reading, NULL);
    if (others.layout->kind != LAYOUT_MAP)
        return reading_fail(reading, value_surprise(others));
    if (!value_items(reading, others, items))
        return false;
    items->count = count;
    return items->next(reading, items, key, item);
}

static bool next_kestrel_header(struct reading *reading, struct items *items, struct value *key,
                                struct value *item)
{
    DEFINE_LITERAL(content_length, u"Content-Length");
    if (next_known_header(reading, items, key, item))
        return true;
    if (reading->failure)
        return false;
    items->next = next_other_header;
    *key = value_of_literal(&content_length);
    *item = view_part(reading, items->owner, CONTENT_LENGTH);
    return item->layout != &layout_null || next_other_header(reading, items, key, item);
}

static bool kestrel_header_items(struct reading *reading, struct value headers, struct items *out)
{
    struct value others = view_part(reading, headers, OTHER_HEADERS);
    struct items other_items = {0};
    uint64_t bits;
    if (!value_bits(reading, view_stored(headers, KNOWN_BITS), &bits) ||
        (others.layout != &layout_null && !value_items(reading, others, &other_items)))
        return false;
    out->count = (uint32_t)__builtin_popcountll(bits) + other_items.count +
                 (view_part(reading, headers, CONTENT_LENGTH).layout != &layout_null);
    out->next = next_kestrel_header;
    return true;
}

static struct value resolve_store(struct reading *reading, struct value owner)
{
    struct value store = view_part(reading, owner, 0);
    return store.layout == &layout_null ? value_of(&layout_empty_map) : store;
}

/* A StringValues holds null, a string or an array of them. */
static struct value value_count(struct reading *reading, struct value values)
{
    struct value held = view_part(reading, values, 0);
    if (held.layout != &layout_null && held.layout != &layout_string)
        return value_length(reading, held);
    reading->length = held.layout == &layout_string;
    return (struct value){&layout_long, (uintptr_t)&reading->length, true};
}

static struct value has_value(struct reading *reading, struct value owner)
{
    return text_has_units(reading, view_part(reading, owner, 0));
}

static const struct member of_values[] = {{"Count", .compute = value_count}};
static const struct member of_url_part[] = {{"HasValue", .compute = has_value}};

#define STORE_VIEW(its_name)                                                                       \
    {                                                                                              \
        ASP_NET, its_name, LAYOUT_WRAPPER, .parts = {{VIEW_BACKING("Store"), FIELD_REFERENCE}},    \
                                           .resolve = resolve_store                                \
    }

#define URL_PART_VIEW(its_name)                                                                    \
    {                                                                                              \
        ASP_NET, its_name, LAYOUT_WRAPPER, .parts = {{VIEW_BACKING("Value"), FIELD_REFERENCE}},    \
                                           .resolve = view_first_part, VIEW_SUMMARY(of_url_part)   \
    }

#define KESTREL_HEADERS_VIEW(its_name)                                                             \
    {                                                                                              \
        KESTREL, its_name, LAYOUT_MAP,                                                             \
            .parts = {{"_headers", FIELD_ANY},                                                     \
                      {"_bits", FIELD_INT64},                                                      \
                      {"_contentLength", FIELD_ANY},                                               \
                      {"MaybeUnknown", FIELD_REFERENCE}},                                          \
            .items = kestrel_header_items, .ignores_case = always, .finish = finish_headers        \
    }

const struct view http_views[] = {
    {CLIENT_HEADERS, "HttpHeaders", LAYOUT_MAP,
     .parts = {{"_headerStore", FIELD_REFERENCE}, {"_count", FIELD_INT32}},
     .items = client_header_items, .ignores_case = always, .finish = finish_headers},
    {CLIENT_HEADERS, "HeaderStoreItemInfo", LAYOUT_WRAPPER,
     .parts = {{"RawValue", FIELD_REFERENCE}, {"ParsedAndInvalidValues", FIELD_REFERENCE}},
     .resolve = resolve_client_value},
    VIEW_OF_WRAPPER(CLIENT_HEADERS, "HeaderDescriptor", "_descriptor"),
    VIEW_OF_WRAPPER(CLIENT_HEADERS, "KnownHeader", VIEW_BACKING("Name")),
    VIEW_OF_WRAPPER(CLIENT_HEADERS, "InvalidValue", "_value"),

    KESTREL_HEADERS_VIEW("HttpRequestHeaders"),
    KESTREL_HEADERS_VIEW("HttpResponseHeaders"),
    KESTREL_HEADERS_VIEW("HttpResponseTrailers"),
    {KESTREL, "HeaderReferences", LAYOUT_OBJECT, .finish = finish_known_headers},
    STORE_VIEW("HeaderDictionary"),
    STORE_VIEW("QueryCollection"),
    STORE_VIEW("QueryCollectionInternal"),
    {"Microsoft.AspNetCore.Internal", "AdaptiveCapacityDictionary`2", LAYOUT_MAP,
     .parts = {{"_arrayStorage", FIELD_REFERENCE},
               {"_count", FIELD_INT32},
               {"_dictionaryStorage", FIELD_REFERENCE}},
     .items = query_items, .ignores_case = always, .finish = map_finish},
    URL_PART_VIEW("PathString"),
    URL_PART_VIEW("QueryString"),
    {"Microsoft.Extensions.Primitives", "StringValues", LAYOUT_WRAPPER,
     .parts = {{"_values", FIELD_REFERENCE}}, .resolve = view_first_part, VIEW_SUMMARY(of_values)},
    {0},
};
