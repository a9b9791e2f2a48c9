/* One test of a prefilter, bound to one method and to the classes that it has met. It holds no
 * layout, and no class that can be unloaded. */
#pragma once

#include "profiler/conditions/compare.h"

enum {
    BOUND_TEST_MAX_HOPS = 4
};

/* From a reference to a place in its object. */
struct hop {
    uintptr_t class;
    uintptr_t offset;
};

enum bound_test_end {
    END_UNKNOWN, /* not learnt yet */
    END_LEARNING,
    END_NEVER, /* there is no short way */
    END_BITS_8,
    END_BITS_16,
    END_BITS_32,
    END_BITS_64,
    END_TEXT_EQUAL,
    END_TEXT_SEARCH,
    END_GUID,
    END_SINGLE,
    END_DOUBLE,
    END_DECIMAL,
    END_PRESENT,
};

/* Start it at zero. The rest is written once, before `end`. */
struct bound_test {
    _Atomic uint8_t end; /* enum bound_test_end */
    uint8_t opcode, argument, hop_count;
    bool negated; /* it holds outside the range, or where the literal differs */
    bool if_null;
    uint32_t offset; /* in the argument */
    union {
        struct {
            uint64_t low, span; /* modulo the field's size */
        } range;
        uint8_t guid[16];
        const struct literal *text;
        const struct number_literal *number;
    };
    struct hop hops[BOUND_TEST_MAX_HOPS];
};

/* Whether `test` has the form of one: a path of members, alone or beside a literal. */
bool bound_test_suits(const struct node *test);

/* Does nothing if it is learnt, or if this call does not show the way. */
void bound_test_bind(struct bound_test *bound, const struct node *test, const uint16_t *parameters,
                     const struct frame *frame);

enum truth bound_test_judge_rare(const struct bound_test *bound, uintptr_t address);

static inline bool bound_test_text_equals(const struct literal *text, const struct literal *wanted)
{
    if (text->length != wanted->length)
        return false;
    /* Names and ids tend to differ at the end. */
    for (uint32_t i = wanted->length; i-- > 0;)
        if (text->units[i] != wanted->units[i])
            return false;
    return true;
}

/* TRUTH_UNKNOWN if it cannot tell or, with `inline_only`, if that would take a call. */
static inline enum truth bound_test_judge(const struct bound_test *bound,
                                          const void *const *arguments, bool inline_only)
{
    enum bound_test_end end = atomic_load_explicit(&bound->end, memory_order_acquire);
    if (end <= END_NEVER)
        return TRUTH_UNKNOWN;
    uintptr_t address = (uintptr_t)arguments[bound->argument] + bound->offset;
    for (uint32_t i = 0; i < bound->hop_count; i++) {
        const uintptr_t *object = *(const uintptr_t *const volatile *)address;
        if (!object)
            return (enum truth)bound->if_null;
        if (*object != bound->hops[i].class)
            return TRUTH_UNKNOWN;
        address = (uintptr_t)object + bound->hops[i].offset;
    }

    bool holds;
    if (end == END_BITS_32) {
        uint32_t bits;
        memcpy(&bits, (const void *)address, sizeof bits);
        holds = (uint32_t)(bits - bound->range.low) <= bound->range.span;
    } else if (end == END_TEXT_EQUAL) {
        holds = bound_test_text_equals((const struct literal *)address, bound->text);
    } else if (end == END_BITS_64) {
        uint64_t bits;
        memcpy(&bits, (const void *)address, sizeof bits);
        holds = bits - bound->range.low <= bound->range.span;
    } else {
        return inline_only ? TRUTH_UNKNOWN : bound_test_judge_rare(bound, address);
    }
    return (enum truth)(holds != bound->negated);
}
