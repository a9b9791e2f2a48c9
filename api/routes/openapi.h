#pragma once

#include <jansson.h>

/* api/openapi.json, with the schemas of requests added from the kinds' tables. NULL on failure. */
json_t *openapi_document(void);
