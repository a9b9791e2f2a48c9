#include "profiler/shared/base/error.h"

#include "profiler/shared/base/unicode.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The parentheses around the names below keep the header's macros from expanding. */

PRINTF_LIKE(2, 0) static void append_list(struct error *err, const char *format, va_list arguments)
{
    size_t used = strlen(err->detail);
    vsnprintf(err->detail + used, sizeof err->detail - used, format, arguments);
    utf8_repair(err->detail);
}

bool(error_set)(struct error *err, enum error_kind kind, const char *format, ...)
{
    err->kind = kind;
    err->place = (struct error_place){0};
    err->detail[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append_list(err, format, arguments);
    va_end(arguments);
    return false;
}

bool(error_wrap)(struct error *err, const char *format, ...)
{
    struct error cause = *err;
    err->detail[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    append_list(err, format, arguments);
    va_end(arguments);
    return error_append(err, ": %s", cause.detail);
}

bool(error_append)(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_list(err, format, arguments);
    va_end(arguments);
    return false;
}

bool(error_out_of_memory)(struct error *err)
{
    return error_set(err, ERR_INTERNAL, "out of memory");
}
