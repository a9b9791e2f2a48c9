/* A request as it is stored. Its strings are zero-ended UTF-8, and what is read points into the
 * event. Stored captures hold these numbers and this order, so only append to them. */
#pragma once

#include "agent/recording/kind.h"

enum {
    FIRST_REFUSING_STATUS = 400,
    FIRST_FAILING_STATUS = 500,
};

enum request_flag {
    REQUEST_UNFINISHED = 1,
    REQUEST_ABORTED = 2,
    REQUEST_LOST_STEPS = 4,
    REQUEST_BEGAN_EARLIER = 8, /* its start and its duration count from the capture's start */
};

struct request_figures {
    int64_t start_ns; /* on the app's monotonic clock */
    int64_t duration_ns;
    int64_t least_ns, most_ns; /* 0 unless our own delays leave the duration in doubt */
    uint32_t status;           /* 0 for none */
    uint32_t flags;            /* enum request_flag */
    uint64_t steps_cut;
};

/* An empty string stands for what the request has none of. */
struct request_event {
    struct request_figures figures;
    const char *verb, *path, *query, *route, *handler, *trace_id;
    struct reader causes; /* see plain_values_write_causes */
    struct reader steps;
};

enum step_type {
    STEP_SQL = 1,
    STEP_HTTP,
    STEP_LOG,
    STEP_EXCEPTION,
};

struct step_figures {
    int64_t start_ns, duration_ns; /* the first from the request's start */
    uint32_t likeness;             /* a hash that repeats of one query or message share */
    uint16_t status;
    uint8_t type;
    uint8_t is_unfinished;
};

enum {
    STEP_TEXT_COUNT = 3
};

/*  type       texts                     details
 *  sql        text, its normal form     for each parameter a string and a block with its value
 *  http       verb, url
 *  log        level, category, message
 *  exception                            three blocks, each a frame or empty: thrown in, called
 *                                       from, caught in */
struct request_step {
    struct step_figures figures;
    const char *texts[STEP_TEXT_COUNT];
    struct reader causes, details;
};

/* The steps follow the head. */
void request_event_encode(struct writer *out, const struct request_event *event);
void request_step_encode(struct writer *out, const struct request_step *step);

/* False if it is damaged. */
MUST_USE bool request_event_decode(struct reader body, struct request_event *event);
/* False at the end. */
bool request_step_next(struct reader *steps, struct request_step *step);

/* Appends a JSON object. */
void request_event_write_json(struct writer *out, const struct stored_event *stored,
                              const struct request_event *event);
