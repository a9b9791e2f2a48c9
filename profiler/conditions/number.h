/* Orders numbers of different types. Integers and decimals are compared exactly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Bits, so that a comparison operator is the set of the results that satisfy it. */
enum order {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
    ORDER_SAME = 8,       /* equal, but of a kind that has no order: null, bool */
    ORDER_DIFFERENT = 16, /* unequal, in no order: NaN, different kinds */
    ORDER_UNKNOWN = 32,
};

#define ORDER_OF(a, b) ((a) < (b) ? ORDER_LESS : (a) > (b) ? ORDER_GREATER : ORDER_EQUAL)

/* digits / 10^scale */
struct exact {
    unsigned __int128 digits;
    uint8_t scale;
    bool negative;
};

struct number_literal {
    struct exact exact;
    double real;
    float single;
    uint8_t flags; /* enum number_flag */
    int64_t nanoseconds;
    int64_t integer; /* if is_integer */
    bool is_integer;
};

static inline struct exact exact_of_integer(__int128 integer)
{
    unsigned __int128 bits = (unsigned __int128)integer;
    return (struct exact){.digits = integer < 0 ? -bits : bits, .negative = integer < 0};
}

enum order exact_order(struct exact a, struct exact b);
double exact_to_real(struct exact number);
/* False if it has a fraction or does not fit. */
bool exact_to_integer(struct exact number, int64_t *out);

enum order real_order(double a, double b);

/* Reads a number as JSON writes it. False if it has no exact form, and is only in `real`. */
bool number_read(const uint16_t *units, uint32_t length, struct exact *exact, double *real);
