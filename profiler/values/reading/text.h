/* The UTF-16 units of a LAYOUT_TEXT value: a string, Uri, StringBuilder, span or memory of char, or
 * an exception's message. The rules of access.h hold; false sets reading->failure. */
#pragma once

#include "profiler/values/reading/access.h"
#include "profiler/values/reading/view.h"

enum {
    TEXT_MAX_NUMBER_UNITS = 256 /* of a LAYOUT_NUMBER that can be shown and compared */
};

struct text {
    uint32_t length;
    const uint16_t *units; /* all of them, if they can be read in place; else use text_copy */
    struct value source;
};

bool value_other_text(struct reading *reading, struct value value, struct text *out);

static inline bool value_text(struct reading *reading, struct value value, struct text *out)
{
    if (value.layout != &layout_string || !value.trusted)
        return value_other_text(reading, value, out);
    out->length = *(const uint32_t *)value_memory(value, 0);
    out->units = value_memory(value, STRING_UNITS_OFFSET);
    return true;
}

/* A bool: whether it is neither null nor empty. */
value_function text_has_units;

/* Of adjacent chars. */
struct text text_of_run(struct value first, uint32_t length);

/* `start + count` is at most the length. `out` need not be aligned. */
bool text_copy(struct reading *reading, const struct text *text, uint32_t start, uint32_t count,
               void *out);

/* For views of text that lies in pieces. A view reports the whole length, and copies the part of
 * each piece that falls inside the window. */
struct text_window {
    uint32_t start, count;
    uint8_t *out;
    uint32_t length;
};

/* Of a piece that stands at `position` in the whole. */
bool text_window_put(struct reading *reading, struct text_window *window, uint32_t position,
                     const struct text *piece);

/* For text that a view spells out from its start. The second is always true. */
void text_window_add(struct text_window *window, uint16_t unit);
bool text_window_add_ascii(struct text_window *window, const char *text);

extern const struct view text_views[];
