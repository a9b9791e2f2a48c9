#include "agent/kinds/requests/log_templates.h"

#include "agent/kinds/requests/method_lookup.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/il.h"

#include <stdlib.h>

enum {
    MAX_TEMPLATES = 1000,
    MAX_TEMPLATE_UNITS = 2000,
};

/* The indexer's last case is `new KeyValuePair<string, object>("{OriginalFormat}", "TEMPLATE")`. */
static void read_template(struct writer *out, const struct found_method *indexer)
{
    static const uint16_t key[] = u"{OriginalFormat}";
    struct il_body body = {0};
    struct error ignored;
    bool is_decoded = il_decode_code(
        catalog_method_body(indexer->catalog, indexer->module, indexer->token), &body, &ignored);
    bool follows_key = false;
    for (uint32_t i = 0; is_decoded && i < body.instruction_count && out->size == 0; i++) {
        struct reader units =
            body.instructions[i].opcode == IL_LDSTR
                ? metadata_user_string(indexer->md, (uint32_t)body.instructions[i].operand)
                : (struct reader){0};
        if (follows_key && units.left / sizeof *key <= MAX_TEMPLATE_UNITS)
            utf8_from_utf16(out, units.next, units.left / sizeof *key);
        follows_key =
            units.left == sizeof key - sizeof *key && memcmp(units.next, key, units.left) == 0;
    }
    il_free(&body);
}

const char *log_templates_find(struct log_templates *templates, struct target *target,
                               const struct type_definition *type)
{
    /* The generator names it __MethodStruct. */
    if (!strstr(type->name, ".__") || !strstr(type->name, "Struct"))
        return NULL;
    uint32_t count = templates->by_type.count;
    templates->by_type.value_bytes = sizeof(char *);
    uint32_t number = numbering_add_within(&templates->by_type,
                                           reader_of(&type->id, sizeof type->id), MAX_TEMPLATES);
    if (number == NUMBERING_NONE)
        return NULL;
    char **template = numbering_value(&templates->by_type, number);
    if (number == count) {
        struct writer text = {0};
        method_lookup(&text, target, type->name, "get_Item", read_template);
        *template = text.size > 0 ? strdup(writer_as_text(&text)) : NULL;
        writer_free(&text);
    }
    return *template;
}

void log_templates_free(struct log_templates *templates)
{
    for (uint32_t i = 0; i < templates->by_type.count; i++)
        free(*(char **)numbering_value(&templates->by_type, i));
    numbering_free(&templates->by_type);
}
