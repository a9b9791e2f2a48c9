/* All that a source says about one capture, on its way from the source's thread to the capture's.
 * With a queue between them, a capture may wait for the disk or ask the profiler for metadata while
 * the source goes on being read. */
#pragma once

#include "agent/support/waiting.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"

enum {
    FEED_QUOTA_BYTES = 4 << 20 /* of records that wait; what happens past it is up to the source */
};

enum feed_end {
    FEED_OPEN,
    FEED_STOPPED,
    FEED_MASKED,  /* stopped, as a mask that it needs was switched off */
    FEED_EXPIRED, /* its duration has passed */
    FEED_PROCESS_EXITED,
    FEED_ABANDONED, /* we no longer wait for the source, which may still be recording */
    FEED_FAILED,
};

struct feed_ending {
    enum feed_end how;
    int64_t time_ns;    /* on the app's clock; 0 unless the source announced the end */
    struct error error; /* unless it did */
};

/* What has arrived since the last take. */
struct feed_batch {
    struct writer records;        /* each a u8 type and a block; some may come before `armed` */
    struct VECTOR(uint64_t) shed; /* by row of the tally: events that had no room in the feed */
    bool armed;
    struct writer reply; /* to the start, if `armed` */
    uint64_t mark;       /* the newest feed_mark that this batch and those before it cover */
    struct feed_ending ending;
    /* Once somebody has asked for a stop, every later batch says so too. */
    bool stop_wanted;
    const char *stop_warning;
};

/* It starts as FEED_INITIALIZER. Its members are private. */
struct feed {
    struct monitor monitor;
    struct feed_batch batch;
    bool is_ready, records_go_first;
    uint64_t marks_made, marks_seen;
};

#define FEED_INITIALIZER ((struct feed){.monitor = MONITOR_INITIALIZER})

/* Not between the source's start and the batch that tells of the end. */
void feed_free(struct feed *feed);
void feed_batch_free(struct feed_batch *batch);

/* For the capture's thread. Replaces *batch, which starts zeroed, when something has arrived or
 * when the deadline has passed. */
void feed_take(struct feed *feed, int64_t deadline_ns, struct feed_batch *batch);

/* For any thread. */
/* `warning` may be NULL, or must last for ever. The first request's counts. */
void feed_ask_to_stop(struct feed *feed, const char *warning);
/* Returns a number that stands for all that the app has recorded up to now. */
uint64_t feed_mark(struct feed *feed);

/* For the source's thread. */
void feed_put_record(struct feed *feed, uint8_t type, struct reader payload);
void feed_count_shed(struct feed *feed, uint32_t row);
void feed_put_reply(struct feed *feed, struct reader reply);
/* The records that are waiting are then taken before the reply, in a batch of their own. */
void feed_put_records_first(struct feed *feed);
/* The source's last use of the feed. */
void feed_put_end(struct feed *feed, const struct feed_ending *ending);

struct feed_status {
    bool stop_wanted;
    bool is_awaited; /* a mark has yet to be covered */
    size_t queued_bytes;
};

/* Wakes the capture's thread if something has arrived. Called after each attempt to drain the ring.
 * `caught_up` says that all that was in the ring at the last such round has been read by now. */
struct feed_status feed_end_round(struct feed *feed, bool caught_up);

/* What a source is told as a capture starts. */
struct source_start {
    uint8_t kind;      /* the kind's `wire_kind` */
    bool is_unhurried; /* as in struct kind */
    bool is_spare;     /* it is refused where it would take one of the last slots */
    const char *label;
    uint32_t duration_ms, counter_rows;
    int counters_fd;       /* stays the caller's */
    struct reader request; /* the kind's own */
    struct feed *feed;
    struct feed
        *records_feed; /* optional: that of another capture, which gets this one's records */
};
