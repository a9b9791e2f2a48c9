/* A capture, through the API. A request is a test's JSON text, and `kind` defaults to "arguments".
 */
#pragma once

#include "tests/support/sidecar.h"

struct capture {
    struct sidecar *sidecar;
    const char *path; /* from the Location header */
    json_t *doc;      /* the capture, as last seen */
};

/* Returns once it is armed. */
PRINTF_LIKE(2, 3) struct capture *capture_start(struct sidecar *sidecar, const char *format, ...);
/* The request must fail with this status. Returns the problem's `detail`. */
PRINTF_LIKE(3, 4)
const char *capture_refused(struct sidecar *sidecar, int status, const char *format, ...);
/* Posts with a query such as "?follow=true", and leaves the body of `*reply` for the test. */
PRINTF_LIKE(4, 5)
struct capture *capture_open(struct sidecar *sidecar, const char *query, struct http_reply **reply,
                             const char *format, ...);

/* These update and return capture->doc. */
json_t *capture_get(struct capture *capture);
json_t *capture_stop(struct capture *capture);
json_t *capture_await_end(struct capture *capture);

json_t *capture_report(const struct capture *capture);
/* `format` is "text" or "folded". */
const char *capture_report_as(const struct capture *capture, const char *format);

/* The events stored so far, as an array. `query` is like "?after=3", or "". */
json_t *capture_events(struct capture *capture, const char *query);
/* Stops it, checks that it is `done` and that its stats add up, and returns all its events. */
json_t *capture_finish(struct capture *capture);

/* Starts a capture of each kind that probes no method. The list ends with NULL. */
struct capture **capture_start_other_kinds(struct sidecar *sidecar);
/* Each must still be running, and must then stop as `done`, with a report. */
void capture_finish_other_kinds(struct capture **captures);

/* Removes the frames that the agent has put back, which the app's own traces lack. */
json_t *capture_real_frames(json_t *stack);
