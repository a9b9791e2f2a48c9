/* Turns the places of a request, such as Checkout.cs:42, into the watches of lines. */
#pragma once

#include "agent/locals/watches.h"
#include "agent/methods/pending_search.h"

enum {
    PLACES_MAX_WATCHES = 16000
};

/* A zeroed one is empty. */
struct places {
    struct VECTOR(uint32_t) typed; /* for each watch, which of the texts it is for */
};

/* Fails with ERR_INVALID. */
MUST_USE bool places_check_syntax(const char *text, struct error *err);

/* Refreshes the catalog. Fails with ERR_NOT_FOUND and what is nearest for a place that no loaded
 * code has, with ERR_UNSUPPORTED if a missing PDB is the likely cause, and with ERR_INVALID past
 * `max_methods`. */
MUST_USE bool places_find(struct catalog *catalog, const char *const *texts, size_t count,
                          struct pending_search *pending, size_t max_methods,
                          const struct secret_names *rules, struct watches *watches,
                          struct places *out, struct error *err);
void places_free(struct places *places);
