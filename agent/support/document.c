#include "agent/support/document.h"

json_t *document_checked(json_t *json, struct error *err)
{
    if (!json)
        error_out_of_memory(err);
    return json;
}

/* jansson's functions that take a value release it when they fail. */
static json_t *unless_failed(json_t *json, int result)
{
    if (result == 0)
        return json;
    json_decref(json);
    return NULL;
}

json_t *document_append(json_t *array, json_t *item)
{
    return unless_failed(array, json_array_append_new(array, item));
}

json_t *document_set(json_t *object, const char *name, json_t *value)
{
    return unless_failed(object, json_object_set_new(object, name, value));
}

json_t *document_merge(json_t *object, json_t *members)
{
    return unless_failed(object, json_object_update_new(object, members));
}

static int append_text(const char *text, size_t size, void *out)
{
    writer_bytes(out, text, size);
    return 0;
}

/* With 15 digits, 0.1 comes back as it was typed. */
void document_write(struct writer *out, const json_t *json, size_t layout)
{
    if (json_dump_callback(json, append_text, out, layout | JSON_REAL_PRECISION(15)) != 0)
        out->failed = true;
}
