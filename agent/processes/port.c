#include "agent/processes/port.h"

#include "agent/processes/attach.h"
#include "agent/processes/socket_folders.h"
#include "agent/support/file.h"
#include "agent/support/log.h"
#include "agent/support/waiting.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_RUNTIMES = 64,
    MAX_CALLERS = 16,
    /* The protocol's advertisement: "ADVR_V1", a zero, the cookie, a u64 pid and a spare u16. */
    ADVERT_BYTES = 34,
    ADVERT_MAGIC_BYTES = 8,
    RECONNECT_MS = 500, /* after a command; it is a matter of microseconds unless starved */
    FORGET_MS = 30000,
};

static const char name_prefix[] = "port:";

struct runtime {
    struct dotnet_process process; /* its socket name is "" while the entry is free */
    int fd;                        /* the idle connection, or -1 */
    int64_t used_ns;
    pthread_t starter;
    bool has_starter;
    atomic_bool started;
};

/* A connection that has yet to say who it is. */
struct caller {
    int fd;
    size_t size;
    uint8_t advert[ADVERT_BYTES];
};

static struct {
    bool open;
    char path[PATH_MAX], folder[PATH_MAX];
    struct reader library;
    struct port_greeter greeter;
    int listener, cancel_fd;
    pthread_t thread;
    struct caller callers[MAX_CALLERS]; /* the thread's own, oldest first */
    size_t caller_count;

    struct monitor monitor; /* guards the runtimes */
    struct runtime runtimes[MAX_RUNTIMES];
    size_t runtime_count; /* none from here on was ever used */
} port;

static struct runtime *find(const char *socket_name)
{
    for (size_t i = 0; i < port.runtime_count; i++)
        if (strcmp(port.runtimes[i].process.socket_name, socket_name) == 0)
            return &port.runtimes[i];
    return NULL;
}

static void forget(struct runtime *runtime)
{
    if (runtime->has_starter)
        pthread_join(runtime->starter, NULL);
    if (runtime->fd >= 0)
        close(runtime->fd);
    *runtime = (struct runtime){.fd = -1};
}

/* An idle connection has nothing to read but its end. */
static bool has_left(const struct runtime *runtime)
{
    if (runtime->fd < 0)
        return clock_monotonic_ns() > runtime->used_ns + FORGET_MS * NS_PER_MS;
    return poll(&(struct pollfd){.fd = runtime->fd, .events = POLLIN}, 1, 0) > 0;
}

static void forget_departed(void)
{
    for (struct runtime *runtime = port.runtimes; runtime < port.runtimes + port.runtime_count;
         runtime++)
        if (runtime->process.socket_name[0] && runtime->started && has_left(runtime))
            forget(runtime);
}

static void *start_runtime(void *argument)
{
    struct runtime *runtime = argument;
    struct error err;
    bool waits = port.greeter.is_interested && port.greeter.is_interested(port.greeter.context);
    if (!attach_at_startup(&runtime->process, port.library, port.cancel_fd, &waits, &err))
        log_line("pid %u on the diagnostic port: %s", (unsigned)runtime->process.info.pid,
                 err.detail);
    runtime->started = true;
    if (waits)
        port.greeter.greet(port.greeter.context, runtime->process.id);
    return NULL;
}

static struct runtime *add_runtime(const struct dotnet_process *process)
{
    forget_departed();
    struct runtime *runtime = find("");
    if (!runtime && port.runtime_count < MAX_RUNTIMES)
        runtime = &port.runtimes[port.runtime_count++];
    if (!runtime)
        return NULL;
    *runtime = (struct runtime){.process = *process, .fd = -1};
    runtime->has_starter = pthread_create(&runtime->starter, NULL, start_runtime, runtime) == 0;
    if (!runtime->has_starter)
        forget(runtime);
    return runtime->has_starter ? runtime : NULL;
}

/* Takes the connection over. A runtime that is turned away calls again by itself. */
static void admit(const struct caller *caller)
{
    struct reader advert = reader_of(caller->advert, caller->size);
    const uint8_t *magic = reader_bytes(&advert, ADVERT_MAGIC_BYTES);
    struct dotnet_process process = {0};
    reader_copy(&advert, process.info.cookie, sizeof process.info.cookie);
    process.info.pid = reader_u64(&advert);
    discovery_format_id(process.info.cookie, process.id);
    snprintf(process.socket_name, sizeof process.socket_name, "%s%s", name_prefix, process.id);
    memcpy(process.folder, port.folder, sizeof process.folder);

    monitor_enter(&port.monitor);
    struct runtime *runtime = NULL;
    if (caller->size == ADVERT_BYTES && memcmp(magic, "ADVR_V1", ADVERT_MAGIC_BYTES) == 0) {
        runtime = find(process.socket_name);
        runtime = runtime ? runtime : add_runtime(&process);
    }
    if (runtime && runtime->fd >= 0)
        close(runtime->fd);
    if (runtime)
        runtime->fd = caller->fd;
    else
        close(caller->fd);
    monitor_notify(&port.monitor);
    monitor_leave(&port.monitor);
}

static void finish_caller(size_t index)
{
    admit(&port.callers[index]);
    port.caller_count--;
    memmove(&port.callers[index], &port.callers[index + 1],
            (port.caller_count - index) * sizeof port.callers[0]);
}

