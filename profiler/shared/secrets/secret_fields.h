/* Judges a Field by the names around it, from metadata alone. These may allocate. */
#pragma once

#include "profiler/shared/secrets/secret_names.h"

/* Whether the field, which may be 0, holds a tuple with an element that has a secret's name. */
bool secret_fields_is_in_tuple(const struct secret_names *rules, const struct metadata *md,
                               uint32_t field);

/* Returns enum heap_target_flag. `name` is the field's in the source. */
uint8_t secret_fields_judge_static(const struct secret_names *rules, const struct metadata *md,
                                   uint32_t field, const char *name);
