/* System.Text.Json's elements and nodes, which are shown as the JSON that they stand for.
 *
 * A JsonDocument keeps its UTF-8 text, and a row for each token in it. A value of ours is a
 * document and a row, which are packed into its address. */
#include "profiler/shared/base/unicode.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/reading/view.h"
#include "profiler/values/views/views.h"

#include <string.h>

#define JSON "System.Text.Json"
#define NODES JSON ".Nodes"

enum {
    ROW_BITS = 19,
    ADDRESS_BITS = 47,
    TOKEN_SHIFT = 28,
    CHUNK_BYTES = 128,
    BYTES_PER_STEP = 16,
    LONGEST_CHARACTER_BYTES = 6,
};

/* JsonTokenType */
enum token {
    TOKEN_OBJECT = 1,
    TOKEN_ARRAY = 3,
    TOKEN_NAME = 5,
    TOKEN_STRING = 7,
    TOKEN_NUMBER,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_NULL,
};

/* JsonDocument.DbRow */
struct row {
    uint32_t location;
    uint32_t length;         /* in the low 31 bits */
    uint32_t token_and_rows; /* of an object or array, those before its end */
};

static const struct layout json_object, json_array, json_string, json_number;
static const struct layout undefined = LAYOUT_OF_PROBLEM("it is an undefined JsonElement");
static const struct layout disposed = LAYOUT_OF_PROBLEM("its JsonDocument has been disposed");

static uint32_t row_number(struct value node)
{
    return node.address & ((1 << ROW_BITS) - 1);
}

static struct value document_of(struct reading *reading, struct value node)
{
    uintptr_t fields = ((uintptr_t)node.address >> ROW_BITS) * OBJECT_ALIGNMENT;
    return resolve_object(reading, fields - OBJECT_FIELDS_OFFSET, node.trusted);
}

static bool bytes_of(struct reading *reading, struct value holder, struct run *out)
{
    struct items items;
    if (holder.layout == &layout_null)
        return reading_fail(reading, &disposed);
    if (!holder.layout->is_bytes)
        return reading_fail(reading, value_surprise(holder));
    if (!value_items(reading, holder, &items))
        return false;
    *out = items.run;
    return true;
}

static bool read_row(struct reading *reading, struct value document, uint32_t number,
                     struct row *out)
{
    static struct field_name parsed = {.name = "_parsedData"}, data = {.name = "_data"};
    struct run rows;
    if (!reading_step(reading) ||
        !bytes_of(reading, value_field(reading, value_field(reading, document, &parsed), &data),
                  &rows))
        return false;
    if (number >= rows.length / sizeof *out)
        return reading_fail(reading, &disposed);
    return value_read(reading, rows.first, number * sizeof *out, out, sizeof *out);
}

static uint32_t rows_taken(struct row row)
{
    enum token token = row.token_and_rows >> TOKEN_SHIFT;
    bool has_end = token == TOKEN_OBJECT || token == TOKEN_ARRAY;
    return 1 + (has_end ? row.token_and_rows & ((1 << TOKEN_SHIFT) - 1) : 0);
}

/* Moves `*number` past the value and all that is in it. */
static struct value take_node(struct reading *reading, struct value document, uint32_t *number)
{
    struct row row;
    if (*number >> ROW_BITS || (uintptr_t)document.address >> ADDRESS_BITS)
        return value_of(&layout_too_costly);
    if (!read_row(reading, document, *number, &row))
        return value_of(reading->failure);
    uintptr_t address = (uintptr_t)document.address / OBJECT_ALIGNMENT << ROW_BITS | *number;
    enum token token = row.token_and_rows >> TOKEN_SHIFT;
    *number += rows_taken(row);
    if (token == TOKEN_TRUE || token == TOKEN_FALSE)
        return value_of_bool(token == TOKEN_TRUE);
    const struct layout *layout = token == TOKEN_OBJECT                          ? &json_object
                                  : token == TOKEN_ARRAY                         ? &json_array
                                  : token == TOKEN_NAME || token == TOKEN_STRING ? &json_string
                                  : token == TOKEN_NUMBER                        ? &json_number
                                  : token == TOKEN_NULL                          ? &layout_null
                                                                                 : &disposed;
    return (struct value){layout, address, document.trusted};
}

