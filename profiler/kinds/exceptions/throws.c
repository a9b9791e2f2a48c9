#include "profiler/kinds/exceptions/throws.h"

#include "profiler/capture/outbox.h"
#include "profiler/events/subscribers.h"
#include "profiler/kinds/exceptions/async_locals.h"
#include "profiler/kinds/exceptions/recent.h"
#include "profiler/kinds/exceptions/type_totals.h"
#include "profiler/kinds/exceptions/unhandled.h"
#include "profiler/runtime/app_threads.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/stacks/snapshot.h"
#include "profiler/stacks/thread_names.h"

enum {
    DETAILS_BYTES = 5000, /* on the app's stack */
    RESOLVER_TIMEOUT_MS = 500,
};

static struct subscribers subscribers;
static _Atomic uint32_t user_count, slots_for_requests, slots_with_values;
static _Atomic uint64_t unhandled_count;

struct posting {
    struct reader head, details;
    uint64_t request_tag;
};

bool throws_acquire(struct error *err)
{
    if (!exception_object_prepare())
        return error_set(err, ERR_UNSUPPORTED,
                         "this runtime's System.Exception is not laid out as clrprobe expects; "
                         "use a newer clrprobe");
    if (!event_mask_acquire(MASK_EXCEPTIONS, err))
        return false;
    type_totals_open();
    user_count++;
    return true;
}

void throws_release(void)
{
    if (--user_count == 0)
        type_totals_close();
    event_mask_release(MASK_EXCEPTIONS);
}

bool throws_join(struct capture *capture, const struct resolver_client *client, enum throws_use use,
                 struct error *err)
{
    uint32_t bit = UINT32_C(1) << capture->slot;
    slots_for_requests =
        use == THROWS_OF_REQUESTS ? slots_for_requests | bit : slots_for_requests & ~bit;
    thread_names_prepare();
    if (!throws_acquire(err))
        return false;
    unhandled_prepare();
    if (!subscribers_add(&subscribers, capture, client, err)) {
        throws_release();
        return false;
    }
    slots_with_values |= use == THROWS_WITH_VALUES ? bit : 0;
    recent_open();
    return true;
}

void throws_leave(struct capture *capture)
{
    subscribers_remove(&subscribers, capture);
    slots_with_values &= ~(UINT32_C(1) << capture->slot);
    if (subscribers.count == 0)
        recent_close();
    throws_release();
}

void throws_write_totals(struct writer *out)
{
    if (user_count > 0)
        type_totals_write(out);
}

/* One that is lost here may have been of a wanted type. */
static void post_throw(struct capture *capture, const void *notice)
{
    const struct posting *posting = notice;
    bool for_requests = slots_for_requests >> capture->slot & 1;
    if (for_requests && posting->request_tag == 0)
        return;
    struct reader tag = reader_of(&posting->request_tag, sizeof posting->request_tag);
    if ((!for_requests || outbox_write(RING_OPENING, RECORD_REQUEST_THREW, capture->slot, tag)) &&
        resolver_post_raw(capture->slot, posting->head, posting->details))
        return;
    capture_count(capture, COUNTER_CALLS);
    capture_count(capture, COUNTER_MATCHED);
    capture_count(capture, COUNTER_DROPPED);
}

/* If this is lost, the exception still counts, but with no catch. */
static void post_catch(struct capture *capture, const void *notice)
{
    resolver_post_raw(capture->slot, reader_of(notice, sizeof(struct exception_notice)),
                      (struct reader){0});
}

static void describe_thread(struct exception_notice *notice, struct writer *details)
{
    runtime_thread_id thread = 0;
    uint16_t name[THREAD_NAME_MAX_UNITS];
    size_t length = 0;
    if (hr_succeeded(RUNTIME_CALL(GetCurrentThreadID, &thread))) {
        RUNTIME_CALL(GetThreadInfo, thread, &notice->thrown.thread_id);
        length = thread_names_copy(thread, name);
    }
    struct async_locals locals = thread ? async_locals_of_thread(thread) : (struct async_locals){0};
    notice->thrown.request_tag = locals.request_tag;
    writer_block(details, reader_of(name, length * sizeof *name));
    writer_block(details, locals.trace_id);
}

static void note_on_thread(struct thrown thrown)
{
    struct app_thread *thread = slots_with_values ? app_thread_current_or_new() : NULL;
    if (thread)
        thread->thrown = thrown;
}

/* Not inlined, so that counting alone needs little of the app's stack. */
NEVER_INLINE static void tell_of_throw(const void *object)
{
    struct {
        struct exception_notice notice;
        struct snapshot snapshot;
    } head;
    uint8_t storage[DETAILS_BYTES];
    struct writer details = writer_fixed(storage, sizeof storage);
    int64_t now_ns = clock_monotonic_ns();
    head.notice =
        (struct exception_notice){recent_add(object, now_ns), exception_object_class(object),
                                  NOTICE_THROWN, .thrown = {.time_ns = now_ns}};
    note_on_thread((struct thrown){.first_ns = now_ns});
    unhandled_on_thrown(head.notice.number, head.notice.type);
    if (head.notice.number == 0)
        return;
    describe_thread(&head.notice, &details);
    exception_object_copy_causes(object, &details);
    size_t count = snapshot_of_this_thread(&head.snapshot).count;
    head.notice.frame_count = (uint32_t)count;
    const struct posting posting = {reader_of(&head, sizeof head.notice + count * sizeof(uint64_t)),
                                    writer_contents(&details), head.notice.thrown.request_tag};
    subscribers_notify(&subscribers, post_throw, &posting);
}

void throws_on_thrown(const void *object)
{
    if (user_count == 0 || !object)
        return;
    if (exception_object_is_rethrown(object)) {
        if (subscribers.count == 0)
            return;
        uint64_t number = recent_find(object);
        note_on_thread((struct thrown){recent_thrown_ns(number), .is_rethrown = true});
        unhandled_on_thrown(number, exception_object_class(object));
        return;
    }
    type_totals_count(exception_object_class(object));
    if (subscribers.count > 0)
        tell_of_throw(object);
}

/* The resolver judges whether the last frame will catch it, and has landed it if not. */
static void post_last_frame(struct capture *capture, const void *notice)
{
    const uint64_t before = unhandled_count;
    post_catch(capture, notice);
    if (resolver_wait(RESOLVER_TIMEOUT_MS) && unhandled_count != before)
        unhandled_await_agent(capture->slot);
}

void throws_count_unhandled(void)
{
    unhandled_count++;
}

void throws_on_search(function_id function)
{
    struct last_frame last;
    if (subscribers.count == 0 || !unhandled_on_search(function, &last))
        return;
    const struct exception_notice notice = {last.number, last.type, NOTICE_AT_LAST_FRAME,
                                            .caught = {function, {.caught_at = last.address}}};
    subscribers_notify(&subscribers, post_last_frame, &notice);
}

void throws_on_catcher_entered(function_id function, const void *object)
{
    uint64_t number = subscribers.count > 0 && object ? recent_find(object) : 0;
    if (number == 0)
        return;
    const struct app_thread *thread = slots_with_values ? app_thread_current() : NULL;
    const struct exception_notice notice = {
        number, exception_object_class(object), NOTICE_CAUGHT,
        .caught = {function, exception_object_trace_ends(object, function),
                   thread && thread->thrown.has_values}};
    subscribers_notify(&subscribers, post_catch, &notice);
}
