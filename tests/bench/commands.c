#include "tests/bench/commands.h"

#include <stdlib.h>
#include <sys/wait.h>

const char *const *command_curl(const struct sidecar *sidecar, const char *path)
{
    return list_join(LIST("curl", "-q", "-fsS", "--noproxy", "*", "--cacert",
                          textf("%s/cert.pem", sidecar->data_dir), "--oauth2-bearer",
                          sidecar->token, textf("%s%s", sidecar->url, path)),
                     NULL);
}

long command_count_lines(const struct sidecar *sidecar, const char *path)
{
    const char *const *count = LIST("bash", "-o", "pipefail", "-c", "\"$@\" | wc -l", "count");
    return strtol(child_run(.command = list_join(count, command_curl(sidecar, path))), NULL, 10);
}

const char *const *command_peer_environment(const struct app *app)
{
    int root_length = (int)(strlen(DOTNET_10) - strlen("/dotnet"));
    return list_join(LIST(textf("TMPDIR=%s", app->tmpdir), "DOTNET_EnableDiagnostics=0",
                          textf("DOTNET_ROOT=%.*s", root_length, DOTNET_10),
                          "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"),
                     NULL);
}

double command_time_ms(struct child_options options, const char *expected)
{
    options.log_output = true;
    int64_t begin_ns = clock_monotonic_ns();
    struct child *child = child_start_with(&options);
    /* child_wait polls, which is too coarse. */
    waitid(P_PID, child->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
    int64_t end_ns = clock_monotonic_ns();
    assert_int_equal(child_wait(child), 0);
    assert_contains(child_log(child), expected);
    return (double)(end_ns - begin_ns) / NS_PER_MS;
}

int64_t command_cpu_ns(const struct child *child)
{
    clockid_t clock;
    assert_int_equal(clock_getcpuclockid(child->pid, &clock), 0);
    return clock_read_ns(clock);
}

double command_megabytes(const struct child *child, const char *name)
{
    return (double)child_status_number(child, name) / 1024;
}
