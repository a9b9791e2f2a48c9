/* The framework's types that a condition sees as something other than their fields. This follows
 * what profiler/values shows of them, and a unit test compares the two. */
#pragma once

#include <stdbool.h>

/* What a condition can do with a value. */
enum sort {
    SORT_OPEN, /* known only at run time */
    SORT_NULL,
    SORT_BOOL,
    SORT_NUMBER,
    SORT_CHAR,
    SORT_ENUM,
    SORT_DURATION,
    SORT_SPELLED, /* a Guid, date or time */
    SORT_TEXT,
    SORT_TYPE,
    SORT_LIST,
    SORT_MAP,
    SORT_OBJECT,
};

enum known_trait {
    KNOWN_NULLABLE = 1,
    KNOWN_SPAN = 2,    /* of char, it is text */
    KNOWN_SUMMARY = 4, /* its values have members that it does not declare */
};

struct known_type {
    const char *namespace_name;
    const char *names; /* each between spaces */
    enum sort sort;
    unsigned traits;
    const char *members; /* those that a view gives every such value; each between spaces */
};

/* NULL for any other type. */
const struct known_type *known_type_named(const char *namespace_name, const char *name);
