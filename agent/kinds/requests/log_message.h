/* Makes the message of a call of ILogger.Log from its state, since the app's formatter must not be
 * run. Values are shown as they are: a format such as {Price:F2} is not applied, and an object has
 * its fields in place of its ToString. */
#pragma once

#include "agent/render/value.h"

/* Appends UTF-8 with no zero. Returns a hash that the messages of one template share. */
uint32_t log_message_write(struct writer *out, struct reader state, const struct type_table *types);
