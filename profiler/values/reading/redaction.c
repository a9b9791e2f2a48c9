#include "profiler/values/reading/redaction.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/secrets/secret_fields.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/reading/view.h"

#include <strings.h>

static struct secret_names rules;

const struct secret_names *redaction_rules(void)
{
    return &rules;
}

bool redaction_is_secret(const uint16_t *name, uint32_t length)
{
    return secret_names_match(&rules, name, length);
}

static bool is_secret_constant(const struct layout *layout, uint64_t bits)
{
    for (uint32_t i = 0; i < layout->constant_count; i++)
        if (layout->constants[i].bits == bits)
            return secret_names_match_text(&rules, layout->constants[i].name);
    return false;
}

static const struct layout *judge_copy(struct reading *reading, const struct text *text)
{
    uint16_t units[SECRET_NAME_MAX_UNITS];
    uint32_t length = MIN_OF(text->length, SECRET_NAME_MAX_UNITS);
    if (!text_copy(reading, text, 0, length, units))
        return reading->failure;
    return redaction_is_secret(units, length) ? &layout_redacted : NULL;
}

/* A label that cannot be read might be a secret's. */
const struct layout *redaction_by_label(struct reading *reading, struct value label)
{
    struct text text;
    uint64_t bits;
    if (value_is_absent(label))
        return label.layout == &layout_null ? NULL : label.layout;
    if (label.layout->kind == LAYOUT_ENUM) {
        if (!value_bits(reading, label, &bits))
            return reading->failure;
        return is_secret_constant(label.layout, bits) ? &layout_redacted : NULL;
    }
    if (label.layout->kind != LAYOUT_TEXT)
        return NULL;
    if (!value_text(reading, label, &text))
        return reading->failure;
    if (!text.units)
        return judge_copy(reading, &text);
    return redaction_is_secret(text.units, MIN_OF(text.length, SECRET_NAME_MAX_UNITS))
               ? &layout_redacted
               : NULL;
}

bool redaction_is_bare_name(struct reading *reading, struct value argument)
{
    enum {
        MAX_NAME_UNITS = 80
    };
    struct text text;
    if (argument.layout == &layout_string) {
        if (!value_text(reading, argument, &text) || text.length > MAX_NAME_UNITS)
            return false;
        for (uint32_t i = 0; text.units && i < text.length; i++)
            if (text.units[i] == ' ' || text.units[i] == '=')
                return false;
    } else if (argument.layout->kind != LAYOUT_ENUM) {
        return false;
    }
    return redaction_by_label(reading, argument);
}

/* Obfuscators drop a name, number it as A_0 or use characters that cannot be seen. */
bool redaction_lacks_name(const char *name)
{
    bool is_lost = name[0] == '\0' || (name[0] >= 'A' && name[0] <= 'Z' && name[1] == '_' &&
                                       ascii_is_digit((uint8_t)name[2]));
    for (struct reader rest = reader_of(name, strlen(name)); rest.left > 0;) {
        uint32_t letter = utf8_next(&rest);
        is_lost |= letter <= ' ' || (letter >= 0x7f && letter <= 0xa0) ||
                   (letter >= 0x2000 && letter <= 0x206f) ||
                   (letter >= 0xe000 && letter <= 0xf8ff) || letter == '#' || letter == '=' ||
                   letter == UNICODE_REPLACEMENT;
    }
    return is_lost && !secret_names_allow(&rules, "unnamed");
}

bool redaction_spares(const struct layout *storage)
{
    if (storage->view && storage->view->name && strcmp(storage->view->name, "Nullable`1") == 0)
        storage = storage->parts[1]->type;
    return storage->kind == LAYOUT_BOOL || storage->kind == LAYOUT_ENUM;
}

bool redaction_covers(const char *name, const char *type_name)
{
    return secret_names_cover(&rules, name, type_name);
}

bool redaction_covers_tuple(const struct metadata *md, uint32_t token, const char *type_name)
{
    return secret_fields_cover_tuple(&rules, md, token, type_name);
}

static const char *without_prefix(const char *name)
{
    return strncmp(name, "m_", 2) == 0 ? name + 2 : name + strspn(name, "_");
}

bool redaction_is_label(const char *name)
{
    name = without_prefix(name);
    return strcasecmp(name, "Key") == 0 || strcasecmp(name, "Name") == 0 ||
           strcasecmp(name, "ParameterName") == 0;
}

/* Hashtable's buckets have `val`, and Npgsql's parameters TypedValue. */
bool redaction_is_labelled(const char *name)
{
    name = without_prefix(name);
    return strcasecmp(name, "Value") == 0 || strcasecmp(name, "Values") == 0 ||
           strcasecmp(name, "val") == 0 || strcmp(name, "TypedValue") == 0;
}

bool redaction_exempts(const struct metadata *md, uint32_t type, const char *member)
{
    return secret_names_exempt(&rules, md, type, member);
}

bool redaction_start(const struct redaction_words *words)
{
    return secret_names_load(&rules, words->redact, words->unredact);
}

void redaction_stop(void)
{
    secret_names_free(&rules);
}
