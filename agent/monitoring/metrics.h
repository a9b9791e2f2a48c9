/* /metrics, in Prometheus's text format. It attaches nothing. Any thread may call. */
#pragma once

#include "agent/rules/rules.h"
#include "agent/targets/targets.h"

MUST_USE bool metrics_write(struct targets *targets, struct store *store, struct rules *rules,
                            struct writer *out, struct error *err);
