/* The state of a `requests` capture, for requests.c, which is the kind, and joining.c, which puts
 * the profiler's records together. */
#pragma once

#include "agent/kinds/requests/handlers.h"
#include "agent/kinds/requests/known_routes.h"
#include "agent/kinds/requests/open_requests.h"
#include "agent/kinds/requests/request_condition.h"
#include "agent/stacks/frame_table.h"

struct open_step;

struct requests {
    struct recording *recording;
    const json_t *values;
    const char *path_glob; /* or NULL */
    struct request_condition condition;
    struct secret_names rules;
    struct library_probes probes;
    struct frame_table *frames;
    struct handlers handlers;
    struct known_routes routes;
    struct log_templates log_templates;
    struct request_totals totals;

    struct open_requests open;
    struct open_step *open_steps;        /* SQL and HTTP calls that have not ended */
    struct numbering thread_delays;      /* an i64, by thread: the last that was told */
    struct numbering closed_connections; /* the keys of ROLE_CLOSED */
    struct VECTOR(uint64_t) admitted;    /* tags of ended requests that are to be stored */
    struct writer scratch;

    uint64_t count, matched, skipped, undecided, refused, events_left, early_count;
    int64_t second_start_ns; /* for max_per_second */
    uint64_t admitted_in_second;
    uint64_t known_drops;
    int64_t lossy_until_ns, next_look_ns;
    bool is_over_budget;
    bool has_searched_routes; /* since the last look for new modules */
};

/* joining.c. Each is false if the record is malformed. */
bool joining_take_entry(struct requests *self, struct reader payload);
bool joining_take_exit(struct requests *self, struct reader payload);
bool joining_take_loss(struct requests *self, struct reader payload);
bool joining_take_throw(struct requests *self, struct reader payload);
bool joining_take_exception(struct requests *self, struct reader payload);
/* For a request that is routed no further. */
void joining_hide_stray_path(struct requests *self, struct open_request *request);
/* Ends the steps that are still open, at this time unless it is 0. */
void joining_end_steps(struct requests *self, int64_t end_ns);

/* requests.c. Counts a request whose figures are final, and admits or removes it. */
void requests_conclude(struct requests *self, struct open_request *request);
