/* The unwinder's place in a copy of a stack. */
#pragma once

#include "profiler/kinds/cpu/frame_rule.h"
#include "profiler/kinds/cpu/unwinder.h"

enum outcome {
    OUTCOME_CALLER,
    OUTCOME_ROOT,
    OUTCOME_LOST,
};

struct cursor {
    struct unwinder *unwinder;
    const struct stack_copy *stack;
    struct registers registers;
    bool is_interrupted;   /* the program counter is not a return address */
    bool is_replaced;      /* by an OSR version, which has been listed in its place */
    bool is_past_the_copy; /* the latest step needed more of the stack */
    bool has_least_sp;     /* the true stack pointer may be higher */
};

/* False outside the copy. */
bool stack_copy_load(const struct stack_copy *stack, uint64_t address, uint64_t *word);

/* Moves to the caller, by a rule that says where its program counter is. */
enum outcome cursor_follow(struct cursor *cursor, const struct frame_rule *rule);
