#pragma once

#include "profiler/shared/base/reader.h"

/* The bytes of openapi.json. */
struct reader openapi_document(void);
