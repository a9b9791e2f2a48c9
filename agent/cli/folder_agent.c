#include "agent/cli/folder_agent.h"

#include "agent/cli/data_folder.h"
#include "agent/cli/service.h"
#include "agent/support/file.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_NAME "command.log"

enum {
    REPORT_FD =
        STDERR_FILENO + 1, /* in the child: closed once it has started, or given its error */
    PATIENCE_MS = 3000,    /* for another agent to start, and for our own to end */
    RETRY_MS = 2,
};

/* The lock is kept until the exit, so that the next command waits for that. */
static void *await_last_command(void *folder)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (fd >= 0 && flock(fd, LOCK_EX) != 0 && errno == EINTR)
        continue;
    kill(getpid(), SIGTERM);
    return NULL;
}

static void redirect(int fd, int folder_fd, const char *path, int flags)
{
    int opened = openat(folder_fd, path, flags, 0600);
    if (opened >= 0)
        dup2(opened, fd);
}

/* It must not get the terminal's Ctrl-C, nor keep the command's pipes or lock open. */
static void leave_parent(int folder_fd, int report_fd)
{
    setsid();
    redirect(STDIN_FILENO, folder_fd, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, folder_fd, "/dev/null", O_WRONLY);
    redirect(STDERR_FILENO, folder_fd, "/dev/null", O_WRONLY);
    redirect(STDERR_FILENO, folder_fd, LOG_NAME,
             O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NOFOLLOW);
    dup2(report_fd, REPORT_FD);
    closefrom(REPORT_FD + 1);
}

_Noreturn static void run_child(const struct flags *flags, const char *folder)
{
    struct service service;
    struct error err;
    pthread_t watcher;
    bool started = service_start(&service, flags, folder, (struct listener){.fd = -1}, &err) &&
                   (pthread_create(&watcher, NULL, await_last_command, service.data_folder) == 0 ||
                    error_set(&err, ERR_INTERNAL, "cannot start a thread"));
    if (started) {
        pthread_detach(watcher);
        close(REPORT_FD);
        service_run(&service);
    }
    service_stop(&service);
    exit(started || file_write_all(REPORT_FD, &err, sizeof err) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static bool start_child(struct folder_agent *agent, const struct flags *flags, const char *folder,
                        struct error *err)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return error_set(err, ERR_INTERNAL, "cannot make a pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0) {
        leave_parent(agent->folder_fd, report[1]);
        run_child(flags, folder);
    }
    if (child < 0)
        error_set(err, ERR_INTERNAL, "cannot start a process: %s", strerror(errno));
    close(report[1]);
    bool started = child > 0 && read(report[0], err, sizeof *err) != sizeof *err;
    close(report[0]);
    if (started)
        agent->child = child;
    else if (child > 0)
        waitpid(child, NULL, 0);
    return started;
}

static bool is_listening(const char *folder)
{
    int socket = channel_connect(folder, SERVICE_SOCKET_NAME);
    if (socket < 0)
        return errno != ENOENT && errno != ECONNREFUSED;
    close(socket);
    return true;
}

/* Two commands may start at once. The second's child then finds the folder in use. */
static bool find_or_start(struct folder_agent *agent, const struct flags *flags, const char *folder,
                          struct error *err)
{
    if (is_listening(folder) || start_child(agent, flags, folder, err))
        return true;
    if (err->kind != ERR_BUSY)
        return false;
    for (int64_t end_ns = clock_deadline_ns(PATIENCE_MS); clock_monotonic_ns() < end_ns;) {
        if (is_listening(folder))
            return true;
        clock_nap(RETRY_MS * NS_PER_MS);
    }
    return error_set(err, ERR_UNSUPPORTED,
                     "the agent that uses the data folder %s has no socket there, as an older "
                     "clrprobe has none; restart it",
                     folder);
}

static bool lock_folder(struct folder_agent *agent, const char *folder, struct error *err)
{
    agent->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    agent->is_open = agent->folder_fd >= 0;
    return (agent->is_open && flock(agent->folder_fd, LOCK_SH) == 0) ||
           error_set(err, ERR_INTERNAL, "cannot lock %s: %s", folder, strerror(errno));
}

bool folder_agent_open(struct folder_agent *agent, const struct flags *flags,
                       struct endpoint *endpoint, struct error *err)
{
    char folder[PATH_MAX];
    *agent = (struct folder_agent){0};
    if (!data_folder_prepare_for_command(flags_value(flags, FLAG_DATA_DIR), folder, err) ||
        !lock_folder(agent, folder, err) || !find_or_start(agent, flags, folder, err))
        return false;
    /* The folder's own path may be too long for a socket's address. */
    *endpoint = (struct endpoint){.name = "local", .url = "http://localhost"};
    snprintf(endpoint->socket_path, sizeof endpoint->socket_path,
             "/proc/self/fd/%d/" SERVICE_SOCKET_NAME, agent->folder_fd);
    return true;
}

void folder_agent_close(struct folder_agent *agent)
{
    if (!agent->is_open)
        return;
    /* If no other command is left, either we get the lock for ourselves, or the child has it. */
    bool is_last = flock(agent->folder_fd, LOCK_EX | LOCK_NB) == 0 ||
                   flock(agent->folder_fd, LOCK_SH | LOCK_NB) != 0;
    close(agent->folder_fd);
    int64_t end_ns = clock_deadline_ns(PATIENCE_MS);
    while (is_last && agent->child > 0 && waitpid(agent->child, NULL, WNOHANG) == 0 &&
           clock_monotonic_ns() < end_ns)
        clock_nap(RETRY_MS * NS_PER_MS);
}
