#include "profiler/kinds/exceptions/exception_object.h"

#include "profiler/kinds/exceptions/object_fields.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/word_list.h"
#include "profiler/shared/image/getters.h"
#include "profiler/shared/image/members.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"
#include "profiler/stacks/addresses.h"

#include <stdatomic.h>

enum {
    MAX_FIELDS = 32,
    MAX_ANCESTORS = 1000,
    MAX_LISTED_CAUSES = 32,
    MAX_CAUSE_DEPTH = 4,
};

enum known_field {
    FIELD_MESSAGE,
    FIELD_INNER,
    FIELD_TRACE,
    FIELD_PARAMETER_NAME,
    FIELD_OBJECT_NAME,
    FIELD_ALL_INNER,
    FIELD_ACTUAL_VALUE,
    FIELD_MISSING_CLASS,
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
    [FIELD_ACTUAL_VALUE] = {"ArgumentOutOfRangeException", .name = "_actualValue"},
    [FIELD_MISSING_CLASS] = {"MissingMemberException", .name = "ClassName"},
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
                contents.at[f] = object_fields_reference(object, fields[f].offset);
        id = parent;
    }
    return contents;
}

bool exception_object_is_rethrown(const void *object)
{
    return contents_of(object).at[FIELD_TRACE];
}

struct trace_ends exception_object_trace_ends(const void *object, function_id catcher)
{
    const uint8_t *trace = contents_of(object).at[FIELD_TRACE];
    if (trace && object_fields_is_array(trace, sizeof(void *)) && object_fields_length(trace) > 0)
        trace = object_fields_reference(trace, ARRAY_ELEMENTS_OFFSET);
    if (!object_fields_is_array(trace, 1))
        return (struct trace_ends){0};

    struct reader bytes = reader_of(trace + ARRAY_ELEMENTS_OFFSET, object_fields_length(trace));
    struct reader header = reader_part(&bytes, TRACE_HEADER_BYTES);
    size_t count = reader_u32(&header);
    const struct trace_entry *entries = (const void *)reader_bytes(&bytes, count * sizeof *entries);
    /* That the last entry is the catcher's shows that the layout is the one we know. */
    if (!entries || count == 0 || entries[count - 1].function != catcher)
        return (struct trace_ends){0};
    struct trace_ends ends = {.caught_at = entries[count - 1].address | ADDRESS_MARKS};
    for (size_t i = 0; i < MIN_OF(count, COUNT_OF(ends.innermost)); i++)
        ends.innermost[i] = entries[i].address | ADDRESS_MARKS;
    return ends;
}

struct message_copy {
    struct writer *out;
    size_t room_units;
    uint32_t length;
    bool is_partial;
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
        append(copy, string + OBJECT_FIELDS_OFFSET + STRING_UNITS_OFFSET,
               object_fields_length(string));
}

static void append_literal(struct message_copy *copy, const uint16_t *units)
{
    for (; *units; units++)
        append(copy, units, 1);
}

static void append_between(struct message_copy *copy, const uint16_t *before, const uint8_t *string,
                           const uint16_t *after)
{
    if (!string || object_fields_length(string) == 0)
        return;
    append_literal(copy, before);
    append_string(copy, string);
    append_literal(copy, after);
}

/* What the overrides of Message make of it, besides those whose fields we know. */
struct override {
    const uint8_t *message; /* all of it, if a field holds that */
    bool is_computed;
};

static bool is_known_override(const struct object_class *owner)
{
    return owner->module == modules_core() &&
           word_list_has(" Exception ArgumentException ArgumentOutOfRangeException "
                         "ObjectDisposedException AggregateException BadImageFormatException "
                         "TypeLoadException MissingMemberException MissingMethodException "
                         "MissingFieldException FileNotFoundException FileLoadException ",
                         metadata_name(owner->module->metadata, owner->token));
}

