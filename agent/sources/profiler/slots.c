#include "agent/sources/profiler/slots.h"

#include "agent/sources/profiler/live_types.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/records.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum {
    /* Rounds are milliseconds apart, so after a longer gap it was the agent that stood still. */
    MAX_ROUND_MS = 250,
    ARMING_MS = 10000, /* more than the profiler gives to its searches */
    RECORD_STRAY = 0,
    /* What cannot be shed may fill a feed further, and ends its capture here. */
    FEED_MAX_BYTES = 4 * FEED_QUOTA_BYTES,
};

enum slot_phase {
    PHASE_FREE,
    PHASE_STARTING,
    PHASE_ARMING, /* answered, and the reply is held back */
    PHASE_RUNNING,
};

enum slot_stop {
    STOP_NOT_WANTED,
    STOP_DUE,
    STOP_SENT,
};

/* A call whose entry was shed, and whose exit is to follow it. */
struct shed_call {
    uint64_t id;
    UT_hash_handle hh;
};

/* A slot outlives a user that has given up, until the profiler is known to be done with it. */
struct slot {
    enum slot_phase phase;
    struct slot_user user; /* no feed once it has been told of the end */
    enum slot_stop stop;
    bool is_awaited, is_armed, is_over_quota;
    struct shed_call *shed_calls;
    struct writer reply;
    /* A short capture's last record can overtake the reply to its start. */
    enum feed_end announced;
    int64_t announced_ns;
    int64_t wait_left_ns, last_round_ns;
};

struct slots {
    struct slot slot[CAPTURE_SLOT_COUNT];
    struct live_types types;
    bool has_room; /* some feed is within its quota */
};

struct slots *slots_create(void)
{
    return calloc(1, sizeof(struct slots));
}

void slots_destroy(struct slots *slots)
{
    if (slots)
        live_types_free(&slots->types);
    free(slots);
}

static void dismiss_user(struct slot *slot, const struct feed_ending *ending)
{
    if (slot->user.feed)
        feed_put_end(slot->user.feed, ending);
    slot->user.feed = NULL;
}

static void release(struct slot *slot, const struct feed_ending *ending)
{
    dismiss_user(slot, ending);
    struct shed_call *call = slot->shed_calls;
    HASH_CLEAR(hh, slot->shed_calls);
    for (struct shed_call *next; call; call = next) {
        next = call->hh.next;
        free(call);
    }
    writer_free(&slot->reply);
    *slot = (struct slot){0};
}

static void release_if_over(struct slot *slot)
{
    if (slot->phase == PHASE_RUNNING && slot->announced != FEED_OPEN)
        release(slot, &(struct feed_ending){.how = slot->announced, .time_ns = slot->announced_ns});
}

static void put_type(void *feed, struct reader payload)
{
    feed_put_record(feed, RECORD_TYPE, payload);
}

bool slots_claim(struct slots *slots, const struct slot_user *user, uint8_t *slot,
                 struct error *err)
{
    size_t free_count = 0;
    for (size_t i = 0; i < CAPTURE_SLOT_COUNT; i++)
        free_count += slots->slot[i].phase == PHASE_FREE;
    if (user->is_spare && free_count <= SLOTS_KEPT_FOR_PEOPLE)
        return error_set(err, ERR_BUSY,
                         "so many captures run in this process that its last %d places are kept "
                         "for those that are started by hand",
                         SLOTS_KEPT_FOR_PEOPLE);
    for (size_t i = 0; i < CAPTURE_SLOT_COUNT; i++) {
        if (slots->slot[i].phase != PHASE_FREE)
            continue;
        slots->slot[i] = (struct slot){.phase = PHASE_STARTING,
                                       .user = *user,
                                       .wait_left_ns = user->timeout_ms * NS_PER_MS,
                                       .last_round_ns = clock_monotonic_ns()};
        live_types_visit(&slots->types, put_type, user->feed);
        *slot = (uint8_t)i;
        return true;
    }
    return error_set(err, ERR_BUSY,
                     "%d captures are running in this process, which is the most; stop one, or "
                     "wait for one to end",
                     CAPTURE_SLOT_COUNT);
}

