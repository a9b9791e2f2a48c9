/* How a kind makes its report anew, from periods of the captures that history has stored. What it
 * is given comes from files, and may be damaged. */
#pragma once

#include "agent/recording/timed_amounts.h"

#include <jansson.h>

struct merge_request {
    struct period period; /* all parts lie within it, and come in order */
    uint32_t points;      /* the most that a timeline may have */
};

/* Each function that is not needed may be NULL. False and NULL mean that memory has run out. */
struct merger {
    size_t state_bytes; /* zeroed at first */
    bool (*begin)(void *state, const struct merge_request *request);
    void (*release)(void *state);
    /* For each capture: its timed amounts, and each of its events, also those outside `part`. */
    bool (*add_amounts)(void *state, const struct definitions *definitions, struct period part);
    void (*add_event)(void *state, struct reader body, const struct definitions *definitions,
                      struct period part);
    json_t *(*report)(void *state);
};
