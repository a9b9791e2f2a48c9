/* The instruments of the app's Meters. The runtime has one session of them, which tools share if
 * their settings are equal. All get each other's values. */
#pragma once

#include "agent/kinds/counters/series.h"
#include "agent/sources/eventpipe/nettrace.h"

#define METERS_PROVIDER "System.Diagnostics.Metrics"

enum {
    METERS_MAX_NAMES = 32
};

/* Zeroed but for `series`, it has no names. */
struct meters {
    struct series *series;
    const char *names[METERS_MAX_NAMES]; /* borrowed */
    size_t count;
    int max_histograms;

    /* Private. */
    bool is_found[METERS_MAX_NAMES], is_refused, is_full;
    char client_id[48];
    double seconds; /* that the values now arriving cover */
    uint32_t round;
    struct secret_names secrets;
    struct numbering shown_names; /* how many counters have each */
    struct writer text, key;
};

MUST_USE bool meters_check_name(const char *name, struct error *err);

/* Adds the provider to a session's request. */
MUST_USE bool meters_prepare(struct meters *self, int64_t interval_s, struct writer *request,
                             struct error *err);
void meters_free(struct meters *self);

void meters_take(struct meters *self, const struct nettrace_event *event);
void meters_warn_of_missing(struct meters *self);
