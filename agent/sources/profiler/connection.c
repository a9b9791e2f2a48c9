#include "agent/sources/profiler/connection.h"

#include "agent/processes/attach.h"
#include "agent/processes/socket_folders.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/channel.h"
#include "profiler/shared/wire/ring.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

enum {
    PEEK_TIMEOUT_MS = 200,
    /* A younger socket may belong to a profiler that is just about to listen on it. */
    STALE_AGE_S = 10,
};

static int connect_to_profiler(const struct dotnet_process *process)
{
    char name[PROFILER_SOCKET_NAME_BYTES];
    profiler_socket_name(process->info.cookie, name);
    return channel_connect(process->folder, name);
}

static bool explain_connect_failure(const struct dotnet_process *process, struct error *err)
{
    if (errno == EAGAIN)
        return error_set(err, ERR_TIMEOUT, "it accepts no connections; is the process paused?");
    return error_set(err, ERR_UNSUPPORTED,
                     "its socket in %s: %s; the agent (uid %u) must run as the app's user, and see "
                     "the same folder",
                     process->folder, strerror(errno), geteuid());
}

/* `hello` points into `message`. */
static bool receive_hello(int socket, struct channel_limit limit, struct message *message,
                          struct hello *hello, struct error *err)
{
    if (!channel_receive(socket, message, limit, err)) {
        if (err->kind == ERR_NOT_FOUND)
            return error_set(err, ERR_UNSUPPORTED,
                             "it closed the connection; either the process is exiting, or the "
                             "agent (uid %u) must run as the app's user",
                             geteuid());
        return false;
    }
    struct reader payload = writer_contents(&message->payload);
    if (message->type == MESSAGE_ERROR)
        return wire_error_read(&payload, err);
    if (message->type != MESSAGE_HELLO || !hello_read(&payload, hello))
        return error_set(err, ERR_UNSUPPORTED, "its greeting is malformed");
    return true;
}

static bool check_hello(const struct hello *hello, const struct runtime_info *info,
                        struct error *err)
{
    if (hello->version == 0 || hello->version > WIRE_VERSION)
        return error_set(err, ERR_VERSION,
                         "it speaks protocol version %u and this agent only up to %d; use a newer "
                         "clrprobe, or restart the app",
                         hello->version, WIRE_VERSION);
    if (memcmp(hello->cookie, info->cookie, COOKIE_BYTES) != 0)
        return error_set(err, ERR_UNSUPPORTED, "its socket is answered by another process");
    if (strcmp(hello->arch, info->architecture) != 0)
        return error_set(err, ERR_UNSUPPORTED, "it is built for %s, but the process runs on %s",
                         hello->arch, info->architecture);
    return true;
}

static bool check_control_reply(const struct message *reply, const struct hello *hello,
                                struct error *err)
{
    struct reader payload = writer_contents(&reply->payload);
    if (reply->type == MESSAGE_OK)
        return true;
    if (hello->has_controller)
        return error_set(err, ERR_UNSUPPORTED,
                         "another clrprobe agent is in control of it; use that agent, or stop it");
    return wire_error_read(&payload, err);
}

static bool take_control(struct connection *connection, const struct hello *hello,
                         const struct redaction_words *redaction, struct channel_limit limit,
                         struct error *err)
{
    struct message message = {.type = MESSAGE_TAKE_CONTROL};
    redaction_words_write(&message.payload, redaction);
    writer_u64(&message.payload, CAPABILITY_COVERAGE);
    message.fd = shared_memory_create(sizeof(struct ring), err);
    bool taken = message.fd >= 0 &&
                 shared_memory_map(&connection->ring, message.fd, sizeof(struct ring), err) &&
                 channel_send(connection->socket, &message, limit, err) &&
                 channel_receive(connection->socket, &message, limit, err) &&
                 check_control_reply(&message, hello, err);
    message_clear(&message);
    return taken;
}

static struct profiler_presence presence_in(const struct hello *hello)
{
    struct profiler_presence presence = {.mode = hello->mode};
    snprintf(presence.chained, sizeof presence.chained, "%s", hello->chained);
    snprintf(presence.chain_failure, sizeof presence.chain_failure, "%s", hello->chain_failure);
    return presence;
}

static bool shake_hands(struct connection *connection, const struct dotnet_process *process,
                        const struct connection_options *options, struct error *err)
{
    struct channel_limit limit = {clock_deadline_ns(options->reply_timeout_ms), options->cancel_fd};
    struct message greeting = MESSAGE_EMPTY;
    struct hello hello = {0};
    bool ready = receive_hello(connection->socket, limit, &greeting, &hello, err) &&
                 check_hello(&hello, &process->info, err) &&
                 take_control(connection, &hello, &options->redaction, limit, err);
    connection->capabilities = hello.capabilities;
    if (ready)
        connection->presence = presence_in(&hello);
    message_clear(&greeting);
    return ready;
}

bool connection_open(struct connection *connection, const struct dotnet_process *process,
                     const struct connection_options *options, struct error *err)
{
    *connection = (struct connection){.socket = connect_to_profiler(process)};
    if (connection->socket < 0 && (errno == ENOENT || errno == ECONNREFUSED)) {
        if (!attach_profiler(process, options->library, options->cancel_fd, err))
            return false;
        connection->socket = connect_to_profiler(process);
    }
    if (connection->socket < 0)
        explain_connect_failure(process, err);
    else if (shake_hands(connection, process, options, err))
        return true;
    connection_close(connection);
    return error_wrap(err, "cannot use the profiler in %s (pid %llu)", process->info.name,
                      (unsigned long long)process->info.pid);
}

void connection_close(struct connection *connection)
{
    if (connection->socket >= 0)
        close(connection->socket);
    connection->socket = -1;
    shared_memory_unmap(&connection->ring);
}

struct profiler_presence connection_peek(const struct dotnet_process *process)
{
    int socket = connect_to_profiler(process);
    if (socket < 0)
        return (struct profiler_presence){.mode = errno == EAGAIN ? PROFILER_ATTACHED : 0};
    struct channel_limit limit = {clock_deadline_ns(PEEK_TIMEOUT_MS), -1};
    struct message greeting = MESSAGE_EMPTY;
    struct hello hello = {0};
    struct error ignored;
    /* A profiler that listens but is too busy to greet us is there all the same. */
    struct profiler_presence presence = receive_hello(socket, limit, &greeting, &hello, &ignored)
                                            ? presence_in(&hello)
                                            : (struct profiler_presence){.mode = PROFILER_ATTACHED};
    message_clear(&greeting);
    close(socket);
    return presence;
}

void connection_remove_socket(const struct dotnet_process *process)
{
    char name[PROFILER_SOCKET_NAME_BYTES];
    profiler_socket_name(process->info.cookie, name);
    socket_remove_if_dead(process->folder, name, LONG_MAX);
}

static bool is_profiler_socket_name(const char *name)
{
    static const char prefix[] = "clrprobe-";
    if (!starts_with(name, prefix))
        return false;
    const char *cookie = name + strlen(prefix);
    size_t digits = strspn(cookie, "0123456789abcdef");
    return digits == 2 * COOKIE_BYTES && strcmp(cookie + digits, ".socket") == 0;
}

void connection_remove_stale_sockets(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (is_profiler_socket_name(entry->d_name))
            socket_remove_if_dead(folder, entry->d_name, time(NULL) - STALE_AGE_S);
    }
    closedir(entries);
}
