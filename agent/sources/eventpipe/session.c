#include "agent/sources/eventpipe/session.h"

#include "agent/processes/ipc.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/messages.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    BUFFER_MB = 4, /* the most that the runtime keeps for a reader that has stalled */
    FORMAT_NETTRACE = 1,
    LEVEL_INFORMATIONAL = 4,
    START_TIMEOUT_MS = 10000,
    STOP_TIMEOUT_MS = 300,
    ROUND_MS = 250,
    GRACE_MS = 100, /* for the events that are due just as the duration ends */
    FLOOD_BYTES = 48 << 10,
};

struct session {
    struct dotnet_process process;
    struct ipc_call stream;
    uint64_t id;
    struct feed *feed;
    int64_t deadline_ns;
    bool has_flooded; /* so much has come at once that it may fill the socket */
};

void session_write_provider(struct writer *request, const char *name, uint64_t keywords,
                            const char *arguments)
{
    size_t block = writer_block_begin(request);
    writer_u64(request, keywords);
    writer_u32(request, LEVEL_INFORMATIONAL);
    ipc_put_string(request, name);
    ipc_put_string(request, arguments);
    writer_block_end(request, block);
}

static void write_configuration(struct writer *out, struct reader providers)
{
    writer_u32(out, BUFFER_MB);
    writer_u32(out, FORMAT_NETTRACE);
    writer_u8(out, false); /* no rundown */
    size_t count_offset = out->size;
    writer_u32(out, 0);
    for (uint32_t count = 1; providers.left > 0 && !providers.failed; count++) {
        struct reader provider = reader_block(&providers);
        writer_bytes(out, provider.next, provider.left);
        writer_patch_u32(out, count_offset, count);
    }
}

static bool open_stream(struct session *self, struct reader providers, int cancel_fd,
                        struct error *err)
{
    const struct dotnet_process *process = &self->process;
    struct writer configuration = {0};
    write_configuration(&configuration, providers);
    ipc_start(&self->stream, process->folder, process->socket_name, IPC_COLLECT_TRACING2,
              &configuration);
    writer_free(&configuration);
    ipc_wait(&self->stream, 1, clock_deadline_ns(START_TIMEOUT_MS), cancel_fd);
    if (self->stream.state != IPC_ANSWERED)
        return ipc_explain(&self->stream, process->folder, process->socket_name, err);
    if (self->stream.reply.hresult != 0)
        return error_set(err, ERR_UNSUPPORTED,
                         "the runtime of %s refused an EventPipe session (0x%08x); it allows 64 "
                         "at once, so stop some captures or other tools",
                         process->info.name, self->stream.reply.hresult);
    self->id = reader_u64(&self->stream.reply.payload);
    return true;
}

/* Waits for bytes, and passes on what there is. False at the stream's end. */
static bool copy_bytes(struct session *self, int timeout_ms)
{
    uint8_t chunk[FLOOD_BYTES];
    poll(&(struct pollfd){.fd = self->stream.fd, .events = POLLIN}, 1, timeout_ms);
    ssize_t got = recv(self->stream.fd, chunk, sizeof chunk, MSG_DONTWAIT);
    if (got <= 0)
        return got < 0 && (errno == EAGAIN || errno == EINTR);
    self->has_flooded |= got == sizeof chunk;
    feed_put_record(self->feed, SESSION_RECORD_BYTES, reader_of(chunk, (size_t)got));
    return true;
}

/* While the runtime stops a session it writes what is left, and its diagnostics server answers
 * nobody. So it is asked only if that will fit in the socket, even should the agent stall now.
 * Otherwise the stream is just closed, and the runtime ends the session at its next write. */
static void stop(struct session *self)
{
    if (self->has_flooded)
        return;
    struct ipc_call call;
    struct writer id = writer_fixed(&(uint64_t){0}, sizeof(uint64_t));
    writer_u64(&id, self->id);
    ipc_start(&call, self->process.folder, self->process.socket_name, IPC_STOP_TRACING, &id);
    int64_t deadline_ns = clock_deadline_ns(STOP_TIMEOUT_MS);
    while (clock_monotonic_ns() < deadline_ns && copy_bytes(self, clock_ms_until(deadline_ns)))
        continue;
    ipc_wait(&call, 1, deadline_ns, -1);
    ipc_end(&call);
}

static enum feed_end follow(struct session *self, struct error *err)
{
    struct feed_status status = {0};
    for (;;) {
        int timeout_ms = MIN_OF(clock_ms_until(self->deadline_ns), ROUND_MS);
        if (!copy_bytes(self, status.is_awaited ? 0 : timeout_ms))
            return FEED_PROCESS_EXITED;
        status = feed_end_round(self->feed, true);
        if (status.queued_bytes > FEED_QUOTA_BYTES) {
            error_set(err, ERR_BUSY, "the app's events came faster than they could be stored");
            return FEED_FAILED;
        }
        if (status.stop_wanted || clock_monotonic_ns() >= self->deadline_ns) {
            stop(self);
            return status.stop_wanted ? FEED_STOPPED : FEED_EXPIRED;
        }
    }
}

static void *run(void *argument)
{
    struct session *self = argument;
    struct writer reply = writer_fixed(&(struct clock_pair){0}, sizeof(struct clock_pair));
    clock_pair_write(&reply, &(struct clock_pair){clock_monotonic_ns(), clock_wall_ns()});
    feed_put_reply(self->feed, writer_contents(&reply));

    struct feed_ending ending = {0};
    ending.how = follow(self, &ending.error);
    ending.time_ns = clock_monotonic_ns();
    struct feed *feed = self->feed;
    ipc_end(&self->stream);
    free(self);
    feed_put_end(feed, &ending);
    return NULL;
}

static bool start_thread(struct session *self, uint32_t duration_ms, struct error *err)
{
    pthread_t thread;
    self->deadline_ns = clock_deadline_ns((int64_t)duration_ms + GRACE_MS);
    int failure = pthread_create(&thread, NULL, run, self);
    if (failure)
        return error_set(err, ERR_BUSY, "cannot start a thread: %s", strerror(failure));
    pthread_detach(thread);
    return true;
}

bool session_start(const struct dotnet_process *process, int cancel_fd,
                   const struct source_start *start, struct error *err)
{
    struct session *self = malloc(sizeof *self);
    if (!self)
        return error_out_of_memory(err);
    *self = (struct session){.process = *process, .feed = start->feed};
    if (open_stream(self, start->request, cancel_fd, err) &&
        start_thread(self, start->duration_ms, err))
        return true;
    ipc_end(&self->stream);
    free(self);
    return false;
}