static bool is_base_message(const struct metadata *md, struct getter_operation operation)
{
    return operation.action == GETTER_CALL &&
           strcmp(metadata_name(md, operation.token), "get_Message") == 0;
}

/* It follows `=> _message` and `=> _message ?? base.Message`. False leaves it to the base class. */
static bool follow_override(const void *object, const struct object_class *owner, uint32_t getter,
                            struct override *out)
{
    const struct metadata *md = owner->module->metadata;
    struct getter_code code;
    const struct getter_step *step = &code.steps[0];
    out->is_computed = !getter_read(md, getter, module_method_body(owner->module, getter), &code) ||
                       code.step_count != 1;
    if (out->is_computed || (is_base_message(md, step->read) && !step->is_tested))
        return out->is_computed;
    uint32_t field = method_code_field(md, step->read.token);
    struct reader type;
    out->is_computed = step->read.action != GETTER_READ_FIELD ||
                       !signature_field(metadata_signature(md, field), &type) ||
                       signature_element(type) != ELEMENT_STRING;
    out->message = out->is_computed ? NULL : object_fields_at(object, owner, field);
    if (out->is_computed || out->message)
        return true;
    out->is_computed = !is_base_message(md, step->if_null);
    return out->is_computed;
}

static struct override override_of(const void *object)
{
    struct override found = {0};
    class_id id = exception_object_class(object);
    for (int i = 0; id && i < MAX_ANCESTORS; i++) {
        const struct object_class owner = object_fields_class(id);
        if (!owner.module)
            return (struct override){.is_computed = true};
        if (is_known_override(&owner))
            break;
        uint32_t getter = metadata_find_method(owner.module->metadata, owner.token, "get_Message");
        if (members_is_override(owner.module->metadata, getter) &&
            follow_override(object, &owner, getter, &found))
            break;
        id = owner.parent;
    }
    return found;
}

/* As the Message properties of these classes do. False, with nothing appended, if none is stored.
 */
static bool append_message(struct message_copy *copy, const void *object, int depth)
{
    const struct contents contents = contents_of(object);
    const struct override override = override_of(object);
    copy->is_partial |=
        override.is_computed || contents.at[FIELD_ACTUAL_VALUE] || contents.at[FIELD_MISSING_CLASS];
    append_string(copy, override.message ? override.message : contents.at[FIELD_MESSAGE]);
    if (override.message || !contents.at[FIELD_MESSAGE])
        return override.message;
    append_between(copy, u" (Parameter '", contents.at[FIELD_PARAMETER_NAME], u"')");
    append_between(copy, u"\nObject name: '", contents.at[FIELD_OBJECT_NAME], u"'.");

    const uint8_t *all = contents.at[FIELD_ALL_INNER];
    uint32_t count = object_fields_is_array(all, sizeof(void *)) ? object_fields_length(all) : 0;
    uint32_t listed = depth < MAX_CAUSE_DEPTH ? MIN_OF(count, MAX_LISTED_CAUSES) : 0;
    copy->is_partial |= listed < count;
    for (size_t i = 0; i < listed && copy->room_units > 0; i++) {
        const uint8_t *inner =
            object_fields_reference(all, ARRAY_ELEMENTS_OFFSET + i * sizeof(void *));
        append_literal(copy, u" (");
        copy->is_partial |= !inner || !append_message(copy, inner, depth + 1);
        append_literal(copy, u")");
    }
    return true;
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
        struct message_copy copy = {out, MIN_OF(room_units, EXCEPTION_MAX_MESSAGE_UNITS), 0, false};
        bool has_message = append_message(&copy, object, 0);
        writer_block_end(out, block);
        const struct copied_cause cause = {exception_object_class(object), copy.length, has_message,
                                           copy.is_partial, contents.at[FIELD_INNER] != NULL};
        if (head)
            memcpy(head, &cause, sizeof cause);
        object = contents.at[FIELD_INNER];
    }
}
