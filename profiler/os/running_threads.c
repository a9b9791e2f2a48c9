#include "profiler/os/running_threads.h"

#include "profiler/os/proc_files.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/reader.h"
#include "profiler/shared/base/vector.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PROGRESS_MS = 10
};

struct watched_thread {
    uint32_t id, sleeping_looks;
    int64_t first_cpu_ns;
};

uint32_t running_threads_id_in(const char *name)
{
    uint32_t id = 0;
    for (; *name >= '0' && *name <= '9'; name++)
        id = id * 10 + (uint32_t)(*name - '0');
    return id;
}

/* The line starts with "id (name) state", and the name may hold parentheses; see proc(5). */
static bool is_runnable_or_named(uint32_t id, const char *name)
{
    char path[64], line[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/stat", id);
    proc_files_first_line(path, line, sizeof line);
    const char *start = strchr(line, '('), *end = strrchr(line, ')');
    return start && end && (starts_with(end, ") R") || (name && starts_with(start + 1, name)));
}

static bool has_progressed(struct watched_thread *thread)
{
    thread->sleeping_looks =
        is_runnable_or_named(thread->id, NULL) ? 0 : thread->sleeping_looks + 1;
    return thread->sleeping_looks >= PROGRESS_MS ||
           clock_read_ns(thread_cpu_clock(thread->id)) - thread->first_cpu_ns >=
               PROGRESS_MS * NS_PER_MS;
}

void running_threads_await_progress(const char *name, int64_t deadline_ns)
{
    struct VECTOR(struct watched_thread) threads = {0};
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return;
    uint32_t self = (uint32_t)syscall(SYS_gettid);
    for (const struct dirent *task; (task = readdir(tasks));) {
        uint32_t id = running_threads_id_in(task->d_name);
        if (id && id != self && is_runnable_or_named(id, name))
            vector_add(&threads,
                       (struct watched_thread){id, 0, clock_read_ns(thread_cpu_clock(id))});
    }
    closedir(tasks);
    while (threads.count > 0 && clock_monotonic_ns() < deadline_ns) {
        clock_nap(NS_PER_MS);
        for (size_t i = threads.count; i-- > 0;)
            if (has_progressed(&threads.at[i]))
                threads.at[i] = threads.at[--threads.count];
    }
    vector_free(&threads);
}
