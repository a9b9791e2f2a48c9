/* What a capture does with each of its methods, where that differs between them. */
#pragma once

#include "profiler/conditions/condition.h"
#include "profiler/conditions/selection.h"
#include "profiler/shared/wire/requests.h"

struct method_rule {
    uint8_t flags;               /* enum rule_flag */
    struct condition *condition; /* or NULL */
    struct selection *selection;
    struct selection *early_selection; /* for a request that began before the capture, or NULL */
};

struct method_rules {
    uint32_t count;
    struct method_rule at[];
};

/* Control thread. Consumes them from a request, as profiler/shared/wire/requests.h has them. */
MUST_USE struct method_rules *method_rules_read(struct reader *in, uint32_t count,
                                                struct error *err);
/* Once no probe can be using them. Accepts NULL. */
void method_rules_free(struct method_rules *rules);
