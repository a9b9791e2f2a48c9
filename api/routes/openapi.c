#include "api/routes/openapi.h"

#include "agent/support/embed.h"

EMBED_FILE(openapi_document, OPENAPI_PATH)
