/* Looks up the capture that a request is to be compared with. */
#pragma once

#include "agent/captures/registry.h"

/* Sets request->earlier_report, if the request names a capture. That must be one of the same kind
 * and the same process. */
MUST_USE bool earlier_look_up(struct registry *registry, struct capture_request *request,
                              const struct target *target, struct error *err);
