#include "profiler/shared/base/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 128
};

void writer_free(struct writer *w)
{
    if (!w->fixed)
        free(w->data);
    *w = (struct writer){0};
}

bool writer_grow(struct writer *w, size_t more)
{
    uint8_t *data = NULL;
    size_t capacity = MAX_OF(MAX_OF(w->capacity * 2, w->size + more), FIRST_CAPACITY);
    if (!w->fixed && more <= SIZE_MAX / 2 - w->size)
        data = realloc(w->data, capacity);
    if (!data) {
        w->failed = true;
        return false;
    }
    w->data = data;
    w->capacity = capacity;
    return true;
}

void writer_compressed(struct writer *w, uint32_t value)
{
    if (value < 0x80)
        writer_u8(w, (uint8_t)value);
    else if (value < 0x4000)
        writer_u16(w, __builtin_bswap16((uint16_t)(value | 0x8000)));
    else if (value < 0x20000000)
        writer_u32(w, __builtin_bswap32(value | 0xc0000000));
    else
        w->failed = true;
}

void writer_string(struct writer *w, const char *text)
{
    writer_bytes(w, text, strlen(text) + 1);
}

void writer_text(struct writer *w, const char *text)
{
    writer_bytes(w, text, strlen(text));
}

void writer_format(struct writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *place = length < 0 ? NULL : (char *)writer_extend(w, (size_t)length + 1);
    if (!place) {
        w->failed = true;
        return;
    }
    va_start(arguments, format);
    vsnprintf(place, (size_t)length + 1, format, arguments);
    va_end(arguments);
    w->size--;
}

const char *writer_as_text(struct writer *w)
{
    writer_u8(w, 0);
    if (w->failed)
        return "";
    w->size--;
    return (const char *)w->data;
}
