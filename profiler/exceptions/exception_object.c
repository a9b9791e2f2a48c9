#include "profiler/exceptions/exception_object.h"

#include "profiler/image/rows.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/stacks/addresses.h"
#include "profiler/values/clr_private.h"

#include <stdatomic.h>

enum {
    MAX_FIELDS = 32,
    MAX_ANCESTORS = 1000,
    MAX_LISTED_CAUSES = 32,
};

enum known_field {
    FIELD_MESSAGE,
    FIELD_INNER,
    FIELD_TRACE,
    FIELD_PARAMETER_NAME,
    FIELD_OBJECT_NAME,
    FIELD_ALL_INNER,
    FIELD_COUNT
};

/* The offset is learned from the first object that has the field, as its class may not be loaded
 * before that. */
static struct core_field {
    const char *type_name, *name;
    uint32_t type, token;
    _Atomic uint32_t offset;
} fields[FIELD_COUNT] = {
    [FIELD_MESSAGE] = {"Exception", .name = "_message"},
    [FIELD_INNER] = {"Exception", .name = "_innerException"},
    [FIELD_TRACE] = {"Exception", .name = "_stackTrace"},
    [FIELD_PARAMETER_NAME] = {"ArgumentException", .name = "_paramName"},
    [FIELD_OBJECT_NAME] = {"ObjectDisposedException", .name = "_objectName"},
    [FIELD_ALL_INNER] = {"AggregateException", .name = "_innerExceptions"},
};

static _Atomic runtime_module_id core_id; /* set last */

/* The references in an object's known fields; NULL for those that its class lacks. */
struct contents {
    const uint8_t *at[FIELD_COUNT];
};

bool exception_object_prepare(void)
{
    const struct module *core = modules_core();
    if (core_id || !core)
        return core_id;
    for (struct core_field *field = fields; field < fields + FIELD_COUNT; field++) {
        field->type =
            metadata_find_type(core->metadata, TABLE_TYPE_DEF, 0, "System", field->type_name);
        field->token = metadata_find_field(core->metadata, field->type, field->name);
    }
    if (fields[FIELD_MESSAGE].token && fields[FIELD_TRACE].token)
        core_id = core->runtime_id;
    return core_id;
}

class_id exception_object_class(const void *object)
{
    return *(const class_id *)object;
}

static uint32_t offset_of(struct core_field *field, class_id owner)
{
    struct field_offset layout[MAX_FIELDS];
    uint32_t count = 0, size;
    if (field->offset ||
        !hr_succeeded(RUNTIME_CALL(GetClassLayout, owner, layout, MAX_FIELDS, &count, &size)))
        return field->offset;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_FIELDS); i++)
        if (layout[i].field_token == field->token)
            field->offset = layout[i].offset;
    return field->offset;
}

/* In one piece, since another thread may be storing it. */
static const uint8_t *reference_at(const void *object, size_t offset)
{
    return *(const uint8_t *const volatile *)((const uint8_t *)object + offset);
}

static struct contents contents_of(const void *object)
{
    struct contents contents = {0};
    class_id id = object ? exception_object_class(object) : 0;
    for (int i = 0; id && i < MAX_ANCESTORS; i++) {
        runtime_module_id module = 0;
        uint32_t type = 0, count;
        class_id parent = 0;
        if (!hr_succeeded(
                RUNTIME_CALL(GetClassIDInfo2, id, &module, &type, &parent, 0, &count, NULL)))
            break;
        for (size_t f = 0; module == core_id && f < FIELD_COUNT; f++)
            if (fields[f].type == type && fields[f].token && offset_of(&fields[f], id))
                contents.at[f] = reference_at(object, fields[f].offset);
        id = parent;
    }
    return contents;
}

/* Of a string or an array. */
static uint32_t length_of(const uint8_t *object)
{
    return *(const uint32_t *)(object + OBJECT_FIELDS_OFFSET);
}

static bool is_array_of(const uint8_t *object, size_t element_bytes)
{
    const uint32_t *flags = object ? (const uint32_t *)exception_object_class(object) : NULL;
    /* The size of an empty array shows that its elements begin where we expect. */
    return flags && *flags & METHOD_TABLE_HAS_COMPONENTS && (uint16_t)*flags == element_bytes &&
           flags[METHOD_TABLE_BASE_SIZE_OFFSET / sizeof *flags] ==
               ARRAY_ELEMENTS_OFFSET + OBJECT_OVERHEAD_BYTES - OBJECT_FIELDS_OFFSET;
}

