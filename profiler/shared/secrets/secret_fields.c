#include "profiler/shared/secrets/secret_fields.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/wire/heap.h"

enum {
    ATTRIBUTE_NULL_STRING = 0xff
};

/* The names of a tuple's elements are in an attribute of its field, as ECMA-335 II.23.3 encodes
 * strings. */
bool secret_fields_is_in_tuple(const struct secret_names *rules, const struct metadata *md,
                               uint32_t field)
{
    struct reader names;
    if (!field || !metadata_find_attribute(md, field, COMPILER_SERVICES,
                                           "TupleElementNamesAttribute", &names))
        return false;
    for (uint32_t left = reader_u32(&names); left > 0 && names.left > 0 && !names.failed; left--) {
        if (*names.next == ATTRIBUTE_NULL_STRING) {
            reader_u8(&names);
            continue;
        }
        struct reader name = reader_part(&names, reader_compressed(&names));
        char text[SECRET_NAME_MAX_UNITS] = "";
        reader_copy(&name, text, MIN_OF(name.left, sizeof text - 1));
        utf8_repair(text);
        if (secret_names_match_text(rules, text))
            return true;
    }
    return false;
}

/* As in `static string Password => current ?? ""`. */
static bool is_read_by_secret_property(const struct secret_names *rules, const struct metadata *md,
                                       uint32_t field, const char *type_name)
{
    bool is_read = false;
    uint32_t owner = metadata_owner(md, field);
    struct token_range properties = metadata_properties(md, owner);
    for (uint32_t token = properties.first; token < properties.end && !is_read; token++) {
        struct property_row property;
        if (!metadata_property(md, token, &property) || !property.getter ||
            !secret_names_cover(rules, property.name, type_name) ||
            secret_names_exempt(rules, md, owner, property.name))
            continue;
        struct il_body code = method_code_read(md, property.getter);
        for (uint32_t i = 0; i < code.instruction_count; i++)
            is_read |= code.instructions[i].operand == field;
        il_free(&code);
    }
    return is_read;
}

/* A class is the only name around a static field, as in `Secrets.Database`. */
static bool is_in_secret_class(const struct secret_names *rules, const struct metadata *md,
                               uint32_t field)
{
    uint32_t type = metadata_owner(md, field);
    for (int i = 0; type && i < METADATA_MAX_NESTING; i++, type = metadata_enclosing_type(md, type))
        if (secret_names_match_text(rules, metadata_name(md, type)))
            return true;
    return false;
}

uint8_t secret_fields_judge_static(const struct secret_names *rules, const struct metadata *md,
                                   uint32_t field, const char *name)
{
    if (secret_names_exempt(rules, md, metadata_owner(md, field), name))
        return 0;
    struct reader type;
    struct writer text = {0};
    if (signature_field(metadata_signature(md, field), &type))
        names_type(&text, md, type, 0, NAME_FULL);
    bool is_secret = secret_names_cover(rules, name, writer_as_text(&text)) ||
                     secret_fields_is_in_tuple(rules, md, field) ||
                     is_read_by_secret_property(rules, md, field, writer_as_text(&text));
    writer_free(&text);
    return is_secret                              ? TARGET_IS_SECRET
           : is_in_secret_class(rules, md, field) ? TARGET_IS_SECRET_TEXT
                                                  : 0;
}
