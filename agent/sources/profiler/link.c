#include "agent/sources/profiler/link.h"

#include "agent/sources/profiler/slots.h"
#include "agent/support/waiting.h"
#include "profiler/shared/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

enum {
    QUIET_POLL_MS = 5, /* the ring has no doorbell, as writing to it makes no system call */
    BUSY_POLL_MS = 1,
    UNHURRIED_POLL_MS = 100,
    ROUND_BYTES = 1 << 20,   /* of records, between two looks at the socket */
    RECORD_COST_BYTES = 64,  /* so that empty records fill a round too */
    TIMEOUT_MS_PER_ROW = 20, /* a method costs the app about 1 ms of CPU, which may be rationed */
};

/* Lives on the stack of the caller, which takes it back if it stops waiting. */
struct call {
    struct message *message;            /* the request, and then the reply */
    const struct source_start *capture; /* in place of a message */
    struct error *err;
    bool done, succeeded;
    struct call *prev, *next;
};

struct link {
    const struct connection_options *options;
    pthread_t thread;
    bool thread_started;
    int wake_fd;

    /* The thread's own. */
    struct connection connection;
    struct slots *slots;
    struct writer record;
    bool feeds_are_full;
    uint64_t catch_up_position; /* in the ring, which under a flood is never empty */
    uint32_t last_id;
    bool awaiting_reply;
    int starting_slot; /* -1 unless the awaited reply is to a start */

    struct monitor monitor; /* guards the rest */
    struct call *queue, *in_flight;
    bool closing, broken;
    struct error breakage;
};

static void complete(struct link *link, struct call *call, bool succeeded)
{
    call->done = true;
    call->succeeded = succeeded;
    monitor_notify(&link->monitor);
}

static struct channel_limit transfer_limit(const struct link *link)
{
    return (struct channel_limit){clock_deadline_ns(link->options->reply_timeout_ms),
                                  link->options->cancel_fd};
}

static bool is_armed_later(const struct link *link, const struct source_start *capture)
{
    return link->connection.capabilities & CAPABILITY_COVERAGE &&
           (capture->kind == CAPTURE_ARGUMENTS || capture->kind == CAPTURE_TRACE ||
            capture->kind == CAPTURE_REQUESTS || capture->kind == CAPTURE_MORE_REQUESTS ||
            capture->kind == CAPTURE_LOCALS ||
            (capture->kind >= CAPTURE_HEAP && capture->kind <= CAPTURE_TASKS));
}

