#include "profiler/control/captures.h"

#include "profiler/base/clock.h"
#include "profiler/kinds/kinds.h"
#include "profiler/runtime/outbox.h"

struct slot {
    const struct kind *kind; /* NULL while the slot is free */
    struct capture capture;
    uint32_t duration_ms;
    int64_t deadline_ns;
    char label[CAPTURE_LABEL_BYTES];
};

static struct slot slots[CAPTURE_SLOT_COUNT];

bool captures_start(struct reader request, int counters_fd, struct writer *reply, struct error *err)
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
    slot->capture = (struct capture){.slot = start.slot};
    if (!counters_map(&slot->capture.counters, counters_fd, start.counter_rows, err))
        return false;
    clock_pair_write(reply, &(struct clock_pair){clock_monotonic_ns(), clock_wall_ns()});
    slot->duration_ms = start.duration_ms;
    slot->deadline_ns = 0;
    if (!kind->start(&slot->capture, request, reply, err)) {
        counters_unmap(&slot->capture.counters);
        return false;
    }
    slot->kind = kind;
    memcpy(slot->label, start.label, sizeof slot->label);
    if (slot->deadline_ns == 0)
        captures_restart_clock(&slot->capture);
    return true;
}

void captures_end_soon(const struct capture *capture)
{
    slots[capture->slot].deadline_ns = clock_monotonic_ns();
}

void captures_hold_clock(const struct capture *capture)
{
    slots[capture->slot].deadline_ns = INT64_MAX;
}

void captures_restart_clock(const struct capture *capture)
{
    slots[capture->slot].deadline_ns = clock_deadline_ns(slots[capture->slot].duration_ms);
}

static void end(struct slot *slot, enum capture_end reason)
{
    if (!slot->kind)
        return;
    int64_t end_ns = clock_monotonic_ns();
    slot->kind->stop(&slot->capture);
    slot->kind = NULL;
    counters_unmap(&slot->capture.counters);

    uint8_t storage[sizeof(uint8_t) + sizeof end_ns];
    struct writer record = writer_fixed(storage, sizeof storage);
    writer_u8(&record, (uint8_t)reason);
    writer_u64(&record, (uint64_t)end_ns);
    outbox_write(RING_CONTROL, RECORD_CAPTURE_END, slot->capture.slot, writer_contents(&record));
}

bool captures_stop(struct reader request, struct error *err)
{
    uint8_t slot = reader_u8(&request);
    if (request.failed || slot >= CAPTURE_SLOT_COUNT)
        return error_set(err, ERR_INVALID, "the request names no capture slot");
    end(&slots[slot], CAPTURE_END_STOPPED);
    return true;
}

int64_t captures_end_overdue(void)
{
    int64_t next_ns = INT64_MAX;
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++) {
        if (slot->kind && slot->deadline_ns <= clock_monotonic_ns())
            end(slot, CAPTURE_END_DEADLINE);
        if (!slot->kind)
            continue;
        int64_t tick_ns = slot->kind->tick ? slot->kind->tick(&slot->capture) : INT64_MAX;
        next_ns = MIN_OF(next_ns, MIN_OF(tick_ns, slot->deadline_ns));
    }
    return next_ns;
}

void captures_end_all(void)
{
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++)
        end(slot, CAPTURE_END_STOPPED);
}

static bool uses(const struct slot *slot, enum feature feature)
{
    return slot->kind && slot->capture.features >> feature & 1;
}

void captures_end_users(enum feature feature)
{
    for (struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++)
        if (uses(slot, feature))
            end(slot, CAPTURE_END_STOPPED);
}

void captures_list_users(enum feature feature, struct writer *labels)
{
    for (const struct slot *slot = slots; slot < slots + CAPTURE_SLOT_COUNT; slot++)
        if (uses(slot, feature))
            writer_string(labels, slot->label);
}
