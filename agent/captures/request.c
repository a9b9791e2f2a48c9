#include "agent/captures/request.h"

#include "agent/kinds/kinds.h"
#include "agent/support/document.h"

#include <ctype.h>

void capture_request_fields(const struct kind *kind, struct request_fields *out)
{
    *out = (struct request_fields){
        .common =
            {
                {"kind", FIELD_TEXT, .required = true, .most = 64, .example = "\"arguments\""},
                {"process", FIELD_NAME, .most = 256, .about = REQUEST_PROCESS_ABOUT},
                {"duration", FIELD_DURATION, .fallback = kind->default_duration_s * INT64_C(1000),
                 .least = 1, .most = REQUEST_MAX_DURATION_S * INT64_C(1000),
                 .about = "How long it may run, up to 24 hours.", .label = "Stop after",
                 .is_main = true},
                {"label", FIELD_TEXT, .most = 256, .about = "Any text, to know the capture by.",
                 .label = "Label", .placeholder = "optional", .is_main = true},
            },
        .tables = {out->common}};
    memcpy(out->tables + 1, kind->fields, sizeof kind->fields);
}

static const struct kind *kind_of(const json_t *given, struct error *err)
{
    const char *name = json_string_value(json_object_get(given, "kind"));
    const struct kind *kind = name ? kinds_find(name) : NULL;
    if (kind)
        return kind;
    if (name)
        error_set(err, ERR_INVALID, "unknown kind \"%.64s\"", name);
    else
        error_set(err, ERR_INVALID, "\"kind\" is required, as in \"kind\": \"arguments\"");
    kinds_suggest(err, name ? name : "");
    return NULL;
}

bool capture_request_parse(struct capture_request *request, const json_t *given, struct error *err)
{
    *request = (struct capture_request){0};
    if (!json_is_object(given))
        return error_set(err, ERR_INVALID,
                         "the request must be a JSON object, such as "
                         "{\"kind\": \"arguments\", \"methods\": \"Checkout.Total\"}");
    const struct kind *kind = kind_of(given, err);
    if (!kind)
        return false;
    struct request_fields fields;
    capture_request_fields(kind, &fields);
    request->values = fields_check(given, fields.tables, err);
    if (!request->values || (kind->check && !kind->check(request->values, err)))
        return false;

    const char *process = fields_text(request->values, "process");
    request->kind = kind;
    request->process = process ? process : "default";
    request->duration_ms = (uint32_t)fields_number(request->values, "duration");
    request->given = json_deep_copy(given);
    return request->given || error_out_of_memory(err);
}

void capture_request_free(struct capture_request *request)
{
    json_decref(request->given);
    json_decref(request->values);
    json_decref(request->trigger);
    json_decref(request->earlier_report);
    *request = (struct capture_request){0};
}

static json_t *schema_of(const struct kind *kind)
{
    struct request_fields fields;
    capture_request_fields(kind, &fields);
    json_t *schema = document_merge(fields_schema(fields.tables),
                                    json_pack("{s:s, s:[o]}", "description", kind->about,
                                              "examples", json_loads(kind->example, 0, NULL)));
    json_object_set_new(json_object_get(schema, "properties"), "kind",
                        json_pack("{s:s}", "const", kind->name));
    return schema;
}

json_t *capture_request_schemas(void)
{
    json_t *schemas = json_object(), *choices = json_array();
    for (const struct kind *const *kind = all_kinds; *kind; kind++) {
        char name[64];
        snprintf(name, sizeof name, "%c%sRequest", toupper((*kind)->name[0]), (*kind)->name + 1);
        schemas = document_set(schemas, name, schema_of(*kind));
        json_array_append_new(choices, json_pack("{s:s+}", "$ref", "#/components/schemas/", name));
    }
    return document_set(schemas, "CaptureRequest", json_pack("{s:o}", "oneOf", choices));
}
