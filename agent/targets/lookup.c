#include "agent/targets/lookup.h"

#include "agent/support/nearest.h"

#include <stdio.h>
#include <strings.h>

enum {
    MAX_LISTED = 6
};

typedef bool matcher(const struct dotnet_process *process, const char *wanted);

static bool matches_id(const struct dotnet_process *process, const char *wanted)
{
    return strcasecmp(process->id, wanted) == 0;
}

static bool matches_default(const struct dotnet_process *process, const char *wanted)
{
    (void)process;
    return strcmp(wanted, "default") == 0;
}

static bool matches_pid(const struct dotnet_process *process, const char *wanted)
{
    char pid[24];
    snprintf(pid, sizeof pid, "%llu", (unsigned long long)process->info.pid);
    return strcmp(pid, wanted) == 0;
}

static bool matches_name(const struct dotnet_process *process, const char *wanted)
{
    return strcmp(process->info.name, wanted) == 0;
}

/* In another letter case, or as the file that was run. */
static bool matches_loosely(const struct dotnet_process *process, const char *wanted)
{
    size_t size = strlen(process->info.name);
    return size > 0 && strncasecmp(process->info.name, wanted, size) == 0 &&
           (wanted[size] == '\0' || strcasecmp(wanted + size, ".dll") == 0);
}

bool lookup_matches(const struct dotnet_process *process, const char *wanted)
{
    return matches_id(process, wanted) || matches_default(process, wanted) ||
           matches_pid(process, wanted) || matches_loosely(process, wanted);
}

static void append_choices(const struct discovery *found, matcher *matches, const char *wanted,
                           struct error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        const struct dotnet_process *process = &found->processes[i];
        if (matches(process, wanted) && count++ < MAX_LISTED)
            error_append(err, "%s%.60s (pid %llu, id %s)", count > 1 ? ", " : "",
                         process->info.name, (unsigned long long)process->info.pid, process->id);
    }
    if (count > MAX_LISTED)
        error_append(err, " and %zu more", count - MAX_LISTED);
}

static void explain_absence(const struct discovery *found, const char *wanted, struct error *err)
{
    struct nearest search = {.typed = wanted};
    for (size_t i = 0; i < found->count; i++)
        nearest_consider(&search, found->processes[i].info.name);
    error_set(err, ERR_NOT_FOUND, "there is no .NET process \"%.80s\"; ", wanted);
    if (search.best)
        error_append(err, "did you mean \"%.80s\"? ", search.best);
    error_append(err, search.best ? "Running now: " : "running now: ");
    append_choices(found, matches_default, "default", err);
    discovery_append_obstacle(found, err);
}

const struct dotnet_process *lookup_process(const struct discovery *found, const char *wanted,
                                            struct error *err)
{
    static matcher *const matchers[] = {matches_id, matches_default, matches_pid, matches_name,
                                        matches_loosely};
    if (found->count == 0) {
        discovery_explain(found, err);
        return NULL;
    }
    for (size_t m = 0; m < COUNT_OF(matchers); m++) {
        const struct dotnet_process *match = NULL;
        size_t count = 0;
        for (size_t i = 0; i < found->count; i++) {
            if (matchers[m](&found->processes[i], wanted) && count++ == 0)
                match = &found->processes[i];
        }
        if (count == 1)
            return match;
        if (count > 1) {
            error_set(err, ERR_UNSUPPORTED,
                      "\"%.80s\" is ambiguous, as %zu processes match; choose one by its name, pid "
                      "or id: ",
                      wanted, count);
            append_choices(found, matchers[m], wanted, err);
            return NULL;
        }
    }
    explain_absence(found, wanted, err);
    return NULL;
}
