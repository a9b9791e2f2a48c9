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

static uint8_t add_node(struct prefilter *prefilter, const struct node *node, struct exits exits);

/* The program is built backwards, so that each branch leads to what is there already. */
static uint8_t add_chain(struct prefilter *prefilter, const struct node *part, bool needs_all,
                         struct exits exits, unsigned room)
{
    if (!part)
        return needs_all ? exits.favourable : exits.adverse;
    if (room == 0)
        return exits.favourable;
    uint8_t rest = add_chain(prefilter, part->next, needs_all, exits, room - 1);
    *(needs_all ? &exits.favourable : &exits.adverse) = rest;
    return add_node(prefilter, part, exits);
}

static uint8_t add_node(struct prefilter *prefilter, const struct node *node, struct exits exits)
{
    if (exits.favourable == exits.adverse)
        return exits.favourable;
    if (node->opcode == OP_NOT) {
        exits.needs_true = !exits.needs_true;
        return add_node(prefilter, node->first, exits);
    }
    if (node->opcode == OP_AND || node->opcode == OP_OR)
        return add_chain(prefilter, node->first, (node->opcode == OP_AND) == exits.needs_true,
                         exits, MAX_CHAIN);
    if (prefilter->test_count == PREFILTER_MAX_TESTS || !bound_test_suits(node))
        return exits.favourable;
    uint8_t *branches = prefilter->branches[prefilter->test_count];
    branches[exits.needs_true] = branches[TRUTH_UNKNOWN] = exits.favourable;
    branches[!exits.needs_true] = exits.adverse;
    prefilter->tests[prefilter->test_count] = node;
    return prefilter->test_count++;
}

struct prefilter *prefilter_create(const struct program *program)
{
    struct prefilter plan = {.program = program};
    plan.start =
        add_node(&plan, program->roots, (struct exits){true, PREFILTER_PASS, PREFILTER_REJECT});
    if (plan.start >= PREFILTER_REJECT)
        return NULL;
    struct prefilter *prefilter =
        calloc(1, sizeof *prefilter + (size_t)program->method_count * plan.test_count *
                                          sizeof *prefilter->bound_tests);
    if (prefilter)
        *prefilter = plan;
    return prefilter;
}

void prefilter_free(struct prefilter *prefilter)
{
    free(prefilter);
}

struct prefilter_first_test prefilter_first_test(const struct prefilter *prefilter,
                                                 uint32_t method_index)
{
    const uint8_t *branches = prefilter->branches[prefilter->start];
    enum truth rejecting = branches[TRUTH_TRUE] == PREFILTER_REJECT ? TRUTH_TRUE : TRUTH_FALSE;
    const struct bound_test *bound =
        &prefilter->bound_tests[method_index * prefilter->test_count + prefilter->start];
    return (struct prefilter_first_test){branches[rejecting] == PREFILTER_REJECT ? bound : NULL,
                                         rejecting};
}

void prefilter_learn(struct prefilter *prefilter, uint32_t method_index, const struct frame *frame)
{
    struct bound_test *bound_tests = &prefilter->bound_tests[method_index * prefilter->test_count];
    for (uint32_t i = 0; i < prefilter->test_count; i++)
        bound_test_bind(&bound_tests[i], prefilter->tests[i],
                        program_parameters(prefilter->program, method_index), frame);
}
