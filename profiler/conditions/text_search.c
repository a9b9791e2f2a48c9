#include "profiler/conditions/text_search.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/values/reading/secret_values.h"

enum {
    CHUNK_UNITS = 128,
    UNITS_PER_STEP = 16,
};

/* At most CHUNK_UNITS, in place or in `room`. NULL if they cannot be had. */
static const uint16_t *units_at(struct reading *reading, const struct text *text, uint32_t start,
                                uint32_t count, uint16_t *room)
{
    if (text->units)
        return text->units + start;
    return text_copy(reading, text, start, count, room) ? room : NULL;
}

static bool charge(struct reading *reading, uint32_t unit_count)
{
    uint32_t steps = unit_count / UNITS_PER_STEP;
    reading->steps_left -= time_limit_spend(reading->time_limit, steps + 1)
                               ? MIN_OF(reading->steps_left, steps)
                               : reading->steps_left;
    return reading_step(reading);
}

/* Of `length` units: those of `a` from `start`, and the first of `b`. */
static enum order range_order(struct reading *reading, const struct text *a, uint32_t start,
                              const struct text *b, uint32_t length, bool fold)
{
    uint16_t a_room[CHUNK_UNITS], b_room[CHUNK_UNITS];
    for (uint32_t done = 0; done < length; done += CHUNK_UNITS) {
        uint32_t count = MIN_OF(length - done, CHUNK_UNITS);
        const uint16_t *left = units_at(reading, a, start + done, count, a_room);
        const uint16_t *right = units_at(reading, b, done, count, b_room);
        if (!left || !right || !charge(reading, count))
            return ORDER_UNKNOWN;
        for (uint32_t i = 0; i < count; i++)
            if (left[i] != right[i] && ascii_folded(left[i], fold) != ascii_folded(right[i], fold))
                return ORDER_OF(ascii_folded(left[i], fold), ascii_folded(right[i], fold));
    }
    return ORDER_EQUAL;
}

enum order text_order(struct reading *reading, const struct text *a, const struct text *b,
                      bool fold)
{
    enum order order = range_order(reading, a, 0, b, MIN_OF(a->length, b->length), fold);
    return order == ORDER_EQUAL ? ORDER_OF(a->length, b->length) : order;
}

static enum truth text_has_at(struct reading *reading, const struct text *text, uint32_t start,
                              const struct text *part, bool fold)
{
    if (start > text->length || part->length > text->length - start)
        return TRUTH_FALSE;
    enum order order = range_order(reading, text, start, part, part->length, fold);
    if (order != ORDER_EQUAL)
        return order == ORDER_UNKNOWN ? TRUTH_UNKNOWN : TRUTH_FALSE;
    /* A match in a secret is none, as in the text that is shown. Any other answer would tell it. */
    const struct layout *bar =
        part->length > 0 ? secret_values_in_text(reading, text, start, start + part->length) : NULL;
    return !bar ? TRUTH_TRUE : bar == &layout_redacted ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

/* Whether the start of `part` lies at the start of `units`, as far as both go. */
static bool may_match(const uint16_t *units, const uint16_t *part, uint32_t count, bool fold)
{
    for (uint32_t i = 0; i < count; i++)
        if (ascii_folded(units[i], fold) != ascii_folded(part[i], fold))
            return false;
    return true;
}

static enum truth text_contains(struct reading *reading, const struct text *text,
                                const struct text *part, bool fold)
{
    enum {
        HEAD_UNITS = 8
    };
    if (part->length == 0 || part->length > text->length)
        return (enum truth)(part->length == 0);
    uint16_t head_room[HEAD_UNITS], room[CHUNK_UNITS];
    uint32_t head_length = MIN_OF(part->length, HEAD_UNITS);
    const uint16_t *head = units_at(reading, part, 0, head_length, head_room);
    uint32_t places = text->length - part->length + 1;

    /* Chunks overlap, so that each place is tried against the whole head. */
    for (uint32_t done = 0, count; done < places; done += count) {
        count = MIN_OF(places - done, CHUNK_UNITS - HEAD_UNITS);
        const uint16_t *units = units_at(reading, text, done, count + head_length - 1, room);
        if (!head || !units || !charge(reading, count))
            return TRUTH_UNKNOWN;
        for (uint32_t i = 0; i < count; i++) {
            if (!may_match(units + i, head, head_length, fold))
                continue;
            enum truth found = text_has_at(reading, text, done + i, part, fold);
            if (found != TRUTH_FALSE)
                return found;
        }
    }
    return TRUTH_FALSE;
}

enum truth text_search(struct reading *reading, enum opcode opcode, const struct text *text,
                       const struct text *part, bool fold)
{
    if (opcode == OP_CONTAINS)
        return text_contains(reading, text, part, fold);
    uint32_t start = opcode == OP_ENDS_WITH ? text->length - MIN_OF(part->length, text->length) : 0;
    return text_has_at(reading, text, start, part, fold);
}
