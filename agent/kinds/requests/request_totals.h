/* The report of a `requests` capture: sums by route, by query and by host. Each table is bounded,
 * and what has no room is summed under "[other]". A zeroed one is empty. */
#pragma once

#include "agent/kinds/requests/request_event.h"
#include "agent/support/numbering.h"

struct total {
    uint64_t total_ns; /* first, for numbering_by_weight */
    uint64_t count, failures, unfinished, began_earlier;
    uint64_t most_per_request;   /* of a query */
    struct durations *durations; /* of a route's finished requests, or NULL */
};

struct request_totals {
    struct numbering routes, queries, hosts;
    struct writer key;
};

void request_totals_free(struct request_totals *totals);

/* These give NULL or false when out of memory. A total lives as long as the totals. */
bool request_totals_add(struct request_totals *totals, const struct request_event *request);
struct total *request_totals_of_query(struct request_totals *totals, const char *normal_form);
struct total *request_totals_of_host(struct request_totals *totals, const char *verb,
                                     const char *url);

json_t *request_totals_json(const struct request_totals *totals);
