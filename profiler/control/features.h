/* The switches of the API's masks: what is available in this process, what the user has set, and
 * which captures use it. Control thread only. */
#pragma once

#include "profiler/kinds/kinds.h"
#include "profiler/shared/wire/features.h"

/* A kind calls this as it starts. It fails where the feature is unavailable or switched off, and
 * otherwise notes that switching it off ends this capture. The kind still takes its mask bits. */
MUST_USE bool features_use(struct capture *capture, enum feature feature, struct error *err);

/* Each serves the message of its name; see profiler/shared/wire/messages.h. */
MUST_USE bool features_change(struct reader request, struct writer *reply, struct error *err);
void features_read_totals(struct writer *reply);

/* Sets all back to `auto`. */
void features_reset(void);
