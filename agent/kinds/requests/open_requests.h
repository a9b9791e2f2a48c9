/* The requests that have begun and are not stored or forgotten yet, by their tags. Their memory is
 * bounded, and a step that has no room is counted as cut. A zeroed table is empty. */
#pragma once

#include "agent/kinds/requests/request_totals.h"
#include "agent/kinds/requests/steps.h"

#include <uthash.h>

enum {
    REQUEST_MAX_STEPS = 1000,
    NO_STEP = UINT32_MAX,
};

enum request_text {
    TEXT_VERB,
    TEXT_PATH,
    TEXT_SECRET_PATH, /* the path as it came, if its route has a secret; never shown */
    TEXT_QUERY,
    TEXT_ROUTE,
    TEXT_TRACE_ID,
    TEXT_CAUSES, /* no string; see plain_values_write_causes */
    TEXT_COUNT
};

struct query_count {
    struct total *query;
    uint64_t count;
};

struct open_request {
    uint64_t tag;
    struct request_figures figures;
    int64_t end_ns;                     /* 0 while it runs */
    int64_t delays_ns;                  /* ours, that it is known to have met */
    int64_t reached_ns;                 /* the latest start or end of a step so far */
    int64_t longest_delays_at_start_ns; /* see struct request_part */
    bool fits_path, is_routed;
    uint32_t awaited_exceptions;
    const char *handler;
    struct echoes echoes;
    struct VECTOR(struct step) steps;
    struct VECTOR(struct query_count) queries;

    /* Private. */
    struct writer texts;
    struct {
        uint32_t start, size;
    } places[TEXT_COUNT];
    size_t size_bytes;
    UT_hash_handle hh;
};

struct open_requests {
    struct open_request *by_tag; /* oldest first */
    size_t size_bytes;
};

/* NULL if there is no room. */
struct open_request *open_requests_add(struct open_requests *all, uint64_t tag);
struct open_request *open_requests_find(const struct open_requests *all, uint64_t tag);
void open_requests_remove(struct open_requests *all, struct open_request *request);

static inline struct open_request *open_requests_next(const struct open_request *request)
{
    return request->hh.next;
}

/* The first that is not empty stands. */
void open_requests_set_text(struct open_requests *all, struct open_request *request,
                            enum request_text which, struct reader text);
void open_requests_replace_text(struct open_requests *all, struct open_request *request,
                                enum request_text which, struct reader text);
/* Keeps a text under a second name, unless that has one. */
void open_requests_keep_text(struct open_request *request, enum request_text which,
                             enum request_text as);
const char *open_requests_text(const struct open_request *request, enum request_text which);
/* It points into the request, until that next changes. */
struct request_event open_requests_event(const struct open_request *request);

/* Returns the step's index, or NO_STEP. */
uint32_t open_requests_add_step(struct open_requests *all, struct open_request *request,
                                struct step step, struct reader parts);
void open_requests_extend_step(struct open_requests *all, struct open_request *request,
                               uint32_t index, struct reader parts);
/* Keeps the fingerprints of secrets, also of those in a step that has no room. */
void open_requests_add_secrets(struct open_requests *all, struct open_request *request,
                               struct reader fingerprints);
/* Counts one more run, and keeps the query's `most_per_request`. */
void open_requests_count_query(struct open_requests *all, struct open_request *request,
                               struct total *query);
