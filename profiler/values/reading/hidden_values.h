/* Takes the fingerprints of a value that is redacted by name. The rules of access.h hold. */
#pragma once

#include "profiler/values/reading/access.h"

/* Appends to reading->fingerprints, which is set: that of a text, an integer or a Guid, or those of
 * the first such members or items of anything else. */
void hidden_values_note(struct reading *reading, struct value value);
