#include "profiler/control/server.h"

#include "profiler/control/capture_slots.h"
#include "profiler/control/commands.h"
#include "profiler/engines/rejit/probes/task_sources.h"
#include "profiler/kinds/kinds.h"
#include "profiler/os/arch.h"
#include "profiler/os/own_thread.h"
#include "profiler/os/stall_guard.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/messages.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_PEERS = 8,
    /* A peer that stalls in the middle of a message delays deadlines by this much, once. */
    TRANSFER_TIMEOUT_MS = 5000,
    SHUTDOWN_WAIT_MS = 1000,
    ACCEPT_RETRY_MS = 100,
};

static struct attach_data settings;
static char socket_path[sizeof settings.socket_dir + PROFILER_SOCKET_NAME_BYTES];
static int listener = -1;

/* Oldest first. */
static int peers[MAX_PEERS];
static size_t peer_count;
static int controller = -1;

static pthread_t control_thread;
static bool detaching;

/* Held while the control thread may be inside the runtime. */
static pthread_mutex_t working = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool shut_down;

/* Never returns once the runtime has shut down: the process is about to end. */
static void begin_work(void)
{
    while (shut_down)
        clock_nap(NS_PER_S);
    pthread_mutex_lock(&working);
}

static void end_work(void)
{
    pthread_mutex_unlock(&working);
}

static struct channel_limit transfer_limit(void)
{
    return (struct channel_limit){clock_deadline_ns(TRANSFER_TIMEOUT_MS), -1};
}

static void drop_peer(size_t index)
{
    if (peers[index] == controller) {
        begin_work();
        commands_controller_left();
        end_work();
        controller = -1;
    }
    close(peers[index]);
    peer_count--;
    memmove(&peers[index], &peers[index + 1], (peer_count - index) * sizeof peers[0]);
}

static bool is_admitted(int peer)
{
    struct ucred credentials;
    socklen_t size = sizeof credentials;
    return getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 &&
           (credentials.uid == 0 || credentials.uid == geteuid() ||
            credentials.uid == settings.agent_uid);
}

static bool greet(int peer)
{
    struct hello hello = {.version = WIRE_VERSION,
                          .capabilities = kinds_capabilities() | CAPABILITY_COVERAGE |
                                          CAPABILITY_OVERHEAD | CAPABILITY_SHAPES,
                          .mode = load_mode,
                          .has_controller = controller >= 0,
                          .arch = ARCH_NAME,
                          .chained = chained.library,
                          .chain_failure = chained.failure};
    memcpy(hello.cookie, settings.cookie, sizeof hello.cookie);
    struct message message = {.type = MESSAGE_HELLO, .fd = -1};
    hello_write(&message.payload, &hello);
    struct error ignored;
    bool sent = channel_send(peer, &message, transfer_limit(), &ignored);
    message_clear(&message);
    return sent;
}

static void accept_peer(void)
{
    int peer = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (peer < 0) {
        /* With the app out of descriptors the listener stays readable, and we would spin. */
        if (errno != EAGAIN)
            clock_nap(ACCEPT_RETRY_MS * NS_PER_MS);
        return;
    }
    if (!is_admitted(peer) || !greet(peer)) {
        close(peer);
        return;
    }
    if (peer_count == MAX_PEERS)
        drop_peer(peers[0] == controller ? 1 : 0);
    peers[peer_count++] = peer;
}

static bool run_command(int peer, const struct message *request, struct message *reply,
                        struct error *err)
{
    if (peer == controller)
        return commands_run(request, reply, err);
    if (controller >= 0)
        return error_set(err, ERR_UNSUPPORTED,
                         "another clrprobe agent controls this process; use it, or stop it first");
    if (request->type != MESSAGE_TAKE_CONTROL)
        return error_set(err, ERR_INVALID, "the agent must take control first");
    if (!commands_controller_arrived(request, err))
        return false;
    controller = peer;
    return true;
}

/* False when the connection is of no more use. */
static bool serve(int peer)
{
    struct message request = MESSAGE_EMPTY, reply = MESSAGE_EMPTY;
    struct error err;
    bool alive = channel_receive(peer, &request, transfer_limit(), &err);
    if (alive) {
        begin_work();
        bool succeeded = run_command(peer, &request, &reply, &err);
        end_work();
        detaching = succeeded && request.type == MESSAGE_DETACH;
        if (!succeeded) {
            message_clear(&reply);
            wire_error_write(&reply.payload, &err);
        }
        reply.type = succeeded ? MESSAGE_OK : MESSAGE_ERROR;
        reply.id = request.id;
        alive = channel_send(peer, &reply, transfer_limit(), &err);
    }
    message_clear(&request);
    message_clear(&reply);
    return alive;
}

static void while_held_up(bool may_revert)
{
    struct pollfd agent = {.fd = controller, .events = POLLRDHUP};
    if (!shut_down)
        capture_slots_remove_overdue_probes(poll(&agent, 1, 0) > 0, may_revert);
}

static void control_loop(void)
{
    stall_guard_start(while_held_up);
    while (!detaching) {
        begin_work();
        task_sources_serve();
        int64_t next_deadline_ns = capture_slots_end_overdue();
        end_work();

        struct pollfd fds[MAX_PEERS + 2];
        size_t count = peer_count;
        for (size_t i = 0; i < count; i++)
            fds[i] = (struct pollfd){.fd = peers[i], .events = POLLIN};
        fds[count] = (struct pollfd){.fd = listener, .events = POLLIN};
        fds[count + 1] = (struct pollfd){.fd = task_sources_descriptor(), .events = POLLIN};
        if (poll(fds, count + 2, clock_ms_until(next_deadline_ns)) < 0)
            clock_nap(NS_PER_MS);

        /* Oldest first, so that a dead agent's leaving is seen before its successor's request. */
        for (size_t i = 0, dropped = 0; i < count && !detaching; i++)
            if (fds[i].revents && !serve(fds[i].fd))
                drop_peer(i - dropped++);
        if (fds[count].revents)
            accept_peer();
    }
    unlink(socket_path);
    /* Not begin_work, since the runtime waits for this thread to end. Only a shutdown has the lock.
     */
    if (controller >= 0 && !shut_down && pthread_mutex_trylock(&working) == 0) {
        commands_controller_left();
        end_work();
    }
    stall_guard_stop();
}

bool server_start(const struct attach_data *data)
{
    settings = *data;
    char name[PROFILER_SOCKET_NAME_BYTES];
    profiler_socket_name(settings.cookie, name);
    snprintf(socket_path, sizeof socket_path, "%s/%s", settings.socket_dir, name);
    listener = channel_listen(settings.socket_dir, name);
    if (listener < 0)
        return false;

    /* The agent may have another uid, so the peer's credentials decide, not the file's mode. */
    chmod(socket_path, settings.agent_uid == geteuid() ? 0600 : 0666);
    struct error ignored;
    if (own_thread_start(&control_thread, "clrprobe", control_loop, &ignored))
        return true;
    unlink(socket_path);
    close(listener);
    errno = EAGAIN;
    return false;
}

void server_shut_down(void)
{
    shut_down = true;
    unlink(socket_path);
    /* Bounded, since the app's exit matters more than a command that is stuck. */
    for (int waited_ms = 0; waited_ms < SHUTDOWN_WAIT_MS; waited_ms++) {
        if (pthread_mutex_trylock(&working) == 0)
            return;
        clock_nap(NS_PER_MS);
    }
}

void server_finish_detaching(void)
{
    pthread_join(control_thread, NULL);
    close(listener);
    while (peer_count > 0)
        close(peers[--peer_count]);
}
