#include "agent/processes/port_checkup.h"

#include "agent/processes/checkup.h"
#include "agent/processes/diagnosis.h"
#include "agent/processes/socket_folders.h"
#include "agent/support/file.h"
#include "agent/support/log.h"
#include "agent/support/waiting.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SEND_MS = 1000,
    ANSWER_MS = 60000, /* the runtimes are checked in turn */
};

static const char socket_name[] = "doctor.socket";

static struct {
    bool started;
    char path[PATH_MAX];
    struct reader library;
    int listener, cancel_fd;
    pthread_t thread;
} server;

static bool is_our_user(int client)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

/* Connecting is the whole question. Whatever fails here, the client sees as a closed socket. */
static void answer(int client)
{
    struct message reply = MESSAGE_EMPTY;
    struct discovery found;
    struct error err;
    if (discovery_run_on_port(&found, &err)) {
        checkup_run(&found, server.library, server.cancel_fd, &reply.payload);
        struct channel_limit limit = {clock_deadline_ns(SEND_MS), server.cancel_fd};
        if (!reply.payload.failed && !channel_send(client, &reply, limit, &err))
            log_line("cannot answer `clrprobe doctor`: %s", err.detail);
    }
    discovery_free(&found);
    message_clear(&reply);
}

static void *serve(void *unused)
{
    for (;;) {
        struct pollfd fds[] = {{server.listener, POLLIN, 0}, {server.cancel_fd, POLLIN, 0}};
        if (poll(fds, COUNT_OF(fds), -1) <= 0)
            continue;
        if (fds[1].revents)
            return unused;
        int client = socket_accept(server.listener);
        if (client < 0)
            continue;
        if (is_our_user(client))
            answer(client);
        close(client);
    }
}

static bool start_listening(const char *data_folder, struct error *err)
{
    if (!file_join(server.path, data_folder, socket_name, err))
        return false;
    unlink(server.path); /* a killed agent's */
    server.listener = channel_listen(data_folder, socket_name);
    if (server.listener < 0)
        return error_set(err, ERR_INTERNAL, "cannot make %.300s: %s", server.path, strerror(errno));
    server.cancel_fd = doorbell_create(err);
    if (server.cancel_fd >= 0 && pthread_create(&server.thread, NULL, serve, NULL) == 0)
        return true;
    if (server.cancel_fd >= 0)
        close(server.cancel_fd);
    close(server.listener);
    unlink(server.path);
    return error_set(err, ERR_INTERNAL, "cannot start a thread");
}

void port_checkup_start(const char *data_folder, struct reader library)
{
    struct error err;
    server.library = library;
    server.started = start_listening(data_folder, &err);
    if (!server.started)
        log_line("`clrprobe doctor` will not see the apps on the diagnostic port: %s", err.detail);
}

void port_checkup_stop(void)
{
    if (!server.started)
        return;
    unlink(server.path);
    doorbell_ring(server.cancel_fd);
    pthread_join(server.thread, NULL);
    close(server.listener);
    close(server.cancel_fd);
    server.started = false;
}

bool port_checkup_ask(const char *data_folder, struct writer *findings, struct error *err)
{
    struct message reply = MESSAGE_EMPTY;
    int agent = channel_connect(data_folder, socket_name);
    if (agent < 0)
        return diagnosis_no_agent_for_port(data_folder, strerror(errno), err);
    struct error cause;
    bool answered = channel_receive(
        agent, &reply, (struct channel_limit){clock_deadline_ns(ANSWER_MS), -1}, &cause);
    close(agent);
    if (answered)
        writer_bytes(findings, reply.payload.data, reply.payload.size);
    message_clear(&reply);
    return answered || diagnosis_no_agent_for_port(data_folder, cause.detail, err);
}
