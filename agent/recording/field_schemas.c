#include "agent/recording/fields.h"
#include "agent/support/document.h"

static json_t *choices_of(const struct field *field)
{
    json_t *choices = json_array();
    for (const char *const *choice = field->choices; *choice; choice++)
        json_array_append_new(choices, json_string(*choice));
    return choices;
}

static json_t *rules_of(const struct field *field)
{
    json_int_t fallback = field->fallback, least = field->least, most = field->most;
    switch (field->type) {
    case FIELD_FLAG:
        return json_pack("{s:s, s:b}", "type", "boolean", "default", fallback != 0);
    case FIELD_NUMBER:
        return json_pack("{s:s, s:I, s:I, s:I}", "type", "integer", "minimum", least, "maximum",
                         most, "default", fallback);
    case FIELD_SHARE:
        return json_pack("{s:s, s:i, s:i, s:f}", "type", "number", "exclusiveMinimum", 0, "maximum",
                         1, "default", (double)fallback / (double)most);
    case FIELD_DURATION:
        return json_pack("{s:s, s:o}", "$ref", "#/components/schemas/Duration", "default",
                         fallback % 1000 == 0 ? json_integer(fallback / 1000)
                                              : json_sprintf("%lldms", fallback));
    case FIELD_TEXT:
        return json_pack("{s:s, s:I}", "type", "string", "maxLength", most);
    case FIELD_NAME:
        return json_pack("{s:[s, s]}", "type", "string", "integer");
    case FIELD_TEXTS:
        return json_pack("{s:[s, s], s:{s:s}, s:I}", "type", "string", "array", "items", "type",
                         "string", "maxItems", most);
    default:
        return json_pack("{s:o, s:s}", "enum", choices_of(field), "default",
                         field->choices[fallback]);
    }
}

static json_t *schema_of(const struct field *field)
{
    static const char *const inputs[] = {
        [FIELD_FLAG] = "switch",       [FIELD_NUMBER] = "number", [FIELD_SHARE] = "number",
        [FIELD_DURATION] = "duration", [FIELD_TEXT] = "text",     [FIELD_NAME] = "text",
        [FIELD_TEXTS] = "lines",       [FIELD_CHOICE] = "choice"};
    json_t *form = field->label
                       ? json_pack("{s:s, s:s, s:s*, s:s*, s:s*, s:b}", "label", field->label,
                                   "type", field->input ? field->input : inputs[field->type],
                                   "placeholder", field->placeholder, "hint", field->hint,
                                   "initial", field->initial, "rare", !field->is_main)
                       : NULL;
    return document_merge(rules_of(field),
                          json_pack("{s:s*, s:o*}", "description", field->about, "x-form", form));
}

json_t *fields_schema(const struct field *const *tables)
{
    json_t *properties = json_object(), *required = json_array();
    for (; *tables; tables++) {
        for (const struct field *field = *tables; field->name; field++) {
            properties = document_set(properties, field->name, schema_of(field));
            if (field->required)
                json_array_append_new(required, json_string(field->name));
        }
    }
    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "required", required, "properties",
                     properties, "unevaluatedProperties", false);
}
