#include "agent/recording/timed_amounts.h"

#include "profiler/shared/base/clock.h"

enum {
    USUAL_DELAY_MS = 50, /* half the time between two readings of the ring */
    RESOLUTION_MS = 50,
    SEARCHED_AMOUNTS = 64,
};

/* Sums of any number of them then fit in a report. Only a damaged file has more. */
#define MAX_AMOUNT (UINT64_C(1) << 44)

int64_t timed_amounts_recent_ns(void)
{
    return clock_wall_ns() - USUAL_DELAY_MS * NS_PER_MS;
}

void timed_amounts_add(struct writer *amounts, struct timed_amount more)
{
    struct timed_amount *all = (void *)amounts->data;
    size_t count = amounts->size / sizeof more;
    for (size_t i = count; i-- > 0 && count - i <= SEARCHED_AMOUNTS;) {
        if (all[i].key == more.key && all[i].detail == more.detail &&
            (uint64_t)more.wall_ns - (uint64_t)all[i].wall_ns < RESOLUTION_MS * NS_PER_MS) {
            all[i].amount += more.amount;
            return;
        }
    }
    writer_bytes(amounts, &more, sizeof more);
}

bool timed_amounts_next(struct timed_amounts *amounts, struct timed_amount *out)
{
    while (!amounts->block.failed) {
        if (amounts->block.left < sizeof *out) {
            amounts->block =
                definitions_find(amounts->definitions, DEFINITION_AMOUNTS, amounts->next_id++);
            continue;
        }
        reader_copy(&amounts->block, out, sizeof *out);
        if (period_holds(amounts->period, out->wall_ns) && out->amount < MAX_AMOUNT)
            return true;
    }
    return false;
}
