/* Decodes the values that profiler/shared/wire/values.h describes, one tag at a time. */
#pragma once

#include "agent/render/type_table.h"
#include "profiler/shared/base/writer.h"

/* A tag and what it lists, without the values nested in it. */
struct value {
    enum value_tag tag;
    uint64_t bits;   /* a number, ticks, a cut's kind, or whether a map's keys make JSON keys */
    uint32_t length; /* the true length; for an object, how many members follow */
    uint32_t kept;   /* how many units or bytes `bytes` holds */
    struct reader
        bytes; /* of a string, bytes, a text, a number, a cut's reason, a decimal or a Guid */
    int16_t offset_minutes;
    const struct type_definition *type;
};

/* Fails `in` and returns false on a malformed value, or one whose type is not in the table. */
bool value_read(struct reader *in, const struct type_table *types, struct value *value);

/* Consumes a VALUE_END if one is next. Also true once `in` has failed, so that loops end. */
bool value_read_end(struct reader *in);

/* Consumes this tag if it is next. It is one that lists nothing. */
bool value_read_tag(struct reader *in, enum value_tag tag);

/* Consumes one value and all that is nested in it, and returns whether it is well formed.
 * `type_ids`, unless NULL, gains a u32 for each use of a type. */
bool value_skip(struct reader *in, const struct type_table *types, struct writer *type_ids);

/* `bytes` if they are exactly one well-formed value, else a value that says it is unreadable. */
struct reader value_checked(struct reader bytes, const struct type_table *types);

bool value_is_compound(const struct value *value);

/* "depth", "cycle" and so on. */
const char *value_cut_name(enum value_cut cut);

enum {
    /* Names are repeated at each use, so a small event could otherwise render to gigabytes. Values
     * that come after this much output are shown as cut. */
    VALUE_MAX_RENDERED_BYTES = 32 << 20
};