bool exception_object_is_rethrown(const void *object)
{
    return contents_of(object).at[FIELD_TRACE];
}

struct trace_ends exception_object_trace_ends(const void *object, function_id catcher)
{
    const uint8_t *trace = contents_of(object).at[FIELD_TRACE];
    if (is_array_of(trace, sizeof(void *)) && length_of(trace) > 0)
        trace = reference_at(trace, ARRAY_ELEMENTS_OFFSET);
    if (!is_array_of(trace, 1))
        return (struct trace_ends){0};

    struct reader bytes = reader_of(trace + ARRAY_ELEMENTS_OFFSET, length_of(trace));
    struct reader header = reader_part(&bytes, TRACE_HEADER_BYTES);
    size_t count = reader_u32(&header);
    const struct trace_entry *entries = (const void *)reader_bytes(&bytes, count * sizeof *entries);
    /* That the last entry is the catcher's shows that the layout is the one we know. */
    if (!entries || count == 0 || entries[count - 1].function != catcher)
        return (struct trace_ends){0};
    return (struct trace_ends){entries[0].address | ADDRESS_MARKS,
                               entries[count - 1].address | ADDRESS_MARKS};
}

struct message_copy {
    struct writer *out;
    size_t room_units;
    uint32_t length;
};

static void append(struct message_copy *copy, const void *units, size_t count)
{
    size_t kept = MIN_OF(count, copy->room_units);
    writer_bytes(copy->out, units, kept * sizeof(uint16_t));
    copy->room_units -= kept;
    copy->length += (uint32_t)count;
}

static void append_string(struct message_copy *copy, const uint8_t *string)
{
    if (string)
        append(copy, string + OBJECT_FIELDS_OFFSET + STRING_UNITS_OFFSET, length_of(string));
}

static void append_literal(struct message_copy *copy, const uint16_t *units)
{
    for (; *units; units++)
        append(copy, units, 1);
}

static void append_between(struct message_copy *copy, const uint16_t *before, const uint8_t *string,
                           const uint16_t *after)
{
    if (!string || length_of(string) == 0)
        return;
    append_literal(copy, before);
    append_string(copy, string);
    append_literal(copy, after);
}

/* As the Message properties of these classes do. */
static void append_message(struct message_copy *copy, const struct contents *contents)
{
    append_string(copy, contents->at[FIELD_MESSAGE]);
    append_between(copy, u" (Parameter '", contents->at[FIELD_PARAMETER_NAME], u"')");
    append_between(copy, u"\nObject name: '", contents->at[FIELD_OBJECT_NAME], u"'.");
    const uint8_t *all = contents->at[FIELD_ALL_INNER];
    uint32_t count = is_array_of(all, sizeof(void *)) ? length_of(all) : 0;
    for (size_t i = 0; i < MIN_OF(count, MAX_LISTED_CAUSES); i++) {
        const uint8_t *inner = reference_at(all, ARRAY_ELEMENTS_OFFSET + i * sizeof(void *));
        append_between(copy, u" (", contents_of(inner).at[FIELD_MESSAGE], u")");
    }
}

void exception_object_copy_causes(const void *object, struct writer *out)
{
    const size_t head_bytes = sizeof(struct copied_cause) + sizeof(uint32_t);
    for (int i = 0; object && i < EXCEPTION_MAX_CAUSES; i++) {
        if (out->capacity - out->size < head_bytes)
            return;
        const struct contents contents = contents_of(object);
        uint8_t *head = writer_extend(out, sizeof(struct copied_cause));
        size_t block = writer_block_begin(out);
        size_t room_units = (out->capacity - out->size) / sizeof(uint16_t);
        struct message_copy copy = {out, MIN_OF(room_units, EXCEPTION_MAX_MESSAGE_UNITS), 0};
        if (contents.at[FIELD_MESSAGE])
            append_message(&copy, &contents);
        writer_block_end(out, block);
        const struct copied_cause cause = {exception_object_class(object), copy.length,
                                           contents.at[FIELD_MESSAGE] != NULL,
                                           contents.at[FIELD_INNER] != NULL};
        if (head)
            memcpy(head, &cause, sizeof cause);
        object = contents.at[FIELD_INNER];
    }
}
