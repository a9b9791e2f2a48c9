/* Which features a capture may use in this process. The API's `masks` switch them. Control thread.
 */
#pragma once

#include "profiler/capture/capture.h"
#include "profiler/shared/wire/features.h"

extern uint8_t feature_settings[FEATURE_COUNT]; /* enum feature_setting */

/* False, with the reason, if this process cannot have the feature whatever its setting. */
bool features_check(enum feature feature, struct error *obstacle);

/* A kind calls this as it starts. It fails where the feature is unavailable or switched off, and
 * otherwise notes that switching it off ends this capture. The kind still takes its mask bits. */
MUST_USE bool features_use(struct capture *capture, enum feature feature, struct error *err);
