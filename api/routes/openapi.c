#include "api/routes/openapi.h"

#include "agent/captures/request.h"
#include "agent/support/embed.h"

static struct reader openapi_file(void);
EMBED_FILE(openapi_file, OPENAPI_PATH)

json_t *openapi_document(void)
{
    struct reader text = openapi_file();
    json_t *document = json_loadb((const char *)text.next, text.left, JSON_REJECT_DUPLICATES, NULL);
    json_t *schemas = json_object_get(json_object_get(document, "components"), "schemas");
    if (json_object_update_new(schemas, capture_request_schemas()) == 0)
        return document;
    json_decref(document);
    return NULL;
}
