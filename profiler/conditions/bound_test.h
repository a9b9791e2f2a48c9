/* One test of a sieve, bound to one method and to the classes that it has met. It holds no layout,
 * and no class that can be unloaded. */
#pragma once

#include "profiler/conditions/compare.h"

enum {
    ROUTE_MAX_HOPS = 4
};

/* From a reference to a place in its object. */
struct hop {
    uintptr_t class;
    uintptr_t offset;
};

enum route_end {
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
struct route {
    _Atomic uint8_t end; /* enum route_end */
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
    struct hop hops[ROUTE_MAX_HOPS];
};

/* Whether `test` has the form of one: a path of members, alone or beside a literal. */
bool route_suits(const struct node *test);

/* Does nothing if it is learnt, or if this call does not show the way. */
void route_learn(struct route *route, const struct node *test, const uint16_t *parameters,
                 const struct frame *frame);

enum truth route_judge_rare(const struct route *route, uintptr_t address);

static inline bool route_text_equals(const struct literal *text, const struct literal *wanted)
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
static inline enum truth route_judge(const struct route *route, const void *const *arguments,
                                     bool inline_only)
{
    enum route_end end = atomic_load_explicit(&route->end, memory_order_acquire);
    if (end <= END_NEVER)
        return TRUTH_UNKNOWN;
    uintptr_t address = (uintptr_t)arguments[route->argument] + route->offset;
    for (uint32_t i = 0; i < route->hop_count; i++) {
        const uintptr_t *object = *(const uintptr_t *const volatile *)address;
        if (!object)
            return (enum truth)route->if_null;
        if (*object != route->hops[i].class)
            return TRUTH_UNKNOWN;
        address = (uintptr_t)object + route->hops[i].offset;
    }

    bool holds;
    if (end == END_BITS_32) {
        uint32_t bits;
        memcpy(&bits, (const void *)address, sizeof bits);
        holds = (uint32_t)(bits - route->range.low) <= route->range.span;
    } else if (end == END_TEXT_EQUAL) {
        holds = route_text_equals((const struct literal *)address, route->text);
    } else if (end == END_BITS_64) {
        uint64_t bits;
        memcpy(&bits, (const void *)address, sizeof bits);
        holds = bits - route->range.low <= route->range.span;
    } else {
        return inline_only ? TRUTH_UNKNOWN : route_judge_rare(route, address);
    }
    return (enum truth)(holds != route->negated);
}
