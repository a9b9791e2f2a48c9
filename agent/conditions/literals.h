/* Numbers, durations and strings, as a condition spells them. */
#pragma once

#include "agent/conditions/source.h"
#include "profiler/shared/base/writer.h"

/* The operands of OP_NUMBER. */
struct number {
    unsigned __int128 digits;
    double real;
    float single;
    int64_t nanoseconds;
    uint8_t flags, scale;
};

/* Each starts at span->start and sets span->end. */

/* At a digit, or at a '-' or '.' before one. */
MUST_USE bool literals_read_number(const struct source *source, struct source_span *span,
                                   struct number *out, struct error *err);
/* At a quote. Appends UTF-16. */
MUST_USE bool literals_read_text(const struct source *source, struct source_span *span,
                                 struct writer *out, struct error *err);
