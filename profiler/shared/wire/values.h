/* How a captured value is encoded: a u8 tag and what the tag's comment lists. Stored captures hold
 * these bytes too, so numbers never change. */
#pragma once

enum value_tag {
    VALUE_END, /* closes a list or a map */
    VALUE_NULL,
    VALUE_CUT,      /* u8 enum value_cut, and a string that says why, or "" */
    VALUE_BOOL,     /* u8 */
    VALUE_SIGNED,   /* i64 */
    VALUE_UNSIGNED, /* u64 */
    VALUE_FLOAT32,
    VALUE_FLOAT64,
    VALUE_STRING, /* u32 true length, u32 kept length, that many UTF-16 units; also a char */
    VALUE_BYTES,  /* u32 true length, u32 kept length, that many bytes */
    VALUE_ENUM,   /* u32 type id, u64 value, sign-extended if the enum is signed */
    VALUE_OBJECT, /* u32 type id, u16 count, that many values: the type's first members, in order */
    VALUE_LIST,   /* u32 true length, values, VALUE_END */
    VALUE_MAP,    /* u8 1 if the key type makes JSON keys, u32 true length, key and value pairs,
                     VALUE_END */
    VALUE_EXCEPTION, /* u32 type id, the message (a value), the inner exception (a value) */

    VALUE_DECIMAL,          /* u32 flags (sign in bit 31, scale in bits 16-23), u32 high, u64 low */
    VALUE_GUID,             /* 16 bytes, as in memory */
    VALUE_DATE_TIME,        /* u64 ticks, with the kind in the top two bits; i16 the app's offset
                               from UTC in minutes for a local time, or INT16_MIN if unknown */
    VALUE_DATE_TIME_OFFSET, /* u64 UTC ticks, i16 offset in minutes */
    VALUE_DATE_ONLY,        /* u32 days since 0001-01-01 */
    VALUE_TIME_ONLY,        /* u64 ticks */
    VALUE_TIME_SPAN,        /* i64 ticks */
    VALUE_POINTER,          /* u64 */
    VALUE_TYPE_NAME,        /* u32 type id: shown as that type's name */
    VALUE_TEXT,             /* a UTF-8 string of the profiler's own, for summaries */
    VALUE_NUMBER,           /* a string that spells a number as JSON does */
    VALUE_OMITTED,          /* an object's member that is left out; anywhere else, null */
};

enum value_cut {
    CUT_DEPTH,
    CUT_CYCLE,
    CUT_SIZE,
    CUT_REDACTED,
    CUT_UNREADABLE,
};

/* A whole value. */
static const unsigned char value_redacted[] = {VALUE_CUT, CUT_REDACTED, 0};

/* Objects, lists, maps and exceptions nest no deeper than this. */
enum {
    VALUE_MAX_NESTING = 32
};

/* A type definition is: u32 id (not 0, and not reused while one controller stays), u8 enum
 * type_form, the full C# name as a string, u32 member count, and for each member its name as a
 * string, followed in an enum by its u64 value. Member names are distinct. */
enum type_form {
    TYPE_OBJECT,
    TYPE_SIGNED_ENUM,
    TYPE_UNSIGNED_ENUM,
    TYPE_SIGNED_FLAGS,
    TYPE_UNSIGNED_FLAGS,
};
