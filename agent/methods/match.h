/* Compares a pattern with the methods of one module. */
#pragma once

#include "agent/methods/pattern.h"
#include "profiler/shared/image/metadata.h"

/* Where in a method's name a pattern may begin. */
enum match_start {
    START_AT_ANY_PART,
    START_AT_NAMESPACE,
    START_AT_TYPE, /* at the namespace too, but what has no wildcard must reach the type's name */
};

/* Zero `name`, and free it afterwards: it is scratch space, and has failed if memory ran out. */
struct matcher {
    const struct pattern *pattern;
    enum letter_case letter_case;
    enum match_start start;
    struct writer name;
};

/* False if no method of the module can match, which takes far less time than asking for each. */
bool match_is_possible(const struct matcher *matcher, const struct metadata *md);

/* 0 for no match, and more for a closer one: the whole name rather than its end or an alias, and
 * parameters that fit exactly. All matches of a wildcard are equally close. */
unsigned match_method(struct matcher *matcher, const struct metadata *md, uint32_t method);

/* Whether the method has no counterpart in the source: it belongs to a state machine, or constructs
 * a closure. Wildcards and search leave these out. */
bool match_is_scaffolding(const struct metadata *md, uint32_t method);
