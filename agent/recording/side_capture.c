#include "agent/recording/side_capture.h"

#include "profiler/shared/base/clock.h"

bool side_capture_open(struct side_capture *side, struct target *target, struct source_start start,
                       struct error *err)
{
    side_capture_free(side);
    if (!tally_open(&side->tally, start.counter_rows, err))
        return false;
    side->feed = FEED_INITIALIZER;
    start.label = "side";
    start.counters_fd = side->tally.fd;
    start.feed = &side->feed;
    side->is_open = link_start_capture(target->link, &start, err);
    return side->is_open;
}

static void take(struct side_capture *side, int64_t deadline_ns)
{
    feed_take(&side->feed, deadline_ns, &side->batch);
    side->is_armed |= side->batch.armed;
    side->is_open = side->batch.ending.how == FEED_OPEN;
    side->error = side->batch.ending.error;
    for (size_t row = 0; row < MIN_OF(side->batch.shed.count, side->tally.counters.rows); row++)
        side->tally.lost[row] += side->batch.shed.at[row];
}

void side_capture_take(struct side_capture *side)
{
    take(side, 0);
}

void side_capture_ask_to_stop(struct side_capture *side)
{
    if (side->is_open)
        feed_ask_to_stop(&side->feed, NULL);
}

void side_capture_free(struct side_capture *side)
{
    enum {
        PATIENCE_MS = 1000 /* the link gives up by itself on a profiler that does not answer */
    };
    side_capture_ask_to_stop(side);
    while (side->is_open)
        take(side, clock_deadline_ns(PATIENCE_MS));
    if (side->tally.counters.rows > 0)
        feed_free(&side->feed);
    feed_batch_free(&side->batch);
    tally_free(&side->tally);
    *side = (struct side_capture){0};
}
