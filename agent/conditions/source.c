#include "agent/conditions/source.h"

#include <stdarg.h>
#include <stdio.h>

uint32_t source_count_characters(const char *text, struct source_span span)
{
    uint32_t count = 0;
    for (uint32_t i = span.start; i < span.end; i++)
        count += (text[i] & 0xc0) != 0x80;
    return count;
}

bool(source_error)(const struct source *source, struct source_span span, struct error *err,
                   const char *format, ...)
{
    char message[sizeof err->detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    unsigned column =
        source_count_characters(source->text, (struct source_span){0, span.start}) + 1;
    if (source->item < 0)
        error_set(err, ERR_INVALID, "%s, column %u: %s", source->field, column, message);
    else
        error_set(err, ERR_INVALID, "%s[%d], column %u: %s", source->field, source->item, column,
                  message);
    err->place = (struct error_place){.field = source->field,
                                      .item = source->item,
                                      .column = column,
                                      .length = source_count_characters(source->text, span)};
    return false;
}
