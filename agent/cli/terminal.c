#include "agent/cli/terminal.h"

#include "agent/support/file.h"
#include "agent/support/log.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

/* By how a line starts. One that is not indented is a heading. */
static const struct style {
    const char *start, *colour;
} styles[] = {
    {" => ", GREEN},
    {" !! ", RED},
    {"  error  ", RED},
    {"  warning  ", YELLOW},
    {"  partial  ", YELLOW},
    {"  refused  ", YELLOW},
    {"  entry only ", YELLOW},
    {"  left out ", YELLOW},
    {" ", NULL},
    {"\n", NULL},
    {"", BOLD},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the output and the progress */
static char progress[256];
static atomic_int interrupts;

static bool takes_escapes(int fd)
{
    const char *term = getenv("TERM");
    return isatty(fd) && !(term && strcmp(term, "dumb") == 0);
}

static bool takes_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return takes_escapes(fd) && !(refusal && *refusal);
}

bool terminal_is_watched(void)
{
    struct stat output;
    return isatty(STDERR_FILENO) && fstat(STDOUT_FILENO, &output) == 0 &&
           !S_ISFIFO(output.st_mode) && !S_ISSOCK(output.st_mode);
}

static void add_colour(struct writer *out, struct reader text)
{
    while (text.left > 0) {
        const uint8_t *end = memchr(text.next, '\n', text.left);
        size_t size = end ? (size_t)(end - text.next) : text.left;
        const struct style *style = styles;
        while (strlen(style->start) > text.left ||
               memcmp(text.next, style->start, strlen(style->start)) != 0)
            style++;
        writer_text(out, style->colour ? style->colour : "");
        writer_bytes(out, reader_bytes(&text, size), size);
        writer_text(out, style->colour ? PLAIN : "");
        if (end)
            writer_u8(out, reader_u8(&text));
    }
}

/* It is cut to the width, since a line that has wrapped cannot be erased. */
static void draw_progress(const char *text)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    dprintf(STDERR_FILENO, ERASE_LINE "%.*s", window.ws_col > 0 ? window.ws_col - 1 : 79, text);
}

void terminal_show_progress(const char *text)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (!terminal_is_watched() || !takes_escapes(STDERR_FILENO) ||
        (foreground > 0 && foreground != getpgrp()))
        return;
    pthread_mutex_lock(&lock);
    if (strcmp(progress, text) != 0)
        draw_progress(text);
    snprintf(progress, sizeof progress, "%s", text);
    pthread_mutex_unlock(&lock);
}

/* A reader that leaves has got what it wanted. */
_Noreturn static void end_for_output(int cause)
{
    if (cause != EPIPE)
        log_line("cannot print the results: %s", strerror(cause));
    _exit(cause == EPIPE ? EXIT_SUCCESS : EXIT_FAILURE);
}

void terminal_print(enum destination destination, struct reader text)
{
    int fd = destination <= TO_RESULTS ? STDOUT_FILENO : STDERR_FILENO;
    struct writer coloured = {0};
    if ((destination == TO_RESULTS || destination == TO_REMARKS) && takes_colour(fd)) {
        add_colour(&coloured, text);
        text = coloured.failed ? text : writer_contents(&coloured);
    }
    pthread_mutex_lock(&lock);
    if (*progress && text.left > 0)
        draw_progress("");
    if (!file_write_all(fd, text.next, text.left) && fd == STDOUT_FILENO)
        end_for_output(errno);
    if (*progress && text.left > 0)
        draw_progress(progress);
    pthread_mutex_unlock(&lock);
    writer_free(&coloured);
}

void terminal_check_reader(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)))
        end_for_output(EPIPE);
}

/* It exits by itself, as a container's first process has no default action. */
static void note_interrupt(int number)
{
    if (interrupts++ > 0)
        _exit(128 + number);
}

void terminal_catch_interrupts(void)
{
    const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool terminal_was_interrupted(void)
{
    return interrupts > 0;
}
