#include "agent/processes/ipc.h"

#include "agent/processes/diagnosis.h"
#include "agent/processes/port.h"
#include "agent/support/file.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void finish(struct ipc_call *call, enum ipc_state state, int cause)
{
    call->state = state;
    call->cause = cause;
    if (state == IPC_ANSWERED && call->command == IPC_COLLECT_TRACING2)
        return;
    if (call->fd >= 0)
        close(call->fd);
    call->fd = -1;
}

static enum ipc_state state_after_connect(int cause)
{
    switch (cause) {
    case ECONNREFUSED:
    case ENOENT:
        return IPC_GONE;
    case EACCES:
    case EPERM:
        return IPC_DENIED;
    case EAGAIN: /* its queue of connections is full */
        return IPC_STALLED;
    default:
        return IPC_BROKEN;
    }
}

/* A request is far smaller than an empty socket's buffer, so one send takes it all. */
static void send_request(struct ipc_call *call, const struct writer *arguments)
{
    struct writer request = {0};
    ipc_request_begin(&request, call->command);
    if (arguments) {
        writer_bytes(&request, arguments->data, arguments->size);
        request.failed |= arguments->failed;
    }
    ipc_request_end(&request);
    if (request.failed) {
        finish(call, IPC_BROKEN, ENOMEM);
    } else {
        ssize_t sent = send(call->fd, request.data, request.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent != (ssize_t)request.size)
            finish(call, IPC_BROKEN, sent < 0 ? errno : EMSGSIZE);
    }
    writer_free(&request);
}

void ipc_start(struct ipc_call *call, const char *folder, const char *socket_name,
               enum ipc_command command, const struct writer *arguments)
{
    *call = (struct ipc_call){.state = IPC_WAITING, .command = command};
    call->fd =
        port_owns(socket_name) ? port_connect(socket_name) : channel_connect(folder, socket_name);
    if (call->fd < 0) {
        finish(call, state_after_connect(errno), errno);
        return;
    }
    struct ucred peer = {0};
    getsockopt(call->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    call->peer_pid = peer.pid;
    send_request(call, arguments);
}

/* Takes one piece of the reply, so that a peer that never stops cannot outlast the deadline. */
static void receive(struct ipc_call *call)
{
    uint8_t chunk[16384];
    size_t missing =
        ipc_reply_size(call->command, writer_contents(&call->received)) - call->received.size;
    ssize_t got = recv(call->fd, chunk, MIN_OF(missing, sizeof chunk), MSG_DONTWAIT);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (got <= 0) {
        finish(call, IPC_BROKEN, got < 0 ? errno : ECONNRESET);
        return;
    }
    writer_bytes(&call->received, chunk, (size_t)got);
    struct reader received = writer_contents(&call->received);
    size_t size = ipc_reply_size(call->command, received);
    if (received.failed)
        finish(call, IPC_BROKEN, ENOMEM);
    else if (size == received.left && ipc_parse_reply(received, &call->reply))
        finish(call, IPC_ANSWERED, 0);
    else if (size <= received.left)
        finish(call, IPC_BROKEN, EPROTO);
}

/* False when there is nothing more to wait for. `polls` has room for one more than `count`. */
static bool wait_once(struct ipc_call *calls, size_t count, struct pollfd *polls,
                      int64_t deadline_ns, int cancel_fd)
{
    /* Only open calls are passed: poll refuses more entries than a process may have files. */
    nfds_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (calls[i].state == IPC_WAITING)
            polls[used++] = (struct pollfd){.fd = calls[i].fd, .events = POLLIN};
    if (used == 0)
        return false;
    polls[used] = (struct pollfd){.fd = cancel_fd, .events = POLLIN};
    if (poll(polls, used + 1, clock_ms_until(deadline_ns)) < 0)
        return errno == EINTR;

    const struct pollfd *next = polls;
    for (size_t i = 0; i < count; i++)
        if (calls[i].state == IPC_WAITING && (next++)->revents)
            receive(&calls[i]);
    return !polls[used].revents && clock_monotonic_ns() < deadline_ns;
}

void ipc_wait(struct ipc_call *calls, size_t count, int64_t deadline_ns, int cancel_fd)
{
    struct pollfd *polls = calloc(count + 1, sizeof *polls);
    while (polls && wait_once(calls, count, polls, deadline_ns, cancel_fd))
        continue;
    for (size_t i = 0; i < count; i++)
        if (calls[i].state == IPC_WAITING)
            finish(&calls[i], polls ? IPC_STALLED : IPC_BROKEN, polls ? ETIMEDOUT : ENOMEM);
    free(polls);
}

bool ipc_explain(const struct ipc_call *call, const char *folder, const char *socket_name,
                 struct error *err)
{
    char path[PATH_MAX];
    if (!file_join(path, folder, socket_name, err))
        return false;
    switch (call->state) {
    case IPC_GONE:
        return error_set(err, ERR_NOT_FOUND, "the process behind %s has exited", path);
    case IPC_DENIED:
        return diagnosis_foreign_socket(path, err);
    case IPC_STALLED:
        return error_set(
            err, ERR_TIMEOUT,
            "%s did not answer in time, so its process is paused or starved of CPU" DIAGNOSIS_FIX
            "resume it (`kill -CONT`), or raise its CPU limit",
            path);
    default:
        return error_set(err, ERR_UNSUPPORTED, "%s gave no valid reply (%s)", path,
                         strerror(call->state == IPC_ANSWERED ? EPROTO : call->cause));
    }
}

void ipc_end(struct ipc_call *call)
{
    finish(call, IPC_BROKEN, ECANCELED);
    writer_free(&call->received);
}
