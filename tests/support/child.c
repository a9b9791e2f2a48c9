#include "tests/support/child.h"

#include "agent/support/file.h"
#include "tests/support/fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_PRINTED_LOG_BYTES = 32 << 10
};

static size_t list_length(const char *const *list)
{
    size_t length = 0;
    while (list && list[length])
        length++;
    return length;
}

const char *const *list_join(const char *const *first, const char *const *second)
{
    size_t split = list_length(first), length = split + list_length(second);
    const char **joined = fixture_allocate((length + 1) * sizeof *joined);
    for (size_t i = 0; i < length; i++)
        joined[i] = i < split ? first[i] : second[i - split];
    return joined;
}

static _Noreturn void become_child(const struct child_options *options, int input, int output,
                                   int log)
{
    /* Nothing is left behind even when the test program is killed. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpgid(0, 0);
    /* A shell starts background jobs with SIGINT ignored, and that would be inherited. */
    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    dup2(input, STDIN_FILENO);
    dup2(options->log_output ? log : output, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1); /* libcurl's connections would be inherited */
    for (size_t i = 0; i < list_length(options->environment); i++)
        putenv((char *)options->environment[i]);
    if (!options->folder || chdir(options->folder) == 0)
        execvp(options->command[0], (char *const *)options->command);
    perror(options->command[0]);
    _exit(127);
}

static void print_log(const struct child *child)
{
    fprintf(stderr, "---- %s (pid %d), ", child->name, child->pid);
    if (child->ended)
        fprintf(stderr, "which ended with status %d\n", child->status);
    else
        fprintf(stderr, "still running\n");
    const char *log = child_log(child);
    size_t length = strlen(log);
    if (length > MAX_PRINTED_LOG_BYTES)
        fprintf(stderr, "(the last %d bytes of %zu)\n", MAX_PRINTED_LOG_BYTES, length);
    fputs(length > MAX_PRINTED_LOG_BYTES ? log + length - MAX_PRINTED_LOG_BYTES : log, stderr);
}

static void release_child(void *object)
{
    struct child *child = object;
    child_has_ended(child);
    if (!fixture_passed())
        print_log(child);
    /* The child has not been reaped yet, so its id can't have passed to another process. */
    kill(-child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    child_close_input(child);
    close(child->output);
    writer_free(&child->printed);
}

struct child *child_start_with(const struct child_options *options)
{
    struct child *child = fixture_allocate(sizeof *child);
    child->name = options->command[0];
    for (size_t i = 1; options->command[i]; i++)
        child->name = textf("%s %s", child->name, options->command[i]);
    child->log_path = textf("%s/log", fixture_folder("child"));

    int input[2], output[2];
    int log = open(child->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0 || pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0 ||
        (child->pid = fork()) < 0)
        failf("cannot start %s: %s", child->name, strerror(errno));
    if (child->pid == 0)
        become_child(options, input[0], output[1], log);

    setpgid(child->pid, child->pid);
    close(log);
    close(input[0]);
    close(output[1]);
    child->input = input[1];
    child->output = output[0];
    return fixture_own(release_child, child);
}

const char *child_run_with(struct child_options options)
{
    options.log_output = true;
    struct child *child = child_start_with(&options);
    child_close_input(child);
    if (child_wait(child) != 0)
        failf("%s failed", child->name);
    return child_log(child);
}

void child_write_line(struct child *child, const char *line)
{
    const char *text = textf("%s\n", line);
    if (!file_write_all(child->input, text, strlen(text)))
        failf("cannot send \"%s\" to %s: %s", line, child->name, strerror(errno));
}

const char *child_read_line(struct child *child)
{
    int64_t deadline_ns = clock_deadline_ns(FIXTURE_WAIT_MS);
    const char *line;
    while (!(line = fixture_take_line(&child->printed, &child->read_bytes))) {
        struct pollfd output = {.fd = child->output, .events = POLLIN};
        if (poll(&output, 1, clock_ms_until(deadline_ns)) <= 0)
            failf("%s did not answer", child->name);
        char chunk[4096];
        ssize_t size = read(child->output, chunk, sizeof chunk);
        if (size <= 0)
            failf("%s ended with status %d instead of answering", child->name, child_wait(child));
        writer_bytes(&child->printed, chunk, (size_t)size);
    }
    return line;
}

void child_close_input(struct child *child)
{
    if (child->input >= 0)
        close(child->input);
    child->input = -1;
}

const char *child_log(const struct child *child)
{
    return fixture_read_file(child->log_path);
}

static const char *find_in_log(struct child *child, const char *text)
{
    bool ended = child_has_ended(child);
    const char *start = strstr(child_log(child), text);
    const char *end = start ? strchr(start, '\n') : NULL;
    if (!end && ended)
        failf("%s ended without printing \"%s\"", child->name, text);
    return end ? textf("%.*s", (int)(end - start), start) : NULL;
}

const char *child_await_log(struct child *child, const char *text)
{
    const char *line;
    wait_until((line = find_in_log(child, text)));
    return line;
}

long child_status_number(const struct child *child, const char *name)
{
    const char *status = fixture_read_file(textf("/proc/%d/status", child->pid));
    const char *label = textf("\n%s:", name);
    assert_contains(status, label);
    return strtol(strstr(status, label) + strlen(label), NULL, 10);
}

long child_descriptor_count(const struct child *child)
{
    return fixture_count_entries(textf("/proc/%d/fd", child->pid));
}

void child_signal(struct child *child, int signal_number)
{
    assert_int_equal(kill(child->pid, signal_number), 0);
}

bool child_has_ended(struct child *child)
{
    siginfo_t info = {0};
    if (waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
        child->ended = true;
        child->status = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
    }
    return child->ended;
}

int child_wait(struct child *child)
{
    wait_until(child_has_ended(child));
    return child->status;
}
