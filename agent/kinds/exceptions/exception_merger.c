/* An `exceptions` report from history. A timed amount's key is that of a DEFINITION_GROUP. */
#include "agent/kinds/exceptions/exception_report.h"
#include "agent/support/document.h"

struct merged {
    json_t *sum;
};

static json_t *report_of(uint64_t count, uint64_t ungrouped, json_t *groups)
{
    return json_pack("{s:I, s:I, s:o}", "count", (json_int_t)count, "ungrouped",
                     (json_int_t)ungrouped, "groups", groups);
}

static bool begin(void *state, const struct merge_request *request)
{
    (void)request;
    struct merged *self = state;
    self->sum = report_of(0, 0, json_array());
    return self->sum;
}

static void release(void *state)
{
    json_decref(((struct merged *)state)->sum);
}

static json_t *group_of(const struct definitions *definitions, uint32_t number, uint64_t count)
{
    struct reader text = definitions_find(definitions, DEFINITION_GROUP, number);
    return text.failed ? NULL
                       : document_set(json_loadb((const char *)text.next, text.left, 0, NULL),
                                      "count", json_integer((json_int_t)count));
}

static bool add_amounts(void *state, const struct definitions *definitions, struct period part)
{
    uint64_t counts[EXCEPTION_MAX_GROUPS] = {0}, count = 0, grouped = 0;
    struct timed_amounts amounts = {definitions, .period = part};
    for (struct timed_amount each; timed_amounts_next(&amounts, &each); count += each.amount)
        if (each.key < COUNT_OF(counts))
            counts[each.key] += each.amount;
    json_t *groups = json_array();
    for (uint32_t number = 0; number < COUNT_OF(counts); number++) {
        json_t *group = counts[number] > 0 ? group_of(definitions, number, counts[number]) : NULL;
        if (group && json_array_append_new(groups, group) == 0)
            grouped += counts[number];
    }
    json_t *more = report_of(count, count - grouped, groups);
    bool is_added =
        more && report_sum_add(((struct merged *)state)->sum, more, "", exception_sum_rules);
    json_decref(more);
    return is_added;
}

static json_t *report(void *state)
{
    return json_incref(((struct merged *)state)->sum);
}

const struct merger exception_merger = {sizeof(struct merged), begin, release, add_amounts,
                                        .report = report};
