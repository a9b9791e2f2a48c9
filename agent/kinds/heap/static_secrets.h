/* Judges a static field by every name that it goes by. */
#pragma once

#include "profiler/shared/secrets/secret_names.h"

/* Returns enum heap_target_flag. `name` is the field's in the source. */
uint8_t static_secrets_judge(const struct secret_names *rules, const struct metadata *md,
                             uint32_t field, const char *name);
