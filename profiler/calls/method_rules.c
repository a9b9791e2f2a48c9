#include "profiler/calls/method_rules.h"

#include <stdlib.h>

static bool read_rule(struct reader *in, struct method_rule *rule, struct error *err)
{
    rule->flags = reader_u8(in);
    struct reader condition = reader_block(in), selection = reader_block(in);
    struct reader early_selection = reader_block(in);
    if (in->failed)
        return error_set(err, ERR_INVALID, "the request's rules are malformed");
    if (selection.left == 0)
        return true;
    if (early_selection.left > 0 &&
        !(rule->early_selection = selection_load(early_selection, 1, err)))
        return false;
    rule->selection = selection_load(selection, 1, err);
    if (rule->selection && condition.left > 0)
        rule->condition = condition_load(condition, 1, err);
    return rule->selection && (rule->condition || condition.left == 0);
}

struct method_rules *method_rules_read(struct reader *in, uint32_t count, struct error *err)
{
    struct method_rules *rules = calloc(1, sizeof *rules + count * sizeof *rules->at);
    if (!rules) {
        error_out_of_memory(err);
        return NULL;
    }
    while (rules->count < count) {
        if (!read_rule(in, &rules->at[rules->count++], err)) {
            method_rules_free(rules);
            return NULL;
        }
    }
    return rules;
}

void method_rules_free(struct method_rules *rules)
{
    for (uint32_t i = 0; rules && i < rules->count; i++) {
        condition_free(rules->at[i].condition);
        selection_free(rules->at[i].selection);
        selection_free(rules->at[i].early_selection);
    }
    free(rules);
}
