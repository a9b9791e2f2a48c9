#include "agent/recording/report_sum.h"

#include "agent/render/members.h"
#include "agent/support/document.h"
#include "agent/support/numbering.h"

#include <stdlib.h>

static const struct sum_rule *rule_for(const struct sum_rule *rules, const char *member)
{
    for (; rules && rules->member; rules++)
        if (strcmp(rules->member, member) == 0)
            return rules;
    return NULL;
}

/* A frame stands for its whole line, so its IL offset is only an example. */
static void write_identity(struct writer *out, const json_t *value, const struct sum_rule *rules)
{
    const char *name;
    const json_t *member;
    if (!json_is_object(value) && !json_is_array(value))
        document_write(out, value, JSON_ENCODE_ANY);
    for (size_t i = 0; i < json_array_size(value); i++)
        write_identity(out, json_array_get(value, i), NULL);
    json_object_foreach ((json_t *)value, name, member) {
        if (!rule_for(rules, name) && strcmp(name, "il_offset") != 0) {
            writer_string(out, name);
            write_identity(out, member, NULL);
        }
    }
    writer_u8(out, '\n');
}

static uint64_t weight_of(const json_t *item, const struct sum_rule *rules)
{
    while (rules && rules->member && !json_object_get(item, rules->member))
        rules++;
    return rules && rules->member ? member_count(item, rules->member) : 0;
}

static bool sort_list(json_t *list, const struct sum_rule *rules)
{
    struct numbering weights = {.value_bytes = sizeof(uint64_t)};
    for (uint32_t i = 0; i < json_array_size(list) && !weights.failed; i++)
        if (numbering_add(&weights, reader_of(&i, sizeof i)) == i)
            *(uint64_t *)numbering_value(&weights, i) = weight_of(json_array_get(list, i), rules);
    uint32_t *order = weights.failed ? NULL : numbering_by_weight(&weights);
    json_t *unsorted = order ? json_copy(list) : NULL;
    bool sorted = unsorted != NULL;
    for (uint32_t i = 0; sorted && i < weights.count; i++)
        sorted = json_array_set(list, i, json_array_get(unsorted, order[i])) == 0;
    json_decref(unsorted);
    free(order);
    numbering_free(&weights);
    return sorted;
}

static uint32_t number_item(struct numbering *seen, const json_t *item,
                            const struct sum_rule *rules)
{
    struct writer key = {0};
    write_identity(&key, item, rules);
    uint32_t number = key.failed ? NUMBERING_NONE : numbering_add(seen, writer_contents(&key));
    writer_free(&key);
    return number;
}

static bool merge_list(json_t *sum, const json_t *list, const char *agent,
                       const struct sum_rule *rules)
{
    struct numbering seen = {0};
    bool merged = true;
    for (size_t i = 0; merged && i < json_array_size(sum); i++)
        merged = number_item(&seen, json_array_get(sum, i), rules) != NUMBERING_NONE;
    for (size_t i = 0; merged && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        uint32_t number = number_item(&seen, item, rules);
        merged =
            number != NUMBERING_NONE &&
            (number < json_array_size(sum) || json_array_append_new(sum, json_object()) == 0) &&
            report_sum_add(json_array_get(sum, number), item, agent, rules);
    }
    numbering_free(&seen);
    return merged;
}

static bool join_list(json_t *sum, const json_t *list, const char *agent)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *given = json_array_get(list, i);
        json_t *item = json_is_array(given)
                           ? json_array()
                           : document_set(json_deep_copy(given), "agent", json_string(agent));
        if (json_array_append_new(sum, item) != 0 ||
            (json_is_array(given) && !join_list(item, given, agent)))
            return false;
    }
    return true;
}

static bool add_nested(json_t *sum, const json_t *value, const char *agent,
                       const struct sum_rule *rule)
{
    bool is_list = json_is_array(value);
    if (!json_object_get(sum, rule->member))
        json_object_set_new(sum, rule->member, is_list ? json_array() : json_object());
    json_t *own = json_object_get(sum, rule->member);
    if (!is_list)
        return own && report_sum_add(own, value, agent, rule->parts);
    return own &&
           (rule->way == SUM_JOIN ? join_list(own, value, agent)
                                  : merge_list(own, value, agent, rule->parts)) &&
           sort_list(own, rule->parts);
}

static bool add_member(json_t *sum, const json_t *report, const char *name, const char *agent,
                       const struct sum_rule *rule)
{
    json_t *value = json_object_get(report, name);
    if (!rule || rule->way == SUM_FIRST)
        return json_object_get(sum, name) || json_object_set(sum, name, value) == 0;
    if (rule->way == SUM_OMIT)
        return true;
    if (rule->way == SUM_MERGE || rule->way == SUM_JOIN)
        return add_nested(sum, value, agent, rule);
    uint64_t had = member_count(sum, name), more = member_count(report, name);
    uint64_t total = rule->way == SUM_ADD ? MIN_OF(had + more, INT64_MAX) : MAX_OF(had, more);
    return json_object_set_new(sum, name, json_integer((json_int_t)total)) == 0;
}

bool report_sum_add(json_t *sum, const json_t *report, const char *agent,
                    const struct sum_rule *rules)
{
    const char *name;
    const json_t *value;
    json_object_foreach ((json_t *)report, name, value) {
        if (!add_member(sum, report, name, agent, rule_for(rules, name)))
            return false;
    }
    return true;
}
