#include "tests/soak/rules.h"

#include "tests/support/rule.h"

#include <stdio.h>

enum {
    KEEP = 3,
    PROBING_COOLDOWN_S = 15, /* so that a long run stays within what rules may recompile */
};

static struct soak_rule {
    const char *name, *fields;
    bool probes, is_in_force;
    long fired;
} rules[] = {
    {"rules.always",
     "'on':'always','captures':[{'kind':'cpu','duration':2},{'kind':'gc','duration':3}]",
     .probes = false},
    {"rules.always-calls",
     "'on':'always','captures':[{'kind':'arguments','methods':'Checkout.Total','duration':3,"
     "'keep_counting':true}]",
     .probes = true},
    {"rules.counter",
     "'on':{'counter':'threadpool_threads','above':0},'captures':[{'kind':'stacks'}]",
     .probes = false},
    {"rules.exception",
     "'on':{'exception':'FormatException'},'captures':[{'kind':'trace',"
     "'methods':'Loyalty.Points','callees':0,'duration':1}]",
     .probes = true},
    {"rules.start", "'on':'start','captures':[{'kind':'locals','at':'Checkout.cs:16'}]",
     .probes = true},
};

void rules_add(struct sidecar *sidecar, bool may_probe)
{
    for (struct soak_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        rule->is_in_force = may_probe || !rule->probes;
        if (rule->is_in_force)
            rule_add(sidecar, "{'name':'%s','cooldown':%d,'keep':%d,%s}", rule->name,
                     rule->probes ? PROBING_COOLDOWN_S : 2, KEEP, rule->fields);
    }
}

/* The steps switch masks off, which stops a rule's captures and refuses its next. Their own
 * captures fill the store, and rules never remove those. */
static void check_error(json_t *rule)
{
    const char *error = json_string_value(doc_find(rule, "last_error"));
    if (error && !strstr(error, "mask") && !strstr(error, "switched off") &&
        !strstr(error, "keep ending early") && !strstr(error, "made by hand fill"))
        failf("a rule failed: %s", doc_dump(rule));
}

static long check_and_delete(struct sidecar *sidecar, struct soak_rule *rule)
{
    rule_await_fired(sidecar, rule->name, 1);
    json_t *state = rule_get(sidecar, rule->name);
    check_error(state);
    size_t most = KEEP * doc_length(state, "captures");
    wait_until(json_array_size(rule_captures(sidecar, rule->name)) <= most);
    sidecar_call(sidecar, 204, "DELETE", textf("/v1/rules/%s", rule->name), NULL);
    rule->is_in_force = false;
    rule->fired += doc_integer(state, "fired");
    assert_lacks(doc_dump(rule_captures(sidecar, rule->name)), "\"end_reason\":\"error\"");
    return rule->probes ? doc_integer(state, "fired") : 0;
}

long rules_check_and_delete(struct sidecar *sidecar)
{
    long methods = 0;
    for (struct soak_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        methods += rule->is_in_force ? check_and_delete(sidecar, rule) : 0;
    return methods;
}

void rules_report(void)
{
    printf("\n%-22s %8s\n", "rule", "fired");
    for (const struct soak_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        printf("%-22s %8ld\n", rule->name, rule->fired);
}
