/* The one request that clrprobe makes as a client. */
#pragma once

#include "profiler/shared/base/error.h"

/* True if GET /healthz gets a 200 within a few seconds from the server that listens on `address`.
 */
MUST_USE bool health_check(const char *address, struct error *err);
