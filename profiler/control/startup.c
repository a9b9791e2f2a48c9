#include "profiler/control/startup.h"

#include "profiler/kinds/loads/loads.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/channel.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ANSWER_TIMEOUT_MS = 1000,
    IPC_HEADER_BYTES = 20,
    IPC_COMMAND_AT = 16,
    COOKIE_AT = IPC_HEADER_BYTES + sizeof(uint64_t), /* after the pid */
};

/* An agent on a diagnostic port leaves them beside the library. */
static bool read_settings_file(struct attach_data *data)
{
    char path[PATH_MAX];
    if (!load_mode_own_library(path, sizeof path - strlen(STARTUP_SETTINGS_SUFFIX)))
        return false;
    memcpy(path + strlen(path), STARTUP_SETTINGS_SUFFIX, sizeof STARTUP_SETTINGS_SUFFIX);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool whole = read(fd, data, sizeof *data) == sizeof *data;
    char mark = 0;
    if (whole && read(fd, &mark, sizeof mark) > 0 && mark == STARTUP_WAIT_MARK)
        loads_wait_at_start();
    close(fd);
    data->socket_dir[sizeof data->socket_dir - 1] = '\0';
    return whole;
}

/* Several containers' apps may be pid 1 on one volume. A peer in another namespace has pid 0. */
static bool is_own_runtime(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == getpid();
}

/* The diagnostics protocol's ProcessInfo command. */
static bool ask_for_cookie(int socket, uint8_t cookie[COOKIE_BYTES])
{
    static const char request[IPC_HEADER_BYTES] = "DOTNET_IPC_V1\0\x14\0\x04\0\0";
    static const uint8_t server_ok[] = {0xff, 0x00};
    if (send(socket, request, sizeof request, MSG_NOSIGNAL) != sizeof request)
        return false;

    /* It is read to its end, so that the runtime never writes to a closed socket. */
    const struct channel_limit limit = {clock_deadline_ns(ANSWER_TIMEOUT_MS), -1};
    struct writer reply = {0};
    struct error ignored;
    uint8_t piece[1024];
    for (ssize_t got; channel_wait(socket, POLLIN, limit, &ignored) &&
                      (got = read(socket, piece, sizeof piece)) > 0;)
        writer_bytes(&reply, piece, (size_t)got);
    bool answered = reply.size >= COOKIE_AT + COOKIE_BYTES &&
                    memcmp(reply.data + IPC_COMMAND_AT, server_ok, sizeof server_ok) == 0;
    if (answered)
        memcpy(cookie, reply.data + COOKIE_AT, COOKIE_BYTES);
    writer_free(&reply);
    return answered;
}

static bool find_own_cookie(struct attach_data *data)
{
    char prefix[64];
    snprintf(prefix, sizeof prefix, "dotnet-diagnostic-%d-", (int)getpid());
    DIR *folder = opendir(data->socket_dir);
    bool found = false;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));) {
        int socket = starts_with(entry->d_name, prefix)
                         ? channel_connect(data->socket_dir, entry->d_name)
                         : -1;
        if (socket < 0)
            continue;
        found = is_own_runtime(socket) && ask_for_cookie(socket, data->cookie);
        close(socket);
    }
    if (folder)
        closedir(folder);
    return found;
}

static uint32_t admitted_uid(void)
{
    const char *text = getenv(STARTUP_UID_VARIABLE);
    if (!text || !*text || strlen(text) > 10 || text[strspn(text, "0123456789")])
        return geteuid();
    uint64_t uid = 0;
    for (; *text; text++)
        uid = uid * 10 + (uint64_t)(*text - '0');
    return uid < UINT32_MAX ? (uint32_t)uid : geteuid();
}

bool startup_learn_settings(struct attach_data *data)
{
    if (read_settings_file(data))
        return true;
    const char *folder = getenv("TMPDIR");
    *data = (struct attach_data){.agent_uid = admitted_uid()};
    snprintf(data->socket_dir, sizeof data->socket_dir, "%s", folder && *folder ? folder : "/tmp");
    return find_own_cookie(data);
}
