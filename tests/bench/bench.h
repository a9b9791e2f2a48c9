/* A row of the benchmark sets one contender against another. The two take turns, so that what the
 * machine does meanwhile falls on both, and each round gives one ratio.
 * To add a row, add it to a table. A new way of measuring is a file with a table, and a line in
 * main.c. Contenders start their processes with tests/support/, which also ends them. */
#pragma once

#include "tests/support/e2e.h"

struct contender {
    const char *name;
    /* Starts its processes, for a few rounds. Returns the state that `measure` gets. May be NULL.
     */
    void *(*prepare)(const void *settings);
    /* Called in each round. Returns one sample, in the row's unit. */
    double (*measure)(void *state);
    const void *settings;
};

enum goal {
    GOAL_NONE,
    GOAL_RATIO_AT_MOST,
    GOAL_RATIO_AT_LEAST,
    GOAL_RATIO_WITHIN,  /* of 1, by this factor either way */
    GOAL_ADDED_AT_MOST, /* in the row's unit */
    GOAL_AT_MOST,       /* the same, for a row with no baseline */
};

struct row {
    const char *name, *unit;
    struct contender subject, baseline;
    enum goal goal;
    double limit;
};

/* For a row whose two sides come from one measurement. Its subject's `prepare` returns a state that
 * starts with this struct, and its contenders are PAIRED_SUBJECT and PAIRED_BASELINE. */
struct pair {
    void (*measure)(struct pair *pair); /* sets the two values */
    double subject, baseline;
    bool is_half_read;
};

void *pair_share(const void *unused);
double pair_subject(void *pair);
double pair_baseline(void *pair);

#define PAIRED_SUBJECT(name, prepare, settings)                                                    \
    {                                                                                              \
        name, prepare, pair_subject, settings                                                      \
    }
#define PAIRED_BASELINE(name)                                                                      \
    {                                                                                              \
        name, pair_share, pair_baseline, NULL                                                      \
    }

/* A table ends with a row that has no name. */
extern const struct row call_rows[];
extern const struct row store_rows[];
extern const struct row dump_rows[];
extern const struct row heap_rows[];
extern const struct row start_rows[];
extern const struct row rule_rows[];
extern const struct row cpu_rows[];
extern const struct row sampler_rows[];
extern const struct row shop_rows[];
extern const struct row service_rows[];
extern const struct row request_rows[];
extern const struct row history_rows[];
extern const struct row limit_rows[];
extern const struct row scale_method_rows[];
extern const struct row scale_module_rows[];
extern const struct row scale_thread_rows[];
extern const struct row scale_event_rows[];
extern const struct row scale_capture_rows[];
