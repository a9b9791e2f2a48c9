#include "profiler/values/reading/secret_values.h"

#include "profiler/shared/secrets/secret_scan.h"
#include "profiler/values/reading/redaction.h"

enum {
    /* Of what does not lie in one piece, this much around the end is judged. */
    WINDOW_UNITS = 768,
    UNITS_PER_STEP = 16,
};

static const struct layout *judge(struct reading *reading, struct secret_scan scan, uint32_t start,
                                  uint32_t end)
{
    uint32_t steps = end / UNITS_PER_STEP;
    if (steps > reading->steps_left || !time_limit_spend(reading->time_limit, steps))
        return &layout_too_costly;
    reading->steps_left -= steps;
    scan.rules = redaction_rules();
    for (struct secret_span secret; secret_scan_next(&scan, end, &secret) && secret.start < end;)
        if (secret.end > start)
            return &layout_redacted;
    return NULL;
}

/* A scan of the part that decides about the units before `end`. It starts at `*first`. */
static struct secret_scan window_before(uint32_t end, uint32_t length, bool is_whole,
                                        uint32_t *first)
{
    uint32_t last = MIN_OF(length, end + SECRET_LOOKAHEAD_UNITS);
    *first = is_whole ? 0 : last - MIN_OF(last, WINDOW_UNITS);
    return (struct secret_scan){.length = last - *first, .is_cut = last < length};
}

NEVER_INLINE const struct layout *secret_values_in_text(struct reading *reading,
                                                        const struct text *text, uint32_t start,
                                                        uint32_t end)
{
    uint16_t copy[WINDOW_UNITS];
    uint32_t first;
    struct secret_scan scan = window_before(end, text->length, text->units, &first);
    if (!text->units && !text_copy(reading, text, first, scan.length, copy))
        return reading->failure;
    scan.units = (const uint8_t *)(text->units ? text->units : copy);
    scan.is_utf16 = true;
    return judge(reading, scan, start - MIN_OF(start, first), end - first);
}

NEVER_INLINE const struct layout *
secret_values_in_run(struct reading *reading, const struct run *run, uint32_t start, uint32_t end)
{
    if (run->first.layout == &layout_char) {
        struct text text = text_of_run(run->first, run->length);
        return secret_values_in_text(reading, &text, start, end);
    }
    if (run->first.layout != &layout_byte)
        return NULL;
    uint8_t copy[WINDOW_UNITS];
    uint32_t first;
    struct secret_scan scan = window_before(end, run->length, run->first.trusted, &first);
    if (!run->first.trusted && !value_read(reading, run->first, first, copy, scan.length))
        return reading->failure;
    scan.units = run->first.trusted ? value_memory(run->first, 0) : copy;
    return judge(reading, scan, start - MIN_OF(start, first), end - first);
}
