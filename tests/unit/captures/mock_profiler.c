#include "tests/unit/captures/mock_profiler.h"

#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/arguments.h"
#include "tests/support/test.h"
#include "tests/unit/methods/fake_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define CALLS_APP APPS_DIR "/calls/calls.dll"

static const struct channel_limit no_limit = {INT64_MAX, -1};
static struct module_info module = {.id = 1, .name = "calls"};

void mock_profiler_record(struct mock_profiler *mock, uint8_t type, const void *bytes, size_t size)
{
    while (!ring_write(mock->ring, RING_CONTROL, (struct record_label){type, mock->slot},
                       reader_of(bytes, size)))
        usleep(1000);
}

static void end_slot(struct mock_profiler *mock, uint8_t slot, enum capture_end reason)
{
    uint8_t storage[16];
    struct writer payload = writer_fixed(storage, sizeof storage);
    writer_u8(&payload, (uint8_t)reason);
    writer_u64(&payload, (uint64_t)clock_monotonic_ns());
    while (!ring_write(mock->ring, RING_CONTROL, (struct record_label){RECORD_CAPTURE_END, slot},
                       writer_contents(&payload)))
        usleep(1000);
}

void mock_profiler_end(struct mock_profiler *mock, enum capture_end reason)
{
    end_slot(mock, mock->slot, reason);
}

static bool arm(struct mock_profiler *mock, const struct message *request, struct writer *reply,
                struct error *err)
{
    struct reader payload = writer_contents(&request->payload);
    struct start_request start;
    counters_unmap(&mock->counters);
    if (!start_request_read(&payload, &start) ||
        !counters_map(&mock->counters, request->fd, start.counter_rows, err))
        return false;
    mock->slot = start.slot;
    if (mock->before_reply)
        mock->before_reply(mock);
    clock_pair_write(reply, &(struct clock_pair){clock_monotonic_ns(), clock_wall_ns()});
    for (uint32_t row = 0; row < start.counter_rows; row++)
        method_status_write(reply, &(struct method_status){METHOD_ARMED, ""});
    return true;
}

static bool answer(struct mock_profiler *mock, const struct message *request, struct message *reply,
                   struct error *err)
{
    switch (request->type) {
    case MESSAGE_TAKE_CONTROL:
        return shared_memory_map(&mock->memory, request->fd, sizeof(struct ring), err) &&
               (mock->ring = mock->memory.base);
    case MESSAGE_LIST_MODULES:
        module_info_write(&reply->payload, &module);
        return true;
    case MESSAGE_OPEN_MODULE:
        reply->fd = open(CALLS_APP, O_RDONLY | O_CLOEXEC);
        return true;
    case MESSAGE_START_CAPTURE:
        return arm(mock, request, &reply->payload, err);
    case MESSAGE_STOP_CAPTURE:
        end_slot(mock, request->payload.data[0], CAPTURE_END_STOPPED);
        mock->stops++;
        return true;
    default:
        return false;
    }
}

static void *serve(void *argument)
{
    struct mock_profiler *mock = argument;
    struct error err;
    poll(&(struct pollfd){.fd = mock->listener, .events = POLLIN}, 1, -1);
    int socket = accept4(mock->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    struct message request = MESSAGE_EMPTY, reply = {.type = MESSAGE_HELLO, .fd = -1};
    hello_write(&reply.payload,
                &(struct hello){.version = WIRE_VERSION,
                                .capabilities = CAPABILITY_OF_KIND(CAPTURE_ARGUMENTS),
                                .mode = PROFILER_ATTACHED,
                                .arch = mock->process.info.architecture});
    while (channel_send(socket, &reply, no_limit, &err) &&
           channel_receive(socket, &request, no_limit, &err)) {
        while (mock->paused)
            usleep(1000);
        message_clear(&reply);
        reply.id = request.id;
        error_set(&err, ERR_UNSUPPORTED, "the mock does not know this request");
        reply.type = answer(mock, &request, &reply, &err) ? MESSAGE_OK : MESSAGE_ERROR;
        if (reply.type == MESSAGE_ERROR)
            wire_error_write(&reply.payload, &err);
    }
    message_clear(&request);
    message_clear(&reply);
    close(socket);
    return NULL;
}

void mock_profiler_start(struct mock_profiler *mock, const char *folder, int reply_timeout_ms)
{
    struct fake_process *files = fake_process_open();
    memcpy(module.mvid, fake_process_load(files, CALLS_APP, FAKE_FILE)->mvid, MVID_BYTES);
    fake_process_close(files);

    *mock = (struct mock_profiler){
        .process = {.info = {.pid = 1, .name = "calls", .architecture = "x64"}},
        .options = {.reply_timeout_ms = reply_timeout_ms, .cancel_fd = -1}};
    snprintf(mock->process.folder, sizeof mock->process.folder, "%s", folder);
    char name[PROFILER_SOCKET_NAME_BYTES];
    profiler_socket_name(mock->process.info.cookie, name);
    mock->listener = channel_listen(folder, name);
    assert_true(mock->listener >= 0);
    assert_int_equal(pthread_create(&mock->thread, NULL, serve, mock), 0);
    struct error err;
    mock->target = target_open(&mock->process, &mock->options, &err);
    if (!mock->target)
        fail_msg("%s", err.detail);
}

void mock_profiler_stop(struct mock_profiler *mock)
{
    mock->paused = false;
    target_release(mock->target);
    pthread_join(mock->thread, NULL);
    close(mock->listener);
    counters_unmap(&mock->counters);
    shared_memory_unmap(&mock->memory);
}
