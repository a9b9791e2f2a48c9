/* Adds up the reports of several captures of one kind, by the kind's table of rules. Reports come
 * from files and from other agents, so they may have any shape. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum sum_way {
    SUM_ADD,
    SUM_MAX,
    SUM_FIRST, /* an example, such as one exception's message */
    SUM_OMIT,  /* it has a meaning only in its own capture */
    SUM_MERGE, /* an object, or a list whose like items become one; `parts` has their rules */
    SUM_JOIN,  /* a list whose items stay apart, each marked with its `agent`; or lists of such */
};

/* A table ends with a row that has no member. Two items of a list are alike if their members
 * without a rule are equal. A list is sorted by the first of its `parts` that an item has. */
struct sum_rule {
    const char *member;
    enum sum_way way;
    const struct sum_rule *parts;
};

/* Adds `report`, which came from `agent`, to the object `sum`, which is empty at first. False when
 * out of memory. */
bool report_sum_add(json_t *sum, const json_t *report, const char *agent,
                    const struct sum_rule *rules);
