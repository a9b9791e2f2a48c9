/* rules.json in the data folder:
 *
 *   {"format": "clrprobe-rules", "version": 1,
 *    "rules": [{"definition", "source", "fired", "last_fired_ms", "last_error", "failed_in"}],
 *    "processes": see agent/rules/ledger.h}
 */
#pragma once

#include "profiler/shared/base/error.h"

#include <jansson.h>

/* The document, or an empty object if there is none. A damaged one is set aside and logged.
 * ERR_VERSION for that of a newer clrprobe, which must not be written over. */
json_t *saved_rules_read(const char *data_dir, struct error *err);

/* Takes `contents`, which has `rules` and `processes`, or is NULL for lack of memory. */
MUST_USE bool saved_rules_write(const char *data_dir, json_t *contents, struct error *err);
