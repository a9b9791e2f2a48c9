#include "profiler/kinds/cpu/thread_signals.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Both glibc and musl keep it for themselves, and leave it out of a full set. */
    LIBC_SIGNAL = 32,
    SYSTEM_CALL_ARGUMENTS = 6,
};

static bool read_task_file(uint32_t thread_id, const char *name, char *text, size_t capacity)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/%s", thread_id, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, capacity - 1);
    close(file);
    text[MAX_OF(size, 0)] = '\0';
    return size > 0;
}

/* Reads lower-case digits, and moves past them. */
static uint64_t take_number(const char **text, unsigned base)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t number = 0;
    for (const char *digit; (digit = memchr(digits, **text, base)); ++*text)
        number = number * base + (uint64_t)(digit - digits);
    return number;
}

static bool read_set(const char *status, const char *label, uint64_t *set)
{
    const char *text = strstr(status, label);
    if (!text)
        return false;
    text += strlen(label);
    *set = take_number(&text, 16);
    return *text == '\n';
}

static bool holds(uint64_t set, int signal)
{
    return set >> (signal - 1) & 1;
}

bool thread_signals_read(uint32_t thread_id, struct thread_signals *out)
{
    char status[8192];
    uint64_t blocked, pending;
    if (!read_task_file(thread_id, "status", status, sizeof status) ||
        !read_set(status, "\nSigBlk:\t", &blocked) || !read_set(status, "\nSigPnd:\t", &pending))
        return false;
    *out = (struct thread_signals){.is_blocked = holds(blocked, SIGRTMIN),
                                   .is_pending = holds(pending, SIGRTMIN)};
    out->is_blocked_by_app =
        out->is_blocked && holds(blocked, SIGRTMIN + 1) && !holds(blocked, LIBC_SIGNAL);
    const char *name = status + strlen("Name:\t");
    memcpy(out->name, name, MIN_OF(strcspn(name, "\n"), sizeof out->name - 1));
    return true;
}

bool thread_signals_is_waiting(uint32_t thread_id)
{
    /* pselect6 is left out, since libc's select is made of it. */
    static const struct {
        uint64_t number;
        size_t set_argument;
    } waits[] = {
        {SYS_rt_sigtimedwait, 0}, {SYS_rt_sigsuspend, 0}, {SYS_ppoll, 3}, {SYS_epoll_pwait, 4}};
    char text[256];
    if (!read_task_file(thread_id, "syscall", text, sizeof text))
        return false;
    const char *rest = text;
    uint64_t number = take_number(&rest, 10), arguments[SYSTEM_CALL_ARGUMENTS] = {0};
    for (size_t i = 0; i < COUNT_OF(arguments) && strncmp(rest, " 0x", 3) == 0; i++) {
        rest += 3;
        arguments[i] = take_number(&rest, 16);
    }
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (waits[i].number == number)
            return arguments[waits[i].set_argument] != 0;
    return false;
}