static void begin_running(struct slot *slot, struct reader reply)
{
    slot->phase = PHASE_RUNNING;
    int64_t run_ms = slot->stop != STOP_NOT_WANTED ? 0 : slot->user.duration_ms;
    slot->wait_left_ns = (run_ms + slot->user.timeout_ms) * NS_PER_MS;
    /* Changes of state must be known by the time that the reply is passed on to the client. */
    if (slot->user.feed && slot->user.is_armed_later)
        feed_put_records_first(slot->user.feed);
    if (slot->user.feed)
        feed_put_reply(slot->user.feed, reply);
    release_if_over(slot);
}

/* A capture that is stopped before it is armed has begun all the same, and has seen no call. */
static void stop_arming(struct slot *slot)
{
    slot->is_armed = true;
    if (slot->phase == PHASE_ARMING)
        begin_running(slot, writer_contents(&slot->reply));
}

void slots_start_answered(struct slots *slots, uint8_t slot, const struct message *reply)
{
    struct slot *started = &slots->slot[slot];
    struct reader payload = writer_contents(&reply->payload);
    if (reply->type != MESSAGE_OK) {
        struct feed_ending refusal = {.how = FEED_FAILED};
        wire_error_read(&payload, &refusal.error);
        release(started, &refusal);
        return;
    }
    if (started->is_armed || !started->user.is_armed_later) {
        begin_running(started, payload);
        return;
    }
    started->phase = PHASE_ARMING;
    started->wait_left_ns = (ARMING_MS + started->user.timeout_ms) * NS_PER_MS;
    writer_bytes(&started->reply, payload.next, payload.left);
}

bool slots_take_stop(struct slots *slots, uint8_t *slot)
{
    for (size_t i = 0; i < CAPTURE_SLOT_COUNT; i++) {
        struct slot *candidate = &slots->slot[i];
        if (candidate->phase >= PHASE_ARMING && candidate->stop == STOP_DUE) {
            candidate->stop = STOP_SENT;
            *slot = (uint8_t)i;
            return true;
        }
    }
    return false;
}

static bool note_end(struct slot *slot, struct reader payload)
{
    uint8_t reason = reader_u8(&payload);
    slot->announced_ns = (int64_t)reader_u64(&payload);
    if (payload.failed)
        return false;
    slot->announced = reason == CAPTURE_END_DEADLINE ? FEED_EXPIRED
                      : reason == CAPTURE_END_MASKED ? FEED_MASKED
                                                     : FEED_STOPPED;
    if (slot->phase != PHASE_RUNNING)
        stop_arming(slot);
    release_if_over(slot);
    return true;
}

static void broadcast(struct slots *slots, uint8_t type, struct reader payload)
{
    for (size_t i = 0; i < CAPTURE_SLOT_COUNT; i++) {
        if (slots->slot[i].user.feed)
            feed_put_record(slots->slot[i].user.feed, type, payload);
    }
}

/* Without memory for this, its exit takes room in the feed, and is ignored by the kind. */
static void remember_shed_call(struct slot *slot, uint64_t id)
{
    struct shed_call *call = malloc(sizeof *call);
    if (!call)
        return;
    call->id = id;
    HASH_ADD(hh, slot->shed_calls, id, sizeof id, call);
    if (!call->hh.tbl)
        free(call);
}

static bool forget_shed_call(struct slot *slot, uint64_t id)
{
    struct shed_call *call;
    HASH_FIND(hh, slot->shed_calls, &id, sizeof id, call);
    if (!call)
        return false;
    HASH_DEL(slot->shed_calls, call);
    free(call);
    return true;
}

static struct feed *records_feed_of(const struct slot *slot)
{
    return slot->user.records_feed ? slot->user.records_feed : slot->user.feed;
}

/* True if the record is left out. Only whole calls and samples of allocations are. A group of
 * exceptions needs its first event, a dump all its threads, and a wait both its ends. */
static bool shed(const struct slots *slots, struct slot *slot, uint8_t type, struct reader payload)
{
    if (type == RECORD_CALL_EXIT || type == RECORD_CALL_LOST)
        return slot->shed_calls && forget_shed_call(slot, reader_u64(&payload));
    if (!slot->is_over_quota || !slots->has_room ||
        (type != RECORD_CALL_ENTRY && type != RECORD_ALLOCATION))
        return false;
    struct call_entry entry = {0};
    if (type == RECORD_CALL_ENTRY)
        reader_copy(&payload, &entry, sizeof entry);
    if (payload.failed || entry.method_index >= slot->user.row_count)
        return false;
    if (entry.call_id != 0)
        remember_shed_call(slot, entry.call_id);
    feed_count_shed(records_feed_of(slot), entry.method_index);
    return true;
}

