#include "profiler/shared/secrets/secret_fields.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/wire/heap.h"

#include <stdio.h>

enum {
    ATTRIBUTE_NULL_STRING = 0xff
};

/* The type of one of the `count` elements of all the tuples in a type, with all that follows it.
 * Empty where the count differs, as when a type argument has added a tuple. */
static const char *find_element(const char *type_name, uint32_t index, uint32_t count)
{
    static const char tuple[] = "System.ValueTuple<";
    const char *found = "";
    uint32_t seen = 0;
    for (const char *start = strstr(type_name, tuple); start; start = strstr(start + 1, tuple)) {
        int depth = 0;
        for (const char *at = strchr(start, '<'); *at && (depth > 0 || *at == '<'); at++) {
            depth += (*at == '<' || *at == '[') - (*at == '>' || *at == ']');
            if (depth == 1 && (*at == '<' || *at == ',') && seen++ == index)
                found = at + 1 + strspn(at + 1, " ");
        }
    }
    return seen == count ? found : "";
}

/* The attribute's argument is an array of strings, any of which may be null (ECMA-335 II.23.3). */
bool secret_fields_cover_tuple(const struct secret_names *rules, const struct metadata *md,
                               uint32_t token, const char *type_name)
{
    struct reader names;
    if (!token || !metadata_find_attribute(md, token, COMPILER_SERVICES,
                                           "TupleElementNamesAttribute", &names))
        return false;
    const uint32_t count = reader_u32(&names);
    for (uint32_t i = 0; i < count && names.left > 0 && !names.failed; i++) {
        if (*names.next == ATTRIBUTE_NULL_STRING) {
            reader_u8(&names);
            continue;
        }
        struct reader name = reader_part(&names, reader_compressed(&names));
        char text[SECRET_NAME_MAX_UNITS] = "";
        reader_copy(&name, text, MIN_OF(name.left, sizeof text - 1));
        utf8_repair(text);
        if (secret_names_match_text(rules, text) &&
            secret_names_cover(rules, text, find_element(type_name, i, count)))
            return true;
    }
    return false;
}

static void write_type(struct writer *out, const struct metadata *md, uint32_t field)
{
    struct reader type;
    if (field && signature_field(metadata_signature(md, field), &type))
        names_type(out, md, type, 0, NAME_FULL);
}

bool secret_fields_is_in_tuple(const struct secret_names *rules, const struct metadata *md,
                               uint32_t field)
{
    struct writer type = {0};
    write_type(&type, md, field);
    bool is_secret = secret_fields_cover_tuple(rules, md, field, writer_as_text(&type));
    writer_free(&type);
    return is_secret;
}

bool secret_fields_cover_method(const struct secret_names *rules, const struct metadata *md,
                                const struct source_name *source)
{
    struct name_part part = source->kind == SOURCE_MEMBER ? source->member : source->detail;
    char name[SECRET_NAME_MAX_UNITS];
    snprintf(name, sizeof name, "%.*s", (int)part.length, part.text);
    return secret_names_match_text(rules, name) &&
           !secret_names_exempt(rules, md, source->type, name);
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
    struct writer text = {0};
    write_type(&text, md, field);
    bool is_secret = secret_names_cover(rules, name, writer_as_text(&text)) ||
                     secret_fields_cover_tuple(rules, md, field, writer_as_text(&text)) ||
                     is_read_by_secret_property(rules, md, field, writer_as_text(&text));
    writer_free(&text);
    return is_secret                              ? TARGET_IS_SECRET
           : is_in_secret_class(rules, md, field) ? TARGET_IS_SECRET_TEXT
                                                  : 0;
}
