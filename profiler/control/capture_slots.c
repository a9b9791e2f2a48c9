#include "profiler/control/capture_slots.h"

#include "profiler/capture/outbox.h"
#include "profiler/engines/rejit/probes/probed_method.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/kinds/kinds.h"
#include "profiler/shared/base/clock.h"

#include <stdint.h>

enum {
    START_TIMEOUT_MS = 10000 /* after which the agent has given up on it */
};

/* Takes probes out while the control thread is held up in the middle of other work. Nothing is
 * freed, so that work can go on, and the captures are stopped in the usual way afterwards. */

static void add(void *list, const struct replacement *replacement)
{
    writer_u64(list, (uintptr_t)replacement);
}

static const struct replacement *take(struct reader *list)
{
    return (const struct replacement *)(uintptr_t)reader_u64(list);
}

static void overdue_disarm(uint8_t slot)
{
    struct writer wanted = {0};
    rejit_visit_wanted(add, &wanted);
    struct reader list = writer_contents(&wanted);
    /* The points in CoreLib have no owner, and serve only the calls that other points began. */
    for (const struct replacement *replacement; (replacement = take(&list));)
        if (replacement->owner)
            probed_method_disarm(replacement->owner, slot);
    writer_free(&wanted);
}

/* Only when every capture that has probes is about to be stopped. */
static void overdue_revert_all(void)
{
    struct writer wanted = {0};
    rejit_visit_wanted(add, &wanted);
    struct reader list = writer_contents(&wanted);
    for (const struct replacement *replacement; (replacement = take(&list));)
        rejit_withdraw(replacement);
    writer_free(&wanted);
    struct error ignored;
    rejit_reconcile(&ignored);
}

struct slot {
    const struct kind *kind; /* NULL while the slot is free */
    struct capture capture;
    int64_t disarmed_ns; /* 0 unless that was done ahead of its stop */
    char label[CAPTURE_LABEL_BYTES];
};

static struct slot slots[CAPTURE_SLOT_COUNT];
static struct slot *starting;
static int64_t start_deadline_ns;

static void end(struct slot *slot, enum capture_end reason);

/* Their probes may have been reverted, so a new capture must not come to share them. */
static void end_disarmed(void)
{
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++)
        if (slot->disarmed_ns != 0)
            end(slot, CAPTURE_END_DEADLINE);
}

static bool start_kind(const struct kind *kind, struct slot *slot, struct reader request,
                       struct writer *reply, struct error *err)
{
    end_disarmed();
    slot->disarmed_ns = 0;
    starting = slot;
    start_deadline_ns = clock_deadline_ns(START_TIMEOUT_MS);
    bool started = kind->start(&slot->capture, request, reply, err);
    if (started && slot->disarmed_ns != 0) {
        kind->stop(&slot->capture);
        started = error_set(err, ERR_TIMEOUT,
                            "one of the profiler's threads was held up for too long; try again");
    }
    starting = NULL;
    return started;
}

bool capture_slots_start(struct reader request, int counters_fd, struct writer *reply,
                         struct error *err)
{
    struct start_request start;
    if (!start_request_read(&request, &start) || slots[start.slot].kind)
        return error_set(err, ERR_INVALID, "the request names no free capture slot");
    const struct kind *kind = kinds_find(start.kind);
    if (!kind)
        return error_set(err, ERR_UNSUPPORTED,
                         "the profiler in this process is too old for this kind of capture; "
                         "restart the app to get the current one");

    struct slot *slot = &slots[start.slot];
    slot->capture = (struct capture){.slot = start.slot, .duration_ms = start.duration_ms};
    if (!counters_map(&slot->capture.counters, counters_fd, start.counter_rows, err))
        return false;
    clock_pair_write(reply, &(struct clock_pair){clock_monotonic_ns(), clock_wall_ns()});
    if (!start_kind(kind, slot, request, reply, err)) {
        counters_unmap(&slot->capture.counters);
        return false;
    }
    slot->kind = kind;
    memcpy(slot->label, start.label, sizeof slot->label);
    if (slot->capture.deadline_ns == 0)
        capture_restart_clock(&slot->capture);
    return true;
}

static void end(struct slot *slot, enum capture_end reason)
{
    if (!slot->kind)
        return;
    int64_t end_ns = slot->disarmed_ns != 0 ? slot->disarmed_ns : clock_monotonic_ns();
    slot->capture.deadline_ns = 0;
    slot->kind->stop(&slot->capture);
    slot->kind = NULL;
    counters_unmap(&slot->capture.counters);

    uint8_t storage[sizeof(uint8_t) + sizeof end_ns];
    struct writer record = writer_fixed(storage, sizeof storage);
    writer_u8(&record, (uint8_t)reason);
    writer_u64(&record, (uint64_t)end_ns);
    outbox_write(RING_CONTROL, RECORD_CAPTURE_END, slot->capture.slot, writer_contents(&record));
}

bool capture_slots_stop(struct reader request, struct error *err)
{
    uint8_t slot = reader_u8(&request);
    if (request.failed || slot >= CAPTURE_SLOT_COUNT)
        return error_set(err, ERR_INVALID, "the request names no capture slot");
    end(&slots[slot], CAPTURE_END_STOPPED);
    return true;
}

int64_t capture_slots_end_overdue(void)
{
    int64_t next_ns = INT64_MAX;
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++) {
        if (slot->kind &&
            (slot->disarmed_ns != 0 || slot->capture.deadline_ns <= clock_monotonic_ns()))
            end(slot, CAPTURE_END_DEADLINE);
        if (!slot->kind)
            continue;
        int64_t tick_ns = slot->kind->tick ? slot->kind->tick(&slot->capture) : INT64_MAX;
        next_ns = MIN_OF(next_ns, MIN_OF(tick_ns, slot->capture.deadline_ns));
    }
    return next_ns;
}

void capture_slots_remove_overdue_probes(bool agent_has_left, bool may_revert)
{
    int64_t now_ns = clock_monotonic_ns();
    bool any_overdue = false, any_wanted = false;
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++) {
        if ((!slot->kind && slot != starting) ||
            !(slot->capture.features & (1U << FEATURE_REJIT | 1U << FEATURE_ELT)))
            continue;
        int64_t deadline_ns = slot == starting ? start_deadline_ns : slot->capture.deadline_ns;
        if (slot->disarmed_ns == 0 && (agent_has_left || deadline_ns <= now_ns)) {
            overdue_disarm(slot->capture.slot);
            slot->disarmed_ns = now_ns;
        }
        any_overdue |= slot->disarmed_ns != 0;
        any_wanted |= slot->disarmed_ns == 0;
    }
    if (may_revert && any_overdue && !any_wanted)
        overdue_revert_all();
}

void capture_slots_end_all(void)
{
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++)
        slot->capture.deadline_ns = 0;
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++)
        end(slot, CAPTURE_END_STOPPED);
}

static bool uses(const struct slot *slot, enum feature feature)
{
    return slot->kind && slot->capture.features >> feature & 1;
}

void capture_slots_end_users(enum feature feature)
{
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++)
        if (uses(slot, feature))
            end(slot, CAPTURE_END_MASKED);
}

void capture_slots_list_users(enum feature feature, struct writer *labels)
{
    for (const struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++)
        if (uses(slot, feature))
            writer_string(labels, slot->label);
}
