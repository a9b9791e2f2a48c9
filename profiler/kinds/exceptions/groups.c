#include "profiler/kinds/exceptions/groups.h"

#include "profiler/capture/outbox.h"

void groups_init(struct exception_groups *groups, struct capture *capture,
                 const struct exceptions_request *request)
{
    groups->capture = capture;
    groups->keep_counting = request->keep_counting;
    admission_init(&groups->admission, request->max_events, request->max_per_second);
}

void groups_free(struct exception_groups *groups)
{
    lookup_clear(&groups->by_key);
    writer_free(&groups->record);
}

static bool send_event(struct exception_groups *groups, const struct thrown_exception *exception,
                       uint32_t group, enum ring_priority priority)
{
    struct writer *record = &groups->record;
    struct exception_head head = exception->head;
    head.group =
        group | EXCEPTION_HAS_TRACE_ID | (exception->is_unhandled ? EXCEPTION_UNHANDLED : 0);
    writer_rewind(record, 0);
    writer_block(record, writer_contents(&exception->frames));
    writer_block(record, reader_of(&exception->caught_in,
                                   exception->caught_in ? sizeof exception->caught_in : 0));
    writer_bytes(record, &head, sizeof head);
    writer_bytes(record, exception->details.data, exception->details.size);
    return !record->failed &&
           outbox_write(priority, RECORD_EXCEPTION, groups->capture->slot, writer_contents(record));
}

static uint64_t key_of(const struct thrown_exception *exception)
{
    uint32_t thrown_in;
    memcpy(&thrown_in, exception->frames.data, sizeof thrown_in);
    uint64_t place =
        lookup_mix(exception->type_hash, (uint64_t)thrown_in << 32 | exception->caught_in);
    return lookup_mix(place + exception->is_unhandled, exception->callers);
}

/* A group exists only once the agent has its first event, from which it learns what it is. */
static bool begin_group(struct exception_groups *groups, const struct thrown_exception *exception)
{
    uint32_t number = groups->last_number + 1;
    if (!send_event(groups, exception, number, RING_CLOSING))
        return false;
    groups->last_number = number;
    /* Without the memory, the next one begins a group again, and the agent merges the two. */
    bool is_kept = lookup_add(&groups->by_key, key_of(exception), &groups->unsent[number], false);
    (void)is_kept;
    return true;
}

void groups_add(struct exception_groups *groups, const struct thrown_exception *exception)
{
    if (!groups->keep_counting && !exception->is_unhandled &&
        admission_is_over(&groups->admission)) {
        capture_count(groups->capture, COUNTER_SKIPPED);
        return;
    }
    const uint64_t *known = lookup_find(&groups->by_key, key_of(exception));
    uint32_t number = known ? (uint32_t)(known - groups->unsent) : EXCEPTION_NO_GROUP;
    bool is_first = !known && groups->last_number < EXCEPTION_MAX_GROUPS;
    bool is_admitted = admission_admit(&groups->admission) || exception->is_unhandled;
    bool is_sent = is_first ? begin_group(groups, exception)
                            : is_admitted && send_event(groups, exception, number, RING_OPENING);
    if (!is_sent) {
        groups->unsent[number]++;
        capture_count(groups->capture, is_first || is_admitted ? COUNTER_DROPPED : COUNTER_SKIPPED);
    }
    *groups->capture->counters.settled += is_admitted;
}

void groups_send_counts(struct exception_groups *groups)
{
    for (uint32_t number = 0; number <= groups->last_number; number++) {
        const struct exceptions_counted counted = {groups->unsent[number], number};
        if (counted.count > 0 &&
            outbox_write(RING_LOSS, RECORD_EXCEPTIONS_COUNTED, groups->capture->slot,
                         reader_of(&counted, sizeof counted)))
            groups->unsent[number] = 0;
    }
}
