/* The program as a command, run against an app with a data folder of its own. */
#pragma once

#include "tests/support/app.h"
#include "tests/support/json.h"

struct console {
    const char *data_dir;
    const char *const *environment; /* names that folder and the app's socket */
};

/* `data_dir` is NULL for a new folder. */
struct console *console_open(const char *socket_dir, const char *data_dir);

/* Starts `clrprobe WORDS`, as a shell reads them. Its output is a pipe, and its errors are its log.
 */
PRINTF_LIKE(2, 3)
struct child *console_start(const struct console *console, const char *format, ...);
/* Runs it, and returns its output with its errors. It must end with this status. */
PRINTF_LIKE(3, 4)
const char *console_run(const struct console *console, int status, const char *format, ...);
/* The same with `--format json`, and without its errors. It must succeed. */
PRINTF_LIKE(2, 3) json_t *console_json(const struct console *console, const char *format, ...);

/* Waits until this many captures are running, and returns the newest. */
json_t *console_await_running(const struct console *console, size_t count);
