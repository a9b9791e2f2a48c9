/* A process's masks, as the API shows and changes them. The profiler keeps the settings.
 * Any thread may call. */
#pragma once

#include "agent/targets/target.h"
#include "profiler/shared/wire/features.h"

#include <jansson.h>

struct mask_changes {
    uint8_t settings[FEATURE_COUNT]; /* enum feature_setting */
};

MUST_USE bool masks_parse_changes(const json_t *body, struct mask_changes *changes,
                                  struct error *err);

/* Returns the masks as they are afterwards, or NULL. `changes` is NULL for none. */
json_t *masks_change(struct target *target, const struct mask_changes *changes, struct error *err);
