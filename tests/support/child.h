/* A process that a test starts. It gets a process group of its own, which is killed when the test
 * ends. If the test failed, the child's log is printed. */
#pragma once

#include "profiler/shared/base/writer.h"

#include <sys/types.h>

/* A list of strings that ends with NULL. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
/* The two lists as one. Either may be NULL. */
const char *const *list_join(const char *const *first, const char *const *second);

struct child_options {
    const char *const *command;     /* the program is looked up in PATH */
    const char *const *environment; /* NAME=VALUE, on top of the test's own */
    const char *folder;             /* to run in */
    bool log_output;                /* standard output goes to the log, like standard error */
};

struct child {
    pid_t pid;
    const char *name, *log_path;
    int input, output;
    struct writer printed;
    size_t read_bytes;
    bool ended;
    int status; /* once ended: the exit code, or 128 plus the signal */
};

#define child_start(...) child_start_with(&(struct child_options){__VA_ARGS__})
struct child *child_start_with(const struct child_options *options);

/* Runs a command that must succeed, and returns all that it printed. */
#define child_run(...) child_run_with((struct child_options){__VA_ARGS__})
const char *child_run_with(struct child_options options);

void child_write_line(struct child *child, const char *line);
/* Without the line feed. */
const char *child_read_line(struct child *child);
void child_close_input(struct child *child);

const char *child_log(const struct child *child);
/* Waits until the log holds a finished line with `text`, and returns that line from `text` on. */
const char *child_await_log(struct child *child, const char *text);

/* A number from its status in /proc, such as "Threads" or "VmRSS" (in kB). */
long child_status_number(const struct child *child, const char *name);
long child_descriptor_count(const struct child *child);

void child_signal(struct child *child, int signal_number);
bool child_has_ended(struct child *child);
/* Waits for the end, and returns the status. */
int child_wait(struct child *child);
