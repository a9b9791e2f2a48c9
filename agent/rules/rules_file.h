/* Reads the text of `serve --rules FILE`: a list of rules, one rule, or {"rules": [...]} as the API
 * lists them. It may have comments and trailing commas, as .NET's own settings may. */
#pragma once

#include "agent/rules/rule.h"

enum {
    RULES_FILE_MAX_BYTES = 1 << 20
};

/* A zeroed one is empty. */
struct rule_list {
    struct rule *at[RULE_MAX_COUNT];
    size_t count;
};

void rule_list_free(struct rule_list *list);

/* The error is ERR_INVALID, and begins with "line N". Free `out` either way. */
MUST_USE bool rules_file_parse(struct reader text, struct rule_list *out, struct error *err);
