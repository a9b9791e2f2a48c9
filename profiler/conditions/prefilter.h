/* Rejects most of the calls that fail a condition, in a few instructions each.
 *
 * The comparisons of an argument's field with a literal become a short branching program. Each
 * learns, from the first call that it sees, the classes and offsets that lead to its field.
 * Whatever it cannot tell, it takes to favour the call, and leaves to the full judgement. So a call
 * that is rejected here is one that the condition would reject. */
#pragma once

#include "profiler/conditions/bound_test.h"

enum {
    SIEVE_MAX_TESTS = 8,
    /* A branch leads to a test, by its index, or to one of these. */
    SIEVE_REJECT = SIEVE_MAX_TESTS,
    SIEVE_PASS,
};

/* Private. */
struct sieve {
    uint8_t start, test_count;
    uint8_t branches[SIEVE_MAX_TESTS][TRUTH_UNKNOWN + 1]; /* by test and truth */
    const struct node *tests[SIEVE_MAX_TESTS];
    const struct program *program;
    struct route routes[]; /* a row of tests for each method */
};

/* Control thread. It borrows the program. NULL if it could reject nothing, or for lack of memory.
 */
struct sieve *sieve_create(const struct program *program);
void sieve_free(struct sieve *sieve); /* accepts NULL */

/* A method's first test, and the truth for which that alone rejects a call. */
struct sieve_opening {
    const struct route *route; /* NULL if there is no such truth */
    enum truth rejecting;
};

struct sieve_opening sieve_opening(const struct sieve *sieve, uint32_t method_index);

/* These run in a probe, as those of condition.h do. */

void sieve_learn(struct sieve *sieve, uint32_t method_index, const struct frame *frame);

/* `arguments` has the address of `this`, where there is one, and from 1 on that of each parameter.
 */
static inline bool sieve_rejects(const struct sieve *sieve, uint32_t method_index,
                                 const void *const *arguments)
{
    const struct route *routes = &sieve->routes[method_index * sieve->test_count];
    size_t at = sieve->start;
    do
        at = sieve->branches[at][route_judge(&routes[at], arguments, false)];
    while (at < SIEVE_REJECT);
    return at == SIEVE_REJECT;
}
