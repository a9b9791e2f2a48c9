/* A rule as it was defined, checked and with its defaults filled in. It never changes, so threads
 * may share it. docs/rules.md describes the fields. */
#pragma once

#include "agent/captures/request.h"

#include <stdatomic.h>

enum {
    RULE_MAX_COUNT = 100, /* beside the built-in ones */
    RULE_MAX_CAPTURES = 8,
    RULE_MAX_BYTES = 64 << 10, /* as compact JSON */
};

enum rule_source {
    RULE_FROM_API,
    RULE_FROM_FILE,
    RULE_BUILT_IN,
};

enum rule_trigger {
    ON_START,
    ON_ALWAYS,
    ON_COUNTER,
    ON_EXCEPTION,
    ON_NEVER, /* it was saved, and this clrprobe does not understand it */
};

struct rule {
    char name[OWNER_RULE_BYTES];
    enum rule_source source;
    json_t *definition; /* as clients see it */

    const char *process; /* a glob */
    enum rule_trigger on;
    const json_t *condition; /* `on`, where that is an object */
    double above;
    int64_t for_ms, cooldown_ms;
    const json_t *requests;
    uint32_t keep;
    int64_t max_age_ms; /* of a built-in rule's captures, in place of `keep` */

    atomic_uint references;
};

/* The part of a rule that an error is about. */
struct rule_part {
    const char *member; /* "on" or "captures"; NULL for the rule itself */
    size_t item;        /* of "captures" */
};

/* NULL with ERR_INVALID. What only a listing of rules has, such as `fired`, is ignored. */
MUST_USE struct rule *rule_parse(const json_t *given, enum rule_source source,
                                 struct rule_part *faulty, struct error *err);
/* Keeps a definition that rule_parse has refused. NULL if it has no name, or memory has run out. */
MUST_USE struct rule *rule_make_inert(const json_t *definition, enum rule_source source);

struct rule *rule_hold(struct rule *rule);
void rule_release(struct rule *rule); /* accepts NULL */

bool rule_applies_to(const struct rule *rule, const char *process_name);
/* What waits for an ON_EXCEPTION rule's exception. NULL when out of memory. */
json_t *rule_exception_request(const struct rule *rule);

/* "api", "file" or "built_in". */
const char *rule_source_name(enum rule_source source);
