/* The log's record of who changed what: `audit: ` and a JSON object, one to a line. It holds no
 * token, and no condition, since that quotes the app's data. Any thread may call. */
#pragma once

#include "api/security/access_control.h"

#include <jansson.h>

/* `action` is like "POST /v1/captures". `details` is an object whose members are added, or NULL. */
void audit_action(const struct caller *caller, const char *action, unsigned status,
                  const json_t *details);
