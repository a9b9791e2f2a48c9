#include "agent/cli/field_flags.h"

#include "agent/cli/flags.h"
#include "agent/render/text.h"
#include "agent/support/document.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

struct flag_name field_flags_name(const struct field *field)
{
    struct flag_name name;
    snprintf(name.text, sizeof name.text, "--%s", field->name);
    for (char *c = name.text; (c = strchr(c, '_'));)
        *c = '-';
    return name;
}

struct flag_name field_flags_operand(const struct field *field)
{
    struct flag_name name;
    snprintf(name.text, sizeof name.text, field->required ? "%s%s" : "[%s%s]", field->name,
             field->type == FIELD_TEXTS ? "..." : "");
    for (char *c = name.text; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return name;
}

const char *field_flags_placeholder(const struct field *field)
{
    static const char *const placeholders[] = {
        [FIELD_FLAG] = NULL,       [FIELD_NUMBER] = "N",   [FIELD_SHARE] = "SHARE",
        [FIELD_DURATION] = "TIME", [FIELD_TEXT] = "TEXT",  [FIELD_NAME] = "NAME",
        [FIELD_TEXTS] = "TEXT",    [FIELD_CHOICE] = "NAME"};
    return placeholders[field->type];
}

/* NULL if it is none. */
static json_t *number_of(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || text[strspn(text, "0123456789.+-eE")] || !isfinite(number))
        return NULL;
    return number == floor(number) && fabs(number) < 1e15 ? json_integer((json_int_t)number)
                                                          : json_real(number);
}

bool field_flags_set(json_t *given, const struct field *field, const char *text, struct error *err)
{
    bool is_numeric =
        field->type == FIELD_NUMBER || field->type == FIELD_SHARE || field->type == FIELD_DURATION;
    bool is_on;
    json_t *value = is_numeric ? number_of(text) : NULL;
    if (field->type == FIELD_FLAG && !flags_parse_switch(text, &is_on, err))
        return error_wrap(err, "%s", field_flags_name(field).text);
    if (field->type == FIELD_FLAG)
        value = json_boolean(is_on);
    if (!value && !(value = json_string(text)))
        return error_set(err, ERR_INVALID, "the value of %s is not in UTF-8; check the locale",
                         field_flags_name(field).text);
    if (field->type == FIELD_TEXTS) {
        json_t *list = json_object_get(given, field->name);
        value = document_append(list ? json_incref(list) : json_array(), value);
    }
    return json_object_set_new(given, field->name, value) == 0 || error_out_of_memory(err);
}

void field_flags_write_default(struct writer *out, const struct field *field)
{
    switch (field->type) {
    case FIELD_FLAG:
        if (field->fallback)
            writer_format(out, "On unless --no-%s is given.",
                          field_flags_name(field).text + strlen("--"));
        break;
    case FIELD_NUMBER:
        writer_format(out, "Default: %lld; at most ", (long long)field->fallback);
        text_write_count(out, (uint64_t)field->most);
        break;
    case FIELD_SHARE:
        writer_format(out, "Default: %g", (double)field->fallback / (double)field->most);
        break;
    case FIELD_DURATION:
        writer_format(
            out, field->fallback % 1000 ? "Default: %lldms" : "Default: %llds",
            (long long)(field->fallback % 1000 ? field->fallback : field->fallback / 1000));
        break;
    case FIELD_CHOICE:
        for (size_t i = 0; field->choices[i]; i++)
            writer_format(out, "%s%s%s", i == 0 ? "One of " : ", ", field->choices[i],
                          i == (size_t)field->fallback && !field->required ? " (the default)" : "");
        break;
    default:
        break;
    }
}
