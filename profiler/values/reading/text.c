#include "profiler/values/reading/text.h"

#include "profiler/values/reading/items.h"
#include "profiler/values/reading/view.h"

struct text text_of_run(struct value first, uint32_t length)
{
    first.layout = &layout_char;
    return (struct text){length, first.trusted ? value_memory(first, 0) : NULL, first};
}

bool value_other_text(struct reading *reading, struct value value, struct text *out)
{
    if (value.layout == &layout_string) {
        uint32_t length;
        if (!value_read(reading, value, 0, &length, sizeof length))
            return false;
        value.address += STRING_UNITS_OFFSET;
        *out = text_of_run(value, length);
    } else if (value.layout->kind != LAYOUT_TEXT && value.layout->kind != LAYOUT_NUMBER) {
        return reading_fail(reading, value_surprise(value));
    } else if (value.layout->view->items) {
        struct items items;
        if (!value_items(reading, value, &items))
            return false;
        *out = text_of_run(items.run.first, items.count);
    } else {
        struct text_window window = {0};
        if (!value.layout->view->text(reading, value, &window))
            return false;
        *out = (struct text){.length = window.length, .source = value};
    }
    return true;
}

struct value text_has_units(struct reading *reading, struct value value)
{
    struct text text = {0};
    return value.layout == &layout_null || value_text(reading, value, &text)
               ? value_of_bool(text.length > 0)
               : value_of(reading->failure);
}

bool text_copy(struct reading *reading, const struct text *text, uint32_t start, uint32_t count,
               void *out)
{
    size_t size = (size_t)count * sizeof(uint16_t);
    if (count == 0)
        return true;
    if (text->units) {
        memcpy(out, text->units + start, size);
        return true;
    }
    if (text->source.layout == &layout_char)
        return value_read(reading, text->source, (size_t)start * sizeof(uint16_t), out, size);

    /* Another thread may have shortened it since its length was taken. */
    memset(out, 0, size);
    struct text_window window = {.start = start, .count = count, .out = out};
    return text->source.layout->view->text(reading, text->source, &window);
}

bool text_window_put(struct reading *reading, struct text_window *window, uint32_t position,
                     const struct text *piece)
{
    uint64_t from = MAX_OF(position, window->start);
    uint64_t to =
        MIN_OF((uint64_t)position + piece->length, (uint64_t)window->start + window->count);
    return from >= to ||
           text_copy(reading, piece, (uint32_t)(from - position), (uint32_t)(to - from),
                     window->out + (from - window->start) * sizeof(uint16_t));
}

void text_window_add(struct text_window *window, uint16_t unit)
{
    uint32_t place = window->length++ - window->start;
    if (place < window->count)
        memcpy(window->out + (size_t)place * sizeof unit, &unit, sizeof unit);
}

bool text_window_add_ascii(struct text_window *window, const char *text)
{
    while (*text)
        text_window_add(window, (uint8_t)*text++);
    return true;
}

enum {
    CHUNK_CHARS,
    CHUNK_PREVIOUS,
    CHUNK_LENGTH,
    CHUNK_OFFSET
};

static bool put_chunk(struct reading *reading, struct value chunk, uint32_t offset, uint32_t length,
                      struct text_window *window)
{
    struct run chars;
    if (!run_of_array(reading, view_part(reading, chunk, CHUNK_CHARS), &chars))
        return false;
    if (chars.length > 0 && chars.first.layout != &layout_char)
        return reading_fail(reading, &layout_unfamiliar);
    struct text piece = text_of_run(chars.first, MIN_OF(length, chars.length));
    return text_window_put(reading, window, offset, &piece);
}

/* A StringBuilder is its last chunk, and links to the earlier ones. */
static bool string_builder_text(struct reading *reading, struct value builder,
                                struct text_window *window)
{
    for (struct value chunk = builder; chunk.layout != &layout_null;
         chunk = view_part(reading, chunk, CHUNK_PREVIOUS)) {
        uint32_t offset, length;
        if (chunk.layout != builder.layout)
            return reading_fail(reading, value_surprise(chunk));
        if (!reading_step(reading) || !view_count(reading, chunk, CHUNK_OFFSET, &offset) ||
            !view_count(reading, chunk, CHUNK_LENGTH, &length))
            return false;
        window->length = MAX_OF(window->length, offset + length);
        if (offset < window->start + window->count &&
            !put_chunk(reading, chunk, offset, length, window))
            return false;
        if (window->count == 0 || offset <= window->start)
            break;
    }
    return true;
}

/* Its OriginalString. */
static struct value resolve_uri(struct reading *reading, struct value uri)
{
    struct value original = resolve_reference(reading, view_stored(uri, 0));
    return original.layout == &layout_null ? view_stored(uri, 1) : original;
}

const struct view text_views[] = {
    {"System.Text", "StringBuilder", LAYOUT_TEXT,
     .parts = {{"m_ChunkChars", FIELD_REFERENCE},
               {"m_ChunkPrevious", FIELD_REFERENCE},
               {"m_ChunkLength", FIELD_INT32},
               {"m_ChunkOffset", FIELD_INT32}},
     .text = string_builder_text},
    {"System", "Uri", LAYOUT_WRAPPER,
     .parts = {{"_originalUnicodeString", FIELD_REFERENCE}, {"_string", FIELD_REFERENCE}},
     .resolve = resolve_uri},
    {0},
};
