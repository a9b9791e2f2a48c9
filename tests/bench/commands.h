/* Programs that rows run as a user would. */
#pragma once

#include "tests/bench/bench.h"

/* curl, ready to call the agent at this path. */
const char *const *command_curl(const struct sidecar *sidecar, const char *path);
/* Reads a reply of any size with curl, and returns the number of its lines. */
long command_count_lines(const struct sidecar *sidecar, const char *path);
/* What dotnet-trace and dotnet-stack need in order to run, and to find this app and no other. */
const char *const *command_peer_environment(const struct app *app);
/* Runs a command that must succeed and print `expected`. Returns its wall time. */
double command_time_ms(struct child_options options, const char *expected);
/* Of all its threads, so far. */
int64_t command_cpu_ns(const struct child *child);
/* `name` is as for child_status_number. */
double command_megabytes(const struct child *child, const char *name);