static bool next_child(struct reading *reading, struct items *items, struct value *key,
                       struct value *item)
{
    if (items->given++ == items->count)
        return reading_fail(reading, NULL);
    uint32_t start = items->position;
    if (items->owner.layout == &json_object)
        *key = take_node(reading, items->node, &items->position);
    *item = take_node(reading, items->node, &items->position);
    return items->position > start || reading_fail(reading, item->layout);
}

/* An array's row has its length, and an object's members have to be counted. */
static bool children(struct reading *reading, struct value node, struct items *out)
{
    struct row row, value;
    out->node = document_of(reading, node);
    out->position = row_number(node) + 1;
    out->next = next_child;
    if (!read_row(reading, out->node, row_number(node), &row))
        return false;
    if (node.layout == &json_array) {
        out->count = row.length & INT32_MAX;
        return true;
    }
    uint32_t end = row_number(node) + rows_taken(row) - 1;
    for (uint32_t name = out->position; name < end; name += 1 + rows_taken(value), out->count++)
        if (!read_row(reading, out->node, name + 1, &value))
            return false;
    return true;
}

/* RFC 8259, section 7. */
static uint32_t unescape(struct reader *rest)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    uint8_t letter = reader_u8(rest);
    const char *known = letter ? strchr(letters, letter) : NULL;
    if (letter != 'u')
        return known ? (uint8_t)meanings[known - letters] : letter;
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        uint8_t digit = reader_u8(rest);
        unit = unit << 4 | ((digit & 0xf) + (digit > '9' ? 9 : 0));
    }
    return unit & UINT16_MAX;
}

static bool spell(struct reading *reading, struct run bytes, bool is_escaped,
                  struct text_window *window)
{
    uint8_t chunk[CHUNK_BYTES];
    for (uint32_t done = 0; done < bytes.length;) {
        uint32_t size = MIN_OF(bytes.length - done, sizeof chunk);
        uint32_t spare = done + size < bytes.length ? LONGEST_CHARACTER_BYTES : 0;
        if (!time_limit_spend(reading->time_limit, size / BYTES_PER_STEP) || !reading_step(reading))
            return reading_fail(reading, &layout_too_costly);
        if (!value_read(reading, bytes.first, done, chunk, size))
            return false;
        struct reader rest = reader_of(chunk, size);
        while (rest.left > spare && !rest.failed) {
            uint32_t point = utf8_next(&rest);
            if (point == '\\' && is_escaped)
                point = unescape(&rest);
            if (point > UINT16_MAX) {
                text_window_add(window, (uint16_t)(0xd7c0 + (point >> 10)));
                point = 0xdc00 | (point & 0x3ff);
            }
            text_window_add(window, (uint16_t)point);
        }
        done += rest.failed ? size : size - (uint32_t)rest.left;
        if (window->count > 0 && window->length >= window->start + window->count)
            break;
    }
    return true;
}

static bool token_text(struct reading *reading, struct value node, struct text_window *window)
{
    static struct field_name json = {.name = "_utf8Json"};
    struct value document = document_of(reading, node);
    struct row row;
    struct run text;
    if (!read_row(reading, document, row_number(node), &row) ||
        !bytes_of(reading, value_field(reading, document, &json), &text))
        return false;
    uint32_t length = row.length & INT32_MAX;
    if (row.location > text.length || length > text.length - row.location)
        return reading_fail(reading, &disposed);
    return spell(reading, (struct run){run_at(&text, row.location), length}, true, window);
}

static const struct view of_children = {.items = children}, of_token = {.text = token_text};
static const struct layout json_object = {
    .kind = LAYOUT_MAP, .name = JSON ".JsonElement", .view = &of_children, .has_plain_keys = true};
static const struct layout json_array = {
    .kind = LAYOUT_LIST, .name = JSON ".JsonElement", .view = &of_children};
