/* Finds the methods that a pattern names, across the modules of a process. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/methods/match.h"
#include "agent/methods/method_list.h"

enum scan_scope {
    SCAN_OWN_CODE = 1,
    SCAN_FRAMEWORK = 2, /* but for the core library */
    SCAN_CORE_LIBRARY = 4,
    SCAN_ALL = SCAN_OWN_CODE | SCAN_FRAMEWORK | SCAN_CORE_LIBRARY,
};

bool scan_covers(enum scan_scope scope, const struct catalog_module *module);

/* Zero all but the first two fields, and end with scan_free. */
struct scan {
    struct catalog *catalog;
    const struct pattern *pattern;
    uint32_t after_module_id; /* optional: the modules up to this one are passed over */
    struct method_list found; /* the closest matches so far */
    unsigned score;           /* theirs */
    bool ignored_case;        /* scan_by_preference found no match in the pattern's own case */
    struct error unreadable;  /* about one module that was passed over; its detail is "" if none */
};

/* These trim the framework modules that have no match. */
void scan_modules(struct scan *scan, enum scan_scope scope, enum match_start start,
                  enum letter_case letter_case);
/* Looks where a capture's pattern does, and stops at the first kind of place with a match. */
void scan_by_preference(struct scan *scan);

void scan_free(struct scan *scan);

/* Adds the app's own methods whose `method` is just this text, which need not be a valid pattern.
 */
void scan_for_whole_name(struct scan *scan, const char *name);
