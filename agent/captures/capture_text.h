/* What a terminal shows of a capture, around its events and above its report. */
#pragma once

#include "agent/recording/kind.h"

/* The id of what a report from history has in place of a capture. */
#define CAPTURE_ID_OF_HISTORY "history"

/* Which capture this is, and what was asked for. */
void capture_text_heading(struct writer *out, const json_t *capture);

/* The warnings, but for the first `shown` of them. Returns how many there are. */
size_t capture_text_warnings(struct writer *out, const json_t *capture, size_t shown);

/* Its state or `end_reason`, in words too, and its `stats`. */
void capture_text_outcome(struct writer *out, const json_t *capture);
