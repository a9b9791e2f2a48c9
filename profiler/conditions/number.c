#include "profiler/conditions/number.h"

/* False when the digits no longer fit, which makes them the larger. */
static bool raise_scale(struct exact *number, uint8_t scale)
{
    for (; number->scale < scale; number->scale++)
        if (__builtin_mul_overflow(number->digits, 10, &number->digits))
            return false;
    return true;
}

static enum order magnitude_order(struct exact a, struct exact b)
{
    if (!raise_scale(&a, b.scale))
        return ORDER_GREATER;
    if (!raise_scale(&b, a.scale))
        return ORDER_LESS;
    return ORDER_OF(a.digits, b.digits);
}

enum order exact_order(struct exact a, struct exact b)
{
    if (a.digits == 0 && b.digits == 0)
        return ORDER_EQUAL;
    if (a.negative != b.negative)
        return a.negative ? ORDER_LESS : ORDER_GREATER;
    return a.negative ? magnitude_order(b, a) : magnitude_order(a, b);
}

double exact_to_real(struct exact number)
{
    double divisor = 1;
    for (unsigned i = 0; i < number.scale; i++)
        divisor *= 10;
    double magnitude = (double)number.digits / divisor;
    return number.negative ? -magnitude : magnitude;
}

bool exact_to_integer(struct exact number, int64_t *out)
{
    for (; number.scale > 0; number.scale--, number.digits /= 10)
        if (number.digits % 10 != 0)
            return false;
    if (number.digits > (unsigned __int128)INT64_MAX + number.negative)
        return false;
    *out = (int64_t)(number.negative ? -(uint64_t)number.digits : (uint64_t)number.digits);
    return true;
}

enum order real_order(double a, double b)
{
    return __builtin_isunordered(a, b) ? ORDER_DIFFERENT : ORDER_OF(a, b);
}

static int32_t read_exponent(const uint16_t *units, const uint16_t *end)
{
    enum {
        BEYOND_ANY_DOUBLE = 1000
    };
    int32_t exponent = 0, sign = 1;
    for (; units < end; units++) {
        if (*units == '-')
            sign = -1;
        else if (*units >= '0' && *units <= '9' && exponent < BEYOND_ANY_DOUBLE)
            exponent = exponent * 10 + *units - '0';
    }
    return sign * exponent;
}

bool number_read(const uint16_t *units, uint32_t length, struct exact *exact, double *real)
{
    enum {
        MAX_SCALE = 38
    };
    const uint16_t *end = units + length;
    *exact = (struct exact){.negative = length > 0 && *units == '-'};
    long double magnitude = 0;
    int32_t scale = 0;
    bool fits = true, in_fraction = false;
    for (units += exact->negative; units < end && (*units | 0x20) != 'e'; units++) {
        if (*units == '.') {
            in_fraction = true;
            continue;
        }
        scale += in_fraction;
        magnitude = magnitude * 10 + (*units - '0');
        fits = fits && !__builtin_mul_overflow(exact->digits, 10, &exact->digits) &&
               !__builtin_add_overflow(exact->digits, *units - '0', &exact->digits);
    }
    for (scale -= read_exponent(units, end); scale < 0; scale++) {
        magnitude *= 10;
        fits = fits && !__builtin_mul_overflow(exact->digits, 10, &exact->digits);
    }
    for (int32_t i = 0; i < scale; i++)
        magnitude /= 10;
    exact->scale = (uint8_t)scale;
    *real = (double)(exact->negative ? -magnitude : magnitude);
    return fits && scale <= MAX_SCALE;
}
