/* Makes the message of a call of ILogger.Log from its state, since the app's formatter must not be
 * run. Values are shown as they are: a format such as {Price:F2} is not applied, and an object has
 * its fields in place of its ToString. */
#pragma once

#include "agent/kinds/requests/echoes.h"
#include "agent/render/value.h"

/* NULL unless the state is an object, and so holds no template. */
const struct type_definition *log_message_state_type(struct reader state,
                                                     const struct type_table *types);

/* Appends UTF-8 with no zero. `own_template` is that of the state's type, or NULL. Returns a hash
 * that the messages of one template share. `found`, unless it is NULL, gets the values that the
 * template shows to be secrets. */
uint32_t log_message_write(struct writer *out, struct reader state, const char *own_template,
                           const struct type_table *types, struct echoes *found);
