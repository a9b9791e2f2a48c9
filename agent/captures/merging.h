/* Makes one report from periods of stored captures, through their kind's merger. One thread at a
 * time. */
#pragma once

#include "agent/captures/stored_capture.h"

struct merging {
    const struct merger *merger;
    void *state;
};

/* The kind has a merger. Free `merging` either way. */
MUST_USE bool merging_begin(struct merging *merging, const struct kind *kind,
                            const struct merge_request *request, struct error *err);
void merging_free(struct merging *merging); /* accepts a zeroed one */

MUST_USE bool merging_add(struct merging *merging, struct stored_capture *stored,
                          struct period part, struct error *err);
json_t *merging_report(struct merging *merging, struct error *err);

/* The time that a capture covers, by stored_capture_describe's result. */
struct period merging_period_of(const json_t *capture);
