/* A running C# program from tests/apps/, which obeys lines of input (see common/Commands.cs).
 * Unless the test ends it, it must be alive at the end, and exit with 0 when its input closes. */
#pragma once

#include "tests/support/child.h"

#define GLIBC_NAME "libc.so.6"
#ifdef __aarch64__
#define MUSL_NAME "ld-musl-aarch64.so.1"
#else
#define MUSL_NAME "ld-musl-x86_64.so.1"
#endif

struct app_options {
    const char *name;
    int runtime;                    /* default: the one this run is for */
    const char *tmpdir;             /* default: a new folder */
    const char *const *environment; /* NAME=VALUE */
    const char *const *arguments;
    const char *const *wrapper; /* a command that takes the app's command line */
};

struct app {
    struct child *child;
    const char *tmpdir; /* holds its diagnostics socket */
    bool may_end;
};

/* app_start("NAME", .option = value, ...) returns once the app is ready. */
#define app_start(...) app_start_with(&(struct app_options){.name = __VA_ARGS__})
struct app *app_start_with(const struct app_options *options);

/* The command line that runs the app of this name. */
const char *const *app_command(const char *name, int runtime);

/* Sends a command and returns the answer. */
PRINTF_LIKE(2, 3) const char *app_ask(struct app *app, const char *format, ...);
#define app_expect(app, command, answer) assert_string_equal(app_ask(app, "%s", command), answer)

/* The name of its C library's file. */
const char *app_libc(const struct app *app);

/* Whether the profiler's library is loaded. musl never unloads one, so there it is whether any of
 * its threads runs. */
bool app_has_profiler(const struct app *app);

/* For an app that the test has told to end: waits, and returns its status. */
int app_wait(struct app *app);
/* Closes the app's input, and expects it to exit with 0. */
void app_stop(struct app *app);
/* With SIGKILL, which leaves its socket behind. */
void app_kill(struct app *app);
