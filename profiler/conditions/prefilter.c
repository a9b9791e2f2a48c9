#include "profiler/conditions/prefilter.h"

#include <stdlib.h>

enum {
    MAX_CHAIN = 16 /* operands of one && or || that are looked at */
};

/* Where to go if the operand of so many negations turns out as the call needs it, and if not. */
struct exits {
    bool needs_true;
    uint8_t favourable, adverse;
};

static uint8_t add_node(struct sieve *sieve, const struct node *node, struct exits exits);

/* The program is built backwards, so that each branch leads to what is there already. */
static uint8_t add_chain(struct sieve *sieve, const struct node *part, bool needs_all,
                         struct exits exits, unsigned room)
{
    if (!part)
        return needs_all ? exits.favourable : exits.adverse;
    if (room == 0)
        return exits.favourable;
    uint8_t rest = add_chain(sieve, part->next, needs_all, exits, room - 1);
    *(needs_all ? &exits.favourable : &exits.adverse) = rest;
    return add_node(sieve, part, exits);
}

static uint8_t add_node(struct sieve *sieve, const struct node *node, struct exits exits)
{
    if (exits.favourable == exits.adverse)
        return exits.favourable;
    if (node->opcode == OP_NOT) {
        exits.needs_true = !exits.needs_true;
        return add_node(sieve, node->first, exits);
    }
    if (node->opcode == OP_AND || node->opcode == OP_OR)
        return add_chain(sieve, node->first, (node->opcode == OP_AND) == exits.needs_true, exits,
                         MAX_CHAIN);
    if (sieve->test_count == SIEVE_MAX_TESTS || !route_suits(node))
        return exits.favourable;
    uint8_t *branches = sieve->branches[sieve->test_count];
    branches[exits.needs_true] = branches[TRUTH_UNKNOWN] = exits.favourable;
    branches[!exits.needs_true] = exits.adverse;
    sieve->tests[sieve->test_count] = node;
    return sieve->test_count++;
}

struct sieve *sieve_create(const struct program *program)
{
    struct sieve plan = {.program = program};
    plan.start = add_node(&plan, program->roots, (struct exits){true, SIEVE_PASS, SIEVE_REJECT});
    if (plan.start >= SIEVE_REJECT)
        return NULL;
    struct sieve *sieve = calloc(1, sizeof *sieve + (size_t)program->method_count *
                                                        plan.test_count * sizeof *sieve->routes);
    if (sieve)
        *sieve = plan;
    return sieve;
}

void sieve_free(struct sieve *sieve)
{
    free(sieve);
}

struct sieve_opening sieve_opening(const struct sieve *sieve, uint32_t method_index)
{
    const uint8_t *branches = sieve->branches[sieve->start];
    enum truth rejecting = branches[TRUTH_TRUE] == SIEVE_REJECT ? TRUTH_TRUE : TRUTH_FALSE;
    const struct route *route = &sieve->routes[method_index * sieve->test_count + sieve->start];
    return (struct sieve_opening){branches[rejecting] == SIEVE_REJECT ? route : NULL, rejecting};
}

void sieve_learn(struct sieve *sieve, uint32_t method_index, const struct frame *frame)
{
    struct route *routes = &sieve->routes[method_index * sieve->test_count];
    for (uint32_t i = 0; i < sieve->test_count; i++)
        route_learn(&routes[i], sieve->tests[i], program_parameters(sieve->program, method_index),
                    frame);
}