static bool compose_start(struct link *link, const struct source_start *capture,
                          struct message *request, struct error *err)
{
    struct slot_user user = {.feed = capture->feed,
                             .records_feed = capture->records_feed,
                             .is_unhurried = capture->is_unhurried,
                             .is_spare = capture->is_spare,
                             .is_armed_later = is_armed_later(link, capture),
                             .row_count = capture->counter_rows,
                             .duration_ms = capture->duration_ms,
                             .timeout_ms = link->options->reply_timeout_ms +
                                           (int64_t)capture->counter_rows * TIMEOUT_MS_PER_ROW};
    struct start_request start = {.kind = capture->kind,
                                  .duration_ms = capture->duration_ms,
                                  .counter_rows = capture->counter_rows};
    snprintf(start.label, sizeof start.label, "%s", capture->label);
    int fd = fcntl(capture->counters_fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return error_set(err, ERR_INTERNAL, "cannot pass the counters on: %s", strerror(errno));
    if (!slots_claim(link->slots, &user, &start.slot, err)) {
        close(fd);
        return false;
    }
    link->starting_slot = start.slot;
    *request = (struct message){.type = MESSAGE_START_CAPTURE, .fd = fd};
    start_request_write(&request->payload, &start);
    writer_bytes(&request->payload, capture->request.next, capture->request.left);
    return true;
}

/* Leaves `request` empty when nothing is waiting. */
static void take_next_request(struct link *link, struct message *request)
{
    uint8_t slot;
    if (slots_take_stop(link->slots, &slot)) {
        request->type = MESSAGE_STOP_CAPTURE;
        writer_u8(&request->payload, slot);
        return;
    }
    monitor_enter(&link->monitor);
    while (link->queue && request->type == 0) {
        struct call *call = link->queue;
        DL_DELETE(link->queue, call);
        if (call->capture) {
            complete(link, call, compose_start(link, call->capture, request, call->err));
        } else {
            *request = *call->message;
            *call->message = MESSAGE_EMPTY;
            link->in_flight = call;
        }
    }
    monitor_leave(&link->monitor);
}

static bool send_next_request(struct link *link, struct error *err)
{
    struct message request = MESSAGE_EMPTY;
    take_next_request(link, &request);
    if (request.type == 0)
        return true;
    request.id = ++link->last_id;
    link->awaiting_reply = true;
    bool sent = channel_send(link->connection.socket, &request, transfer_limit(link), err);
    message_clear(&request);
    return sent;
}

static void hand_over_reply(struct link *link, struct message *reply)
{
    link->awaiting_reply = false;
    if (link->starting_slot >= 0)
        slots_start_answered(link->slots, (uint8_t)link->starting_slot, reply);
    link->starting_slot = -1;

    monitor_enter(&link->monitor);
    struct call *call = link->in_flight;
    link->in_flight = NULL;
    if (call) {
        struct reader payload = writer_contents(&reply->payload);
        complete(link, call, reply->type == MESSAGE_OK || wire_error_read(&payload, call->err));
        *call->message = *reply;
        *reply = MESSAGE_EMPTY;
    }
    monitor_leave(&link->monitor);
}

static bool receive_reply(struct link *link, struct error *err)
{
    struct message reply = MESSAGE_EMPTY;
    bool received = channel_receive(link->connection.socket, &reply, transfer_limit(link), err);
    if (received && (!link->awaiting_reply || reply.id != link->last_id ||
                     (reply.type != MESSAGE_OK && reply.type != MESSAGE_ERROR)))
        received = error_set(err, ERR_INTERNAL, "it sent a message that was not asked for");
    if (received)
        hand_over_reply(link, &reply);
    message_clear(&reply);
    return received;
}

/* Reads up to about `budget_bytes` of records, and adds what it read to *used_bytes. */
static enum ring_result drain(struct link *link, bool writers_gone, size_t budget_bytes,
                              size_t *used_bytes)
{
    while (*used_bytes < budget_bytes) {
        struct record_label label;
        enum ring_result result =
            ring_read(link->connection.ring.base, writers_gone, &label, &link->record);
        if (result != RING_RECORD)
            return result;
        slots_dispatch(link->slots, label, writer_contents(&link->record));
        *used_bytes += link->record.size + RECORD_COST_BYTES;
    }
    return RING_RECORD;
}

static bool serve_captures(struct link *link, int *timeout_ms, struct error *err)
{
    size_t budget_bytes = link->feeds_are_full ? 0 : ROUND_BYTES;
    size_t used_bytes = 0;
    enum ring_result result = drain(link, false, budget_bytes, &used_bytes);
    if (result == RING_CORRUPT)
        return error_set(err, ERR_INTERNAL, "its records are corrupt");
    const struct ring *ring = link->connection.ring.base;
    bool caught_up = result == RING_EMPTY || ring->tail >= link->catch_up_position;
    link->feeds_are_full = slots_end_round(link->slots, caught_up);
    if (caught_up)
        link->catch_up_position = ring->head;
    if (used_bytes >= ROUND_BYTES)
        *timeout_ms = 0;
    else if (result == RING_EMPTY && slots_are_unhurried(link->slots))
        *timeout_ms = UNHURRIED_POLL_MS;
    else
        *timeout_ms = used_bytes > 0 || result == RING_RECORD || slots_are_arming(link->slots)
                          ? BUSY_POLL_MS
                          : QUIET_POLL_MS;
    return true;
}

static bool is_closing(struct link *link)
{
    monitor_enter(&link->monitor);
    bool closing = link->closing;
    monitor_leave(&link->monitor);
    return closing;
}

/* Returns how the link's remaining captures end, with the reason in err. */
static enum feed_end serve(struct link *link, struct error *err)
{
    for (;;) {
        int timeout_ms = 0;
        if (!serve_captures(link, &timeout_ms, err) ||
            (!link->awaiting_reply && !send_next_request(link, err)))
            break;
        struct pollfd fds[] = {{link->connection.socket, POLLIN, 0},
                               {link->wake_fd, POLLIN, 0},
                               {link->options->cancel_fd, POLLIN, 0}};
        if (poll(fds, COUNT_OF(fds), slots_in_use(link->slots) ? timeout_ms : -1) <= 0)
            continue;
        if (fds[1].revents)
            doorbell_clear(link->wake_fd);
        if (fds[2].revents || is_closing(link)) {
            error_set(err, ERR_SHUTTING_DOWN, "the agent is shutting down");
            return FEED_ABANDONED;
        }
        if (fds[0].revents && !receive_reply(link, err))
            break;
    }
    if (err->kind == ERR_NOT_FOUND) {
        error_set(err, ERR_NOT_FOUND, "the process has exited");
        return FEED_PROCESS_EXITED;
    }
    error_wrap(err, "the connection to the profiler was given up");
    return FEED_FAILED;
}

static void fail_calls(struct link *link, const struct error *reason)
{
    monitor_enter(&link->monitor);
    link->broken = true;
    link->breakage = *reason;
    monitor_notify(&link->monitor);
    monitor_leave(&link->monitor);
}

static void *run_link(void *argument)
{
    struct link *link = argument;
    struct feed_ending ending = {0};
    ending.how = serve(link, &ending.error);
    fail_calls(link, &ending.error);

    /* Enough for a full ring of the smallest records, and finite if the app is still writing. */
    size_t used_bytes = 0;
    drain(link, ending.how == FEED_PROCESS_EXITED, (size_t)RING_DATA_BYTES * 10, &used_bytes);
    connection_close(&link->connection);
    slots_end_all(link->slots, &ending);
    return NULL;
}

static bool start_thread(struct link *link, struct error *err)
{
    link->slots = slots_create();
    if (!link->slots)
        return error_out_of_memory(err);
    link->wake_fd = doorbell_create(err);
    if (link->wake_fd < 0)
        return false;
    int failure = pthread_create(&link->thread, NULL, run_link, link);
    if (failure)
        return error_set(err, ERR_INTERNAL, "cannot start a thread: %s", strerror(failure));
    link->thread_started = true;
    return true;
}

struct link *link_open(struct connection connection, const struct connection_options *options,
                       struct error *err)
{
    struct link *link = malloc(sizeof *link);
    if (!link) {
        connection_close(&connection);
        error_out_of_memory(err);
        return NULL;
    }
    *link = (struct link){.options = options,
                          .wake_fd = -1,
                          .connection = connection,
                          .starting_slot = -1,
                          .monitor = MONITOR_INITIALIZER};
    if (!start_thread(link, err)) {
        link_close(link);
        return NULL;
    }
    return link;
}

void link_close(struct link *link)
{
    if (!link)
        return;
    if (link->thread_started) {
        monitor_enter(&link->monitor);
        link->closing = true;
        monitor_leave(&link->monitor);
        doorbell_ring(link->wake_fd);
        pthread_join(link->thread, NULL);
    }
    connection_close(&link->connection);
    slots_destroy(link->slots);
    writer_free(&link->record);
    if (link->wake_fd >= 0)
        close(link->wake_fd);
    free(link);
}

bool link_is_broken(struct link *link)
{
    monitor_enter(&link->monitor);
    bool broken = link->broken;
    monitor_leave(&link->monitor);
    return broken;
}

static void take_back(struct link *link, struct call *call)
{
    if (link->in_flight == call)
        link->in_flight = NULL;
    else
        DL_DELETE(link->queue, call);
    if (link->broken)
        *call->err = link->breakage;
    else
        error_set(call->err, ERR_TIMEOUT,
                  "the process did not answer in time; it may be paused, or busy with another "
                  "request");
}

static bool submit(struct link *link, struct call *call, int timeout_ms)
{
    int64_t deadline_ns = clock_deadline_ns(timeout_ms);
    monitor_enter(&link->monitor);
    DL_APPEND(link->queue, call);
    doorbell_ring(link->wake_fd);
    while (!call->done && !link->broken && monitor_wait_until(&link->monitor, deadline_ns)) {
    }
    if (!call->done)
        take_back(link, call);
    monitor_leave(&link->monitor);
    return call->succeeded;
}

bool link_call(struct link *link, struct message *message, struct error *err)
{
    return link_call_within(link, message, link->options->reply_timeout_ms, err);
}

bool link_call_within(struct link *link, struct message *message, int timeout_ms, struct error *err)
{
    return submit(link, &(struct call){.message = message, .err = err}, timeout_ms);
}

bool link_await_break(struct link *link)
{
    int64_t deadline_ns = clock_deadline_ns(link->options->reply_timeout_ms);
    monitor_enter(&link->monitor);
    while (!link->broken && monitor_wait_until(&link->monitor, deadline_ns)) {
    }
    bool broken = link->broken;
    monitor_leave(&link->monitor);
    return broken;
}

bool link_start_capture(struct link *link, const struct source_start *capture, struct error *err)
{
    return submit(link, &(struct call){.capture = capture, .err = err},
                  link->options->reply_timeout_ms);
}