static bool deliver(struct slots *slots, struct record_label label, struct reader payload)
{
    if (label.type == RECORD_TYPE) {
        live_types_add(&slots->types, payload);
        broadcast(slots, label.type, payload);
        return true;
    }
    if (label.slot >= CAPTURE_SLOT_COUNT || slots->slot[label.slot].phase == PHASE_FREE)
        return false;
    struct slot *slot = &slots->slot[label.slot];
    if (label.type == RECORD_CAPTURE_END)
        return note_end(slot, payload);
    if (label.type == RECORD_ARMED)
        stop_arming(slot);
    else if (slot->user.feed && !shed(slots, slot, label.type, payload))
        feed_put_record(records_feed_of(slot), label.type, payload);
    return true;
}

void slots_dispatch(struct slots *slots, struct record_label label, struct reader payload)
{
    if (payload.failed || !deliver(slots, label, payload))
        broadcast(slots, RECORD_STRAY, reader_of(NULL, 0));
}

static void give_up(struct slot *slot, enum feed_end how, enum error_kind kind, const char *reason)
{
    struct feed_ending ending = {.how = how};
    error_set(&ending.error, kind, "%s", reason);
    slot->stop = MAX_OF(slot->stop, STOP_DUE);
    dismiss_user(slot, &ending);
}

static void end_round(struct slot *slot, bool caught_up, int64_t now_ns)
{
    struct feed_status status = feed_end_round(slot->user.feed, caught_up);
    if (slot->user.records_feed)
        status.queued_bytes = feed_end_round(slot->user.records_feed, false).queued_bytes;
    slot->is_awaited = status.is_awaited;
    slot->is_over_quota = status.queued_bytes >= FEED_QUOTA_BYTES;
    if (status.stop_wanted) {
        slot->stop = MAX_OF(slot->stop, STOP_DUE);
        slot->wait_left_ns = MIN_OF(slot->wait_left_ns, slot->user.timeout_ms * NS_PER_MS);
    }
    slot->wait_left_ns -= MIN_OF(now_ns - slot->last_round_ns, MAX_ROUND_MS * NS_PER_MS);
    slot->last_round_ns = now_ns;
    if (slot->wait_left_ns < 0)
        give_up(slot, FEED_ABANDONED, ERR_TIMEOUT,
                "the process did not answer in time, and may be paused; the probes are removed "
                "as soon as it does");
    else if (status.queued_bytes >= FEED_MAX_BYTES)
        give_up(slot, FEED_FAILED, ERR_BUSY,
                "its records came faster than they could be stored; record fewer, or give the "
                "agent more CPU or a faster disk");
}

bool slots_end_round(struct slots *slots, bool caught_up)
{
    int64_t now_ns = clock_monotonic_ns();
    bool has_feeds = false;
    slots->has_room = false;
    for (struct slot *slot = slots->slot; slot < slots->slot + CAPTURE_SLOT_COUNT; slot++) {
        if (slot->user.feed)
            end_round(slot, caught_up, now_ns);
        has_feeds |= slot->user.feed != NULL;
        slots->has_room |= slot->user.feed && !slot->is_over_quota;
    }
    return has_feeds && !slots->has_room;
}

void slots_end_all(struct slots *slots, const struct feed_ending *ending)
{
    for (size_t i = 0; i < CAPTURE_SLOT_COUNT; i++)
        release(&slots->slot[i], ending);
}

bool slots_in_use(const struct slots *slots)
{
    for (size_t i = 0; i < CAPTURE_SLOT_COUNT; i++) {
        if (slots->slot[i].phase != PHASE_FREE)
            return true;
    }
    return false;
}

bool slots_are_arming(const struct slots *slots)
{
    for (size_t i = 0; i < CAPTURE_SLOT_COUNT; i++) {
        if (slots->slot[i].phase == PHASE_ARMING)
            return true;
    }
    return false;
}

bool slots_are_unhurried(const struct slots *slots)
{
    for (const struct slot *slot = slots->slot; slot < slots->slot + CAPTURE_SLOT_COUNT; slot++) {
        bool can_wait = slot->phase == PHASE_RUNNING && slot->user.is_unhurried &&
                        slot->stop == STOP_NOT_WANTED && !slot->is_awaited;
        if (slot->phase != PHASE_FREE && !can_wait)
            return false;
    }
    return true;
}
