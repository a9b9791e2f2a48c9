/* The text of one condition or path, and errors that point into it. */
#pragma once

#include "profiler/shared/base/error.h"

#include <stdint.h>

struct source {
    const char *text;
    const char *field; /* "when" or "select" */
    int item;          /* the place in `select`; else -1 */
};

/* Bytes of the text. */
struct source_span {
    uint32_t start, end;
};

/* The arguments of "%.*s". A long stretch is cut, so that the rest of a message has room. */
#define SPAN_TEXT(source, span)                                                                    \
    (int)MIN_OF((span).end - (span).start, 120), (source)->text + (span).start

uint32_t source_count_characters(const char *text, struct source_span span);

/* Sets an ERR_INVALID that says where: "when, column 7: ...". Returns false. */
PRINTF_LIKE(4, 5)
bool source_error(const struct source *source, struct source_span span, struct error *err,
                  const char *format, ...);

#ifdef __clang_analyzer__
#define source_error(...) (source_error(__VA_ARGS__), false)
#endif
