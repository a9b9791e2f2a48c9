/* The files are those of proc(5), and of the kernel's cgroup-v2.rst and cgroup-v1/memory.rst. */
#include "profiler/os/memory_room.h"

#include "profiler/os/proc_files.h"
#include "profiler/shared/base/macros.h"
#include "profiler/shared/base/reader.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PATH_BYTES = 512
};

#define NO_NUMBER UINT64_MAX

struct hierarchy {
    const char *mount, *marker, *limit, *usage, *reclaimable;
};

static const struct hierarchy unified = {"/sys/fs/cgroup", "cgroup.procs", "memory.max",
                                         "memory.current", "inactive_file "};
static const struct hierarchy legacy = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                        "memory.limit_in_bytes", "memory.usage_in_bytes",
                                        "total_inactive_file "};

/* For the functions that take a file's lines. */
static const char *wanted_key;
static uint64_t found_number;
static const struct hierarchy *own_hierarchy;
static char own_group[PATH_BYTES];

static void take_number(const char *line)
{
    if (found_number != NO_NUMBER || !starts_with(line, wanted_key))
        return;
    const char *digit = line + strlen(wanted_key);
    for (digit += strspn(digit, " \t"); *digit >= '0' && *digit <= '9'; digit++)
        found_number =
            (found_number == NO_NUMBER ? 0 : found_number * 10) + (uint64_t)(*digit - '0');
}

/* That of the first line that starts with `key`. A limit of "max" is none. */
static uint64_t number_in(const char *folder, const char *file, const char *key)
{
    char path[2 * PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    wanted_key = key;
    found_number = NO_NUMBER;
    proc_files_each_line(path, take_number);
    return found_number;
}

/* "ID:CONTROLLERS:PATH". Where both are mounted, the memory controller is in the legacy one. */
static void take_group(const char *line)
{
    const char *controllers = strchr(line, ':'),
               *path = controllers ? strchr(controllers + 1, ':') : NULL;
    const char *memory = path ? strstr(controllers, "memory") : NULL;
    bool is_legacy = memory && memory < path;
    if (!path || (!is_legacy && (path != controllers + 1 || own_hierarchy)))
        return;
    own_hierarchy = is_legacy ? &legacy : &unified;
    snprintf(own_group, sizeof own_group, "%s%s", own_hierarchy->mount, path + 1);
}

/* A container may have its own group mounted as the top one, so folders that are missing are passed
 * over. The kernel gives up the cache of inactive files before it kills. */
static void apply_limits(struct memory_room *room)
{
    const struct hierarchy *files = own_hierarchy;
    for (char *end = strchr(own_group, '\0'); end && end >= own_group + strlen(files->mount);
         end = strrchr(own_group, '/')) {
        *end = '\0';
        uint64_t limit = number_in(own_group, files->limit, "");
        uint64_t usage = number_in(own_group, files->usage, "");
        uint64_t cached = number_in(own_group, "memory.stat", files->reclaimable);
        room->knows_limits |=
            usage != NO_NUMBER || number_in(own_group, files->marker, "") != NO_NUMBER;
        if (limit == NO_NUMBER)
            continue;
        usage = usage == NO_NUMBER ? room->own_bytes : usage;
        usage -= cached == NO_NUMBER ? 0 : MIN_OF(cached, usage);
        room->free_bytes = MIN_OF(room->free_bytes, limit - MIN_OF(usage, limit));
    }
}

struct memory_room memory_room_measure(void)
{
    enum {
        KILOBYTE = 1024
    };
    char thread[PATH_BYTES]; /* a filter belongs to threads */
    snprintf(thread, sizeof thread, "/proc/self/task/%ld", syscall(SYS_gettid));
    uint64_t own = number_in("/proc/self", "status", "RssAnon:");
    uint64_t available = number_in("/proc", "meminfo", "MemAvailable:");
    struct memory_room room = {own == NO_NUMBER ? 0 : own * KILOBYTE,
                               available == NO_NUMBER ? 0 : available * KILOBYTE,
                               .has_seccomp = number_in(thread, "status", "Seccomp:") != 0};
    own_hierarchy = NULL;
    proc_files_each_line("/proc/self/cgroup", take_group);
    if (own_hierarchy)
        apply_limits(&room);
    room.knows_limits &= own != NO_NUMBER;
    return room;
}