static void hear_caller(size_t index)
{
    struct caller *caller = &port.callers[index];
    ssize_t got = recv(caller->fd, caller->advert + caller->size, ADVERT_BYTES - caller->size, 0);
    caller->size += got > 0 ? (size_t)got : 0;
    if (caller->size == ADVERT_BYTES || got == 0 || (got < 0 && errno != EAGAIN))
        finish_caller(index);
}

static void accept_caller(void)
{
    int fd = socket_accept(port.listener);
    if (fd < 0)
        return;
    if (port.caller_count == MAX_CALLERS)
        finish_caller(0);
    port.callers[port.caller_count++] = (struct caller){.fd = fd};
}

static void *listen_for_runtimes(void *unused)
{
    for (;;) {
        struct pollfd fds[MAX_CALLERS + 2];
        size_t count = port.caller_count;
        for (size_t i = 0; i < count; i++)
            fds[i] = (struct pollfd){.fd = port.callers[i].fd, .events = POLLIN};
        fds[count] = (struct pollfd){.fd = port.listener, .events = POLLIN};
        fds[count + 1] = (struct pollfd){.fd = port.cancel_fd, .events = POLLIN};
        if (poll(fds, count + 2, -1) <= 0)
            continue;
        if (fds[count + 1].revents)
            return unused;
        for (size_t i = count; i-- > 0;)
            if (fds[i].revents)
                hear_caller(i);
        if (fds[count].revents)
            accept_caller();
    }
}

static bool start_listening(const char *path, struct error *err)
{
    if (!file_make_absolute(port.path, path, err))
        return false;
    int folder_length = (int)(strrchr(port.path, '/') - port.path);
    snprintf(port.folder, sizeof port.folder, "%.*s", MAX_OF(folder_length, 1), port.path);
    socket_remove_if_dead(port.folder, basename(port.path), LONG_MAX);
    port.listener = channel_listen(port.folder, basename(port.path));
    if (port.listener < 0)
        return error_set(err, ERR_INVALID, "cannot make the diagnostic port %.300s: %s; %s", path,
                         strerror(errno),
                         errno == EADDRINUSE
                             ? "another program or a file has that path"
                             : "give a path in a writable folder that the app sees");
    /* Apps may run as other users. The folder's mode decides who can get here. */
    chmod(port.path, 0666);
    return true;
}

bool port_open(const char *path, struct reader library, struct port_greeter greeter,
               struct error *err)
{
    port.greeter = greeter;
    port.monitor = (struct monitor)MONITOR_INITIALIZER;
    port.library = library;
    if (!start_listening(path, err))
        return false;
    port.cancel_fd = doorbell_create(err);
    port.open = true; /* before its thread asks */
    if (port.cancel_fd >= 0 && pthread_create(&port.thread, NULL, listen_for_runtimes, NULL) == 0)
        return true;
    port.open = false;
    unlink(port.path);
    return error_set(err, ERR_INTERNAL, "cannot start the diagnostic port's thread");
}

void port_close(void)
{
    if (!port.open)
        return;
    unlink(port.path);
    doorbell_ring(port.cancel_fd);
    pthread_join(port.thread, NULL);
    while (port.caller_count > 0)
        close(port.callers[--port.caller_count].fd);
    for (size_t i = 0; i < port.runtime_count; i++) {
        if (port.runtimes[i].has_starter)
            pthread_join(port.runtimes[i].starter, NULL);
        port.runtimes[i].has_starter = false;
    }
    while (port.runtime_count > 0)
        forget(&port.runtimes[--port.runtime_count]);
    close(port.listener);
    close(port.cancel_fd);
    port.open = false;
}

const char *port_path(void)
{
    return port.open ? port.path : NULL;
}

const char *port_folder(void)
{
    return port.open ? port.folder : NULL;
}

void port_list(struct writer *socket_names)
{
    if (!port.open)
        return;
    monitor_enter(&port.monitor);
    forget_departed();
    for (size_t i = 0; i < port.runtime_count; i++)
        if (port.runtimes[i].started && port.runtimes[i].process.socket_name[0])
            writer_string(socket_names, port.runtimes[i].process.socket_name);
    monitor_leave(&port.monitor);
}

bool port_is_starting(const char *id)
{
    if (!port.open)
        return false;
    char socket_name[NAME_MAX + 1];
    snprintf(socket_name, sizeof socket_name, "%s%s", name_prefix, id);
    monitor_enter(&port.monitor);
    const struct runtime *runtime = find(socket_name);
    bool is_starting = runtime && !runtime->started;
    monitor_leave(&port.monitor);
    return is_starting;
}

bool port_owns(const char *socket_name)
{
    return starts_with(socket_name, name_prefix);
}

int port_connect(const char *socket_name)
{
    monitor_enter(&port.monitor);
    struct runtime *runtime;
    while ((runtime = find(socket_name)) && runtime->fd < 0 &&
           monitor_wait_until(&port.monitor, runtime->used_ns + RECONNECT_MS * NS_PER_MS)) {
    }
    runtime = find(socket_name);
    int fd = runtime ? runtime->fd : -1;
    if (fd >= 0) {
        runtime->fd = -1;
        runtime->used_ns = clock_monotonic_ns();
    }
    monitor_leave(&port.monitor);
    errno = runtime ? EAGAIN : ENOENT;
    return fd;
}
