/* Rejects most of the calls that fail a condition, in a few instructions each.
 *
 * The comparisons of an argument's field with a literal become a short branching program. Each
 * learns, from the first call that it sees, the classes and offsets that lead to its field.
 * Whatever it cannot tell, it takes to favour the call, and leaves to the full judgement. So a call
 * that is rejected here is one that the condition would reject. */
#pragma once

#include "profiler/conditions/bound_test.h"

enum {
    PREFILTER_MAX_TESTS = 8,
    /* A branch leads to a test, by its index, or to one of these. */
    PREFILTER_REJECT = PREFILTER_MAX_TESTS,
    PREFILTER_PASS,
};

/* Private. */
struct prefilter {
    uint8_t start, test_count;
    uint8_t branches[PREFILTER_MAX_TESTS][TRUTH_UNKNOWN + 1]; /* by test and truth */
    const struct node *tests[PREFILTER_MAX_TESTS];
    const struct program *program;
    struct bound_test bound_tests[]; /* a row of tests for each method */
};

/* Control thread. It borrows the program. NULL if it could reject nothing, or for lack of memory.
 */
struct prefilter *prefilter_create(const struct program *program);
void prefilter_free(struct prefilter *prefilter); /* accepts NULL */

/* A method's first test, and the truth for which that alone rejects a call. */
struct prefilter_first_test {
    const struct bound_test *bound; /* NULL if there is no such truth */
    enum truth rejecting;
};

struct prefilter_first_test prefilter_first_test(const struct prefilter *prefilter,
                                                 uint32_t method_index);

/* These run in a probe, as those of condition.h do. */

void prefilter_learn(struct prefilter *prefilter, uint32_t method_index, const struct frame *frame);

/* `arguments` has the address of `this`, where there is one, and from 1 on that of each parameter.
 */
static inline bool prefilter_rejects(const struct prefilter *prefilter, uint32_t method_index,
                                     const void *const *arguments)
{
    const struct bound_test *bound_tests =
        &prefilter->bound_tests[method_index * prefilter->test_count];
    size_t at = prefilter->start;
    do
        at = prefilter->branches[at][bound_test_judge(&bound_tests[at], arguments, false)];
    while (at < PREFILTER_REJECT);
    return at == PREFILTER_REJECT;
}
