/* Builds jansson values where memory may run out. A NULL stands for that, and is passed on. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

#include <jansson.h>

/* Returns `json`, and fills err if that is NULL. */
json_t *document_checked(json_t *json, struct error *err);

/* Each takes its values, and returns the first one changed, or NULL. */
MUST_USE json_t *document_append(json_t *array, json_t *item);
MUST_USE json_t *document_set(json_t *object, const char *name, json_t *value);
MUST_USE json_t *document_merge(json_t *object, json_t *members);

/* Appends it as text, or fails `out`. `layout` is JSON_COMPACT or a JSON_INDENT. */
void document_write(struct writer *out, const json_t *json, size_t layout);
