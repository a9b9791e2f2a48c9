/* Changes the features' settings, and reports on them, for the API's `masks`. Control thread only.
 */
#pragma once

#include "profiler/capture/features.h"

/* Each serves the message of its name; see profiler/shared/wire/messages.h. */
MUST_USE bool switches_change(struct reader request, struct writer *reply, struct error *err);
void switches_read_totals(struct writer *reply);

/* Sets all back to `auto`. */
void switches_reset(void);
