/* Judges a Field by the names around it, from metadata alone. These may allocate. */
#pragma once

#include "profiler/shared/image/source_name.h"
#include "profiler/shared/secrets/secret_names.h"

/* Whether a Param or Field, which may be 0, holds a tuple with an element that has a secret's name.
 * Such names belong to the declaration and not to the type, so they hide the whole value. */
bool secret_fields_cover_tuple(const struct secret_names *rules, const struct metadata *md,
                               uint32_t token, const char *type_name);
/* The same for a Field, of the type that it is declared with. */
bool secret_fields_is_in_tuple(const struct secret_names *rules, const struct metadata *md,
                               uint32_t field);

/* Whether the fields are those of a method such as SetPassword, which gives its variables away. */
bool secret_fields_cover_method(const struct secret_names *rules, const struct metadata *md,
                                const struct source_name *source);

/* Returns enum heap_target_flag. `name` is the field's in the source. */
uint8_t secret_fields_judge_static(const struct secret_names *rules, const struct metadata *md,
                                   uint32_t field, const char *name);
