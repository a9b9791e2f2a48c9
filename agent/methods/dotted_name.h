/* Names made of parts, such as Shop.Checkout.Total, in the many ways that people and tools spell
 * them. Nothing here knows metadata. */
#pragma once

#include "agent/methods/span.h"
#include "profiler/shared/base/writer.h"

enum {
    ARITY_UNKNOWN = -1
};

struct dotted_part {
    struct span name;      /* "List" for List<int>, List`1 and List[T]; ".ctor" keeps its dot */
    struct span arguments; /* "int"; its text is NULL where there are no brackets */
    int arity;
};

/* Takes the next part. Parts are separated by ".", "+", "/" or "::". */
bool dotted_name_next(struct span *name, struct dotted_part *part);

/* Appends the names of the parts, joined by dots. */
void dotted_name_write(struct writer *out, struct span name);

enum letter_case {
    CASE_EXACT,
    CASE_ANY, /* of ASCII letters */
};

/* In `glob`, "*" stands for any text. */
bool dotted_name_matches(struct span glob, struct span name, enum letter_case letter_case);
/* The same, where the glob may leave out leading parts. */
bool dotted_name_ends_with(struct span glob, struct span name, enum letter_case letter_case);
