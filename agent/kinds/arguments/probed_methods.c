#include "agent/kinds/arguments/probed_methods.h"

#include "agent/support/document.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/parameters.h"

#include <stdlib.h>

enum {
    MAX_EXPLAINED = 4,
    REASON_MAX_BYTES = 500,
};

static void add_names(struct probed_methods *list, const struct metadata *md, uint32_t token)
{
    struct writer *out = &list->names;
    names_method(out, md, token);
    writer_u8(out, 0);
    names_signature(out, md, token);
    writer_u8(out, 0);
    struct parameters parameters;
    if (!parameters_begin(&parameters, md, token))
        return;
    for (struct parameter parameter; parameters_next(&parameters, &parameter);) {
        list->lacks_parameter_names |= parameter.name[0] == '\0' && !parameter.closure;
        parameter_write_name(out, &parameter);
        writer_u8(out, 0);
    }
}

bool probed_methods_fill(struct probed_methods *list, struct catalog *catalog,
                         const struct method_ref *methods, size_t count, struct error *err)
{
    list->at = calloc(count + 1, sizeof *list->at);
    if (!list->at)
        return error_out_of_memory(err);
    for (; list->count < count; list->count++) {
        struct catalog_module *module = catalog_find(catalog, methods[list->count].module_id);
        if (!module)
            return error_set(err, ERR_UNSUPPORTED, "an assembly was unloaded just now; try again");
        const struct metadata *md = catalog_metadata(catalog, module, err);
        if (!md)
            return false;
        struct probed_method *method = &list->at[list->count];
        method->names_offset = list->names.size;
        add_names(list, md, methods[list->count].token);
        method->names_size = list->names.size - method->names_offset;
    }
    return !list->names.failed || error_out_of_memory(err);
}

void probed_methods_free(struct probed_methods *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        free(list->at[i].reason);
    free(list->at);
    writer_free(&list->names);
    *list = (struct probed_methods){0};
}

struct reader probed_methods_names(const struct probed_methods *list, uint32_t index)
{
    return reader_of(list->names.data + list->at[index].names_offset, list->at[index].names_size);
}

void probed_methods_set_status(struct probed_methods *list, uint32_t index,
                               const struct method_status *status)
{
    struct probed_method *method = &list->at[index];
    if (method->state == METHOD_REFUSED)
        return;
    /* What was said of its results still holds when some of its calls are missed. */
    struct writer reason = {0};
    writer_format(&reason, "%.*s", REASON_MAX_BYTES, status->reason);
    if (status->state == METHOD_PARTIAL && method->state != METHOD_PARTIAL && method->reason)
        writer_format(&reason, "; also, %s", method->reason);
    method->state = status->state;
    free(method->reason);
    method->reason = reason.size > 0 ? strdup(writer_as_text(&reason)) : NULL;
    writer_free(&reason);
    if (method->reason)
        utf8_repair(method->reason);
}

uint32_t probed_methods_count_in(const struct probed_methods *list, enum method_state state)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++)
        count += list->at[i].state == state;
    return count;
}

bool probed_methods_explain_refusals(const struct probed_methods *list, struct error *err)
{
    error_set(err, ERR_UNSUPPORTED, "no method can be probed");
    for (uint32_t i = 0; i < MIN_OF(list->count, MAX_EXPLAINED); i++) {
        struct reader names = probed_methods_names(list, i);
        const char *reason = list->at[i].reason;
        error_append(err, "%s %s: %s", i == 0 ? "." : ";", reader_string(&names),
                     reason ? reason : "refused");
    }
    if (list->count > MAX_EXPLAINED)
        error_append(err, "; and %u more", list->count - MAX_EXPLAINED);
    return false;
}

json_t *probed_methods_identity(const struct probed_methods *list, uint32_t index)
{
    struct reader names = probed_methods_names(list, index);
    const char *name = reader_string(&names);
    return json_pack("{s:s, s:s}", "method", name, "signature", reader_string(&names));
}

json_t *probed_methods_to_json(const struct probed_methods *list)
{
    static const char *const states[] = {[METHOD_ARMED] = "armed",
                                         [METHOD_ENTRY_ONLY] = "entry_only",
                                         [METHOD_REFUSED] = "refused",
                                         [METHOD_PARTIAL] = "partial"};
    json_t *array = json_array();
    for (uint32_t i = 0; i < list->count; i++) {
        json_t *status = json_pack("{s:s, s:s*}", "state", states[list->at[i].state], "reason",
                                   list->at[i].reason);
        array = document_append(array, document_merge(probed_methods_identity(list, i), status));
    }
    return array;
}
