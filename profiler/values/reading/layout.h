/* What is known about one runtime type: how to show it, and where its parts lie. A layout never
 * changes once a probe can find it, and stays valid until that probe leaves. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct getter;
struct reading;
struct view;

enum layout_kind {
    LAYOUT_NULL,
    LAYOUT_REDACTED,
    LAYOUT_UNREADABLE, /* the layout's name says why */
    LAYOUT_TOO_COSTLY, /* the reading has used up its budget */
    LAYOUT_PENDING,    /* asked for: wait, and try again */

    /* value_bits reads these. */
    LAYOUT_BOOL,
    LAYOUT_CHAR,
    LAYOUT_INTEGER,
    LAYOUT_ENUM,
    LAYOUT_POINTER,

    /* value_scalar reads these, and those above. */
    LAYOUT_FLOAT,
    LAYOUT_WIDE_INTEGER,
    LAYOUT_DECIMAL,
    LAYOUT_GUID,
    LAYOUT_DATE_TIME,
    LAYOUT_DATE_TIME_OFFSET,
    LAYOUT_DATE_ONLY,
    LAYOUT_TIME_ONLY,
    LAYOUT_TIME_SPAN,

    LAYOUT_TEXT,   /* see text.h */
    LAYOUT_NUMBER, /* a number of any size, whose digits are read as text */
    LAYOUT_LIST,   /* see items.h */
    LAYOUT_MAP,    /* likewise */
    LAYOUT_TYPE,   /* a System.Type: the layout's name is the whole value */
    LAYOUT_OBJECT,

    /* These describe only storage. A value is what they lead to. */
    LAYOUT_REFERENCE,
    LAYOUT_BYREF,
    LAYOUT_WRAPPER,
};

/* `address` is that of the first field, in an object and a struct alike. Memory that is not trusted
 * may be unmapped or hold anything. Two words travel in registers, where three would go through
 * memory at every call. */
struct value {
    const struct layout *layout;
    uintptr_t address : 63;
    bool trusted : 1;
};

typedef struct value value_function(struct reading *reading, struct value value);

enum secrecy {
    SECRET_NEVER,
    SECRET_ALWAYS,
    SECRET_BY_LABEL, /* a Value, which is secret if the Key or Name beside it says so */
    SECRET_IF_TEXT,  /* a parameter that has lost its name */
};

struct member {
    const char *name;
    const struct layout *type;
    uint32_t offset;
    uint8_t secrecy;  /* enum secrecy */
    bool is_indirect; /* it has a getter or a guard */
    bool is_label;
    bool is_unnamed;         /* the T of a framework class such as Lazy<T>, which can be anything */
    bool optional;           /* left out while it is null */
    uint8_t level;           /* of a field: the place of its class in layout->levels */
    value_function *compute; /* in a summary, from the owner; there is then no type or offset */
    const char *path;        /* likewise, by names from the owner on; it is made into a getter */
    const struct getter *getter; /* of a property that only passes a value along */
    const char *field_name;      /* as in the metadata */
    const struct literal *header_name;
    /* A field that says which case of a union holds, and its value for this member's case. */
    const struct member *guard;
    uint64_t guard_bits;
};

/* The type, or one of its base types. A key stands for a type's name: see member_lookup.h. */
struct level {
    uint32_t key, interface_count;
    const uint32_t *interfaces; /* the keys of those that it lists itself */
};

struct member_name {
    const char *name;
    const struct member *member;
    uint32_t interface; /* the key of the one that it implements explicitly, or 0 */
    uint8_t level;
    bool is_private; /* is not public, so that it implements no interface by its name */
    bool is_virtual, overrides;
};

struct enum_constant {
    const char *name;
    uint64_t bits; /* sign-extended if the enum is signed */
};

/* Text of our own, laid out like the fields of a System.String. */
struct literal {
    uint32_t length;
    uint16_t units[];
};

struct layout {
    enum layout_kind kind;
    uint32_t id; /* never reused; 0 for a built-in layout */
    /* If set, what is stored only leads to the value, and this takes one step towards it. */
    value_function *resolve;
    uint32_t size; /* of a field or element of this type */
    bool is_signed, is_flags;
    bool is_exception, collectible;
    bool has_plain_keys; /* a map whose keys can be JSON keys */
    bool has_no_labels;  /* a map whose keys can't be a secret's name */
    bool is_partial;     /* a text of which the app's code computes the rest */
    bool is_bytes;       /* a list that is shown as base64 */
    /* Not shown as a collection, but its own code can enumerate, index or search it. */
    bool has_hidden_items;
    bool is_emitted;  /* a type made at run time, which may have members that we do not know */
    const char *name; /* the full C# name */

    uint32_t member_count, name_count, field_count, constant_count, level_count;
    const struct member *members;    /* as shown, and as in the type's definition */
    const struct member_name *names; /* all that a path may use, by rising level */
    const struct level *levels;
    const struct member *fields;
    const struct enum_constant *constants;

    const struct view *view;             /* for a type whose private fields we know */
    const struct member *const *parts;   /* the fields that the view lists */
    const struct layout *element;        /* of an array, span, inline array or byref */
    uint32_t data_offset, inline_length; /* of an array; of an inline array */
    const struct literal *text;          /* an exception's default message; a union's case */
};

extern const struct layout layout_null, layout_redacted, layout_pending, layout_too_costly;
extern const struct layout layout_omitted; /* a null that is not shown: a member of another case */
extern const struct layout layout_unfamiliar; /* for a private layout that is not as we know it */
extern const struct layout layout_computed;   /* for what only the app's own code could give */
extern const struct layout layout_reference, layout_string, layout_pointer;
extern const struct layout layout_bool, layout_char, layout_float, layout_double;
extern const struct layout layout_sbyte, layout_short, layout_int, layout_long;
extern const struct layout layout_byte, layout_ushort, layout_uint, layout_ulong;

#define LAYOUT_OF_PROBLEM(reason)                                                                  \
    {                                                                                              \
        .kind = LAYOUT_UNREADABLE, .name = (reason)                                                \
    }

/* Defines `name` as a static struct literal, from a u"" string. */
#define DEFINE_LITERAL(name, text)                                                                 \
    __extension__ static const struct literal name = {sizeof(text) / sizeof(uint16_t) - 1, {text}}
