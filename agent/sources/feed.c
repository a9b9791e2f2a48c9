#include "agent/sources/feed.h"

enum {
    KEPT_BUFFER_BYTES = 1 << 20
};

void feed_batch_free(struct feed_batch *batch)
{
    writer_free(&batch->records);
    writer_free(&batch->reply);
    vector_free(&batch->shed);
}

void feed_free(struct feed *feed)
{
    feed_batch_free(&feed->batch);
}

void feed_take(struct feed *feed, int64_t deadline_ns, struct feed_batch *batch)
{
    struct writer spare = batch->records;
    if (spare.capacity > KEPT_BUFFER_BYTES)
        writer_free(&spare);
    writer_rewind(&spare, 0);
    writer_free(&batch->reply);
    vector_free(&batch->shed);

    monitor_enter(&feed->monitor);
    while (!feed->is_ready && monitor_wait_until(&feed->monitor, deadline_ns)) {
    }
    if (feed->records_go_first) {
        *batch = (struct feed_batch){.records = feed->batch.records, .mark = batch->mark};
        feed->batch.records = spare;
        feed->records_go_first = false;
    } else {
        *batch = feed->batch;
        feed->batch = (struct feed_batch){.records = spare,
                                          .mark = batch->mark,
                                          .stop_wanted = batch->stop_wanted,
                                          .stop_warning = batch->stop_warning};
        feed->is_ready = false;
    }
    monitor_leave(&feed->monitor);
}

void feed_ask_to_stop(struct feed *feed, const char *warning)
{
    monitor_enter(&feed->monitor);
    if (!feed->batch.stop_wanted)
        feed->batch.stop_warning = warning;
    feed->batch.stop_wanted = true;
    monitor_leave(&feed->monitor);
}

uint64_t feed_mark(struct feed *feed)
{
    monitor_enter(&feed->monitor);
    uint64_t mark = ++feed->marks_made;
    monitor_leave(&feed->monitor);
    return mark;
}

static void announce(struct feed *feed)
{
    feed->is_ready = true;
    monitor_notify(&feed->monitor);
}

void feed_put_record(struct feed *feed, uint8_t type, struct reader payload)
{
    monitor_enter(&feed->monitor);
    writer_u8(&feed->batch.records, type);
    writer_block(&feed->batch.records, payload);
    monitor_leave(&feed->monitor);
}

void feed_count_shed(struct feed *feed, uint32_t row)
{
    monitor_enter(&feed->monitor);
    while (feed->batch.shed.count <= row && !feed->batch.shed.failed)
        vector_add(&feed->batch.shed, 0);
    if (!feed->batch.shed.failed)
        feed->batch.shed.at[row]++;
    monitor_leave(&feed->monitor);
}

void feed_put_reply(struct feed *feed, struct reader reply)
{
    monitor_enter(&feed->monitor);
    feed->batch.armed = true;
    writer_bytes(&feed->batch.reply, reply.next, reply.left);
    announce(feed);
    monitor_leave(&feed->monitor);
}

void feed_put_records_first(struct feed *feed)
{
    monitor_enter(&feed->monitor);
    feed->records_go_first = feed->batch.records.size > 0;
    monitor_leave(&feed->monitor);
}

void feed_put_end(struct feed *feed, const struct feed_ending *ending)
{
    monitor_enter(&feed->monitor);
    feed->batch.ending = *ending;
    announce(feed);
    monitor_leave(&feed->monitor);
}

struct feed_status feed_end_round(struct feed *feed, bool caught_up)
{
    monitor_enter(&feed->monitor);
    if (feed->batch.records.size > 0 || (caught_up && feed->batch.mark != feed->marks_seen))
        announce(feed);
    if (caught_up) {
        feed->batch.mark = feed->marks_seen;
        feed->marks_seen = feed->marks_made;
    }
    struct feed_status status = {feed->batch.stop_wanted, feed->batch.mark != feed->marks_made,
                                 feed->batch.records.size};
    monitor_leave(&feed->monitor);
    return status;
}
