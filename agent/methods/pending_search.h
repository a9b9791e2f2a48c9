/* What a pending capture has found so far, so that each further search reads only the assemblies
 * that have loaded since the last. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/methods/method_list.h"

struct pending_pattern {
    bool is_matched;
    unsigned score;           /* of its closest matches in the app's own code */
    struct method_list named; /* its matches, whose overrides may load later */
};

struct pending_search {
    struct pending_pattern *patterns; /* in the request's order */
    size_t count;
    struct method_list taken;
    /* Modules are numbered as they load. The search under way reads those between these two. */
    uint32_t after_module_id, last_module_id;
    bool has_new_own_code;
};

MUST_USE bool pending_search_open(struct pending_search *search, size_t pattern_count,
                                  struct error *err);
void pending_search_free(struct pending_search *search); /* accepts a zeroed one */

/* Refreshes the catalog, and turns to the modules that are new. */
MUST_USE bool pending_search_advance(struct pending_search *search, struct catalog *catalog,
                                     struct error *err);

/* Sets the error by which a kind's `prepare` says that it has found nothing new. Returns false. */
bool pending_search_finds_nothing(struct error *err);
bool pending_search_found_nothing(const struct error *err);