static const struct layout json_string = {.kind = LAYOUT_TEXT, .name = "string", .view = &of_token};
static const struct layout json_number = {
    .kind = LAYOUT_NUMBER, .name = JSON ".JsonElement", .view = &of_token};

static struct value resolve_document(struct reading *reading, struct value document)
{
    return take_node(reading, document, &(uint32_t){0});
}

static struct value resolve_element(struct reading *reading, struct value element)
{
    struct value document = resolve_reference(reading, view_stored(element, 0));
    uint32_t offset;
    if (value_is_absent(document))
        return document.layout == &layout_null ? value_of(&undefined) : document;
    return view_count(reading, element, 1, &offset)
               ? take_node(reading, document, &(uint32_t){offset / sizeof(struct row)})
               : value_of(reading->failure);
}

/* A node keeps the element that it was parsed from, until its children are first asked for. */
static struct value resolve_container(struct reading *reading, struct value node,
                                      const struct layout *empty)
{
    struct value children = view_part(reading, node, 0);
    if (children.layout == &layout_null)
        children = view_part(reading, node, 1);
    return children.layout == &layout_null ? value_of(empty) : children;
}

static struct value resolve_object_node(struct reading *reading, struct value node)
{
    return resolve_container(reading, node, &layout_empty_map);
}

static struct value resolve_array_node(struct reading *reading, struct value node)
{
    return resolve_container(reading, node, &layout_empty_list);
}

static bool next_property(struct reading *reading, struct items *items, struct value *key,
                          struct value *item)
{
    return items_next_in_run(reading, items, NULL, item) && items_split_pair(reading, key, item);
}

static bool properties(struct reading *reading, struct value dictionary, struct items *out)
{
    if (!value_items(reading, view_part(reading, dictionary, 0), out))
        return false;
    if (out->next != items_next_in_run)
        return reading_fail(reading, &layout_unfamiliar);
    out->next = next_property;
    return true;
}

static void finish_properties(const struct view_draft *draft)
{
    draft->layout->has_plain_keys = true;
}

static bool own_text(struct reading *reading, struct value node, struct text_window *window)
{
    struct run bytes;
    return bytes_of(reading, view_stored(node, 0), &bytes) && spell(reading, bytes, false, window);
}

const struct view json_views[] = {
    {JSON, "JsonElement", LAYOUT_WRAPPER,
     .parts = {{"_parent", FIELD_REFERENCE}, {"_idx", FIELD_INT32}}, .resolve = resolve_element},
    {JSON, "JsonDocument", LAYOUT_WRAPPER,
     .parts = {{"_utf8Json", FIELD_ANY}, {"_parsedData", FIELD_ANY}}, .resolve = resolve_document},
    {JSON, "JsonPropertyDictionary`1", LAYOUT_MAP, .parts = {{"_propertyList", FIELD_REFERENCE}},
     .items = properties, .finish = finish_properties},
    {NODES, "JsonObject", LAYOUT_WRAPPER,
     .parts = {{"_dictionary", FIELD_REFERENCE}, {"_jsonElement", FIELD_ANY}},
     .resolve = resolve_object_node},
    {NODES, "JsonArray", LAYOUT_WRAPPER,
     .parts = {{"_list", FIELD_REFERENCE}, {"_jsonElement", FIELD_ANY}},
     .resolve = resolve_array_node},
    {NODES, "JsonValue`1", LAYOUT_WRAPPER, .parts = {{"Value", FIELD_ANY}},
     .resolve = view_first_part},
    {NODES, "JsonValueOfJsonString", LAYOUT_TEXT, .parts = {{"_value", FIELD_ANY}},
     .text = own_text},
    {NODES, "JsonValueOfJsonNumber", LAYOUT_NUMBER, .parts = {{"_value", FIELD_ANY}},
     .text = own_text},
    {NODES, "JsonValueOfJsonBool", LAYOUT_WRAPPER, .parts = {{"_value", FIELD_INTEGER}},
     .resolve = view_first_part},
    {0},
};
