#include "profiler/shared/os/vitals.h"

#include "profiler/shared/base/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 4 << 20, /* mountinfo is long on a busy host */
    TICKS_PER_S = 100,        /* USER_HZ */
};

/* cgroup v1 spells "no limit" as nearly INT64_MAX. */
#define UNLIMITED_FROM (INT64_C(1) << 62)

/* "" if it can't be read. The text lives until `room` is next used. */
static const char *read_text(struct writer *room, const char *folder, const char *name)
{
    char path[PATH_MAX];
    writer_rewind(room, 0);
    int fd = snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path
                 ? open(path, O_RDONLY | O_CLOEXEC)
                 : -1;
    if (fd < 0)
        return "";
    char piece[4096];
    for (ssize_t got; room->size < MAX_FILE_BYTES && (got = read(fd, piece, sizeof piece)) > 0;)
        writer_bytes(room, piece, (size_t)got);
    close(fd);
    return writer_as_text(room);
}

/* -1 for what is no number, such as "max" and "-1". */
static int64_t number_at(const char *text)
{
    text += strspn(text, " \t");
    int64_t number = -1;
    for (; *text >= '0' && *text <= '9'; text++) {
        if (number >= UNLIMITED_FROM / 10)
            return -1;
        number = MAX_OF(number, 0) * 10 + (*text - '0');
    }
    return number;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

static int64_t number_after(const char *text, const char *key, int64_t scale)
{
    for (const char *line = text; *line; line = next_line(line)) {
        int64_t number = starts_with(line, key) ? number_at(line + strlen(key)) : -1;
        if (number >= 0 && number < UNLIMITED_FROM / scale)
            return number * scale;
    }
    return -1;
}

struct word {
    const char *text;
    int length;
};

static struct word word_at(const char *line, const char *separators, int index)
{
    for (; index > 0; index--) {
        line += strcspn(line, separators);
        line += *line && *line != '\n';
    }
    return (struct word){line, (int)strcspn(line, separators)};
}

static bool lists(struct word list, const char *item)
{
    for (int at = 0, length; at <= list.length; at += length + 1) {
        length = MIN_OF((int)strcspn(list.text + at, ","), list.length - at);
        if (length == (int)strlen(item) && strncmp(list.text + at, item, (size_t)length) == 0)
            return true;
    }
    return false;
}

struct cgroup {
    char folder[PATH_MAX];
    size_t mount_length; /* of the folder's first part, above which nothing can be seen */
    bool version_2;
};

/* A line of /proc/self/cgroup is "id:controllers:path", with no controllers under v2. */
static bool find_membership(const char *text, const char *controller, char path[PATH_MAX])
{
    for (const char *line = text; *line; line = next_line(line)) {
        struct word controllers = word_at(line, ":\n", 1);
        const char *rest = word_at(line, ":\n", 2).text;
        if (lists(controllers, controller))
            return snprintf(path, PATH_MAX, "%.*s", (int)strcspn(rest, "\n"), rest) < PATH_MAX;
    }
    return false;
}

/* A line of mountinfo is "id parent device root mount-point ... - type source options". */
static bool place_in_mount(const char *line, const char *controller, const char *path,
                           const char *root, struct cgroup *group)
{
    const char *tail = strstr(line, " - ");
    if (!tail || !lists(word_at(tail, " \n", 2), group->version_2 ? "cgroup2" : "cgroup") ||
        (!group->version_2 && !lists(word_at(tail, " \n", 4), controller)))
        return false;
    struct word top = word_at(line, " \n", 3), mount = word_at(line, " \n", 4);
    size_t hidden = top.length == 1 ? 0 : (size_t)top.length;
    if (strncmp(path, top.text, hidden) != 0)
        return false;
    group->mount_length = strlen(root) + (size_t)mount.length;
    return snprintf(group->folder, PATH_MAX, "%s%.*s%s", root, mount.length, mount.text,
                    path + hidden) < PATH_MAX;
}

/* On a hybrid system a controller that is listed under v1 is absent from v2. */
static bool find_cgroup(struct writer *room, const char *process, const char *root,
                        const char *controller, struct cgroup *group)
{
    char path[PATH_MAX];
    const char *memberships = read_text(room, process, "cgroup");
    group->version_2 = !find_membership(memberships, controller, path);
    if (group->version_2 && !find_membership(memberships, "", path))
        return false;
    for (const char *line = read_text(room, process, "mountinfo"); *line; line = next_line(line))
        if (place_in_mount(line, controller, path, root, group))
            return true;
    return false;
}

static bool go_to_parent(struct cgroup *group)
{
    char *slash = strrchr(group->folder + group->mount_length, '/');
    if (slash)
        *slash = '\0';
    return slash;
}

static bool is_tighter(int64_t limit, int64_t so_far)
{
    return limit >= 0 && (so_far < 0 || limit < so_far);
}

static void read_memory_limit(struct writer *room, struct cgroup *group, struct vitals *vitals)
{
    do {
        int64_t limit = number_at(read_text(
            room, group->folder, group->version_2 ? "memory.max" : "memory.limit_in_bytes"));
        if (is_tighter(limit, vitals->memory_limit_bytes))
            vitals->memory_limit_bytes = limit;
    } while (go_to_parent(group));
}

static int64_t read_millicores(struct writer *room, const struct cgroup *group)
{
    const char *text =
        read_text(room, group->folder, group->version_2 ? "cpu.max" : "cpu.cfs_quota_us");
    int64_t quota_us = number_at(text);
    int64_t period_us =
        number_at(group->version_2 ? text + strcspn(text, " ")
                                   : read_text(room, group->folder, "cpu.cfs_period_us"));
    return quota_us >= 0 && quota_us < UNLIMITED_FROM / 1000 && period_us > 0
               ? quota_us * 1000 / period_us
               : -1;
}

/* Throttling is counted in the group whose limit binds. */
static void read_cpu_limit(struct writer *room, struct cgroup *group, struct vitals *vitals)
{
    do {
        int64_t millicores = read_millicores(room, group);
        bool binds = is_tighter(millicores, vitals->cpu_limit_millicores);
        if (binds)
            vitals->cpu_limit_millicores = millicores;
        if (!binds && vitals->throttled_ns >= 0)
            continue;
        const char *stats = read_text(room, group->folder, "cpu.stat");
        vitals->throttled_ns = group->version_2 ? number_after(stats, "throttled_usec", NS_PER_US)
                                                : number_after(stats, "throttled_time", 1);
    } while (go_to_parent(group));
}

/* proc(5): utime and stime are the 12th and 13th words after the name, which may hold anything. */
static int64_t read_cpu_ns(struct writer *room, const char *process)
{
    const char *after_name = strrchr(read_text(room, process, "stat"), ')');
    if (!after_name)
        return -1;
    int64_t user = number_at(word_at(after_name, " \n", 12).text);
    int64_t kernel = number_at(word_at(after_name, " \n", 13).text);
    const int64_t tick_ns = NS_PER_S / TICKS_PER_S;
    return MIN_OF(user, kernel) >= 0 && user + kernel < UNLIMITED_FROM / tick_ns
               ? (user + kernel) * tick_ns
               : -1;
}

struct vitals vitals_read(const char *process, const char *root)
{
    struct writer room = {0};
    const char *status = read_text(&room, process, "status");
    struct vitals vitals = {.threads = number_after(status, "Threads:", 1),
                            .rss_bytes = number_after(status, "VmRSS:", 1024),
                            .memory_limit_bytes = -1,
                            .cpu_limit_millicores = -1,
                            .throttled_ns = -1};
    vitals.cpu_ns = read_cpu_ns(&room, process);
    struct cgroup group;
    if (find_cgroup(&room, process, root, "memory", &group))
        read_memory_limit(&room, &group, &vitals);
    else
        vitals.memory_limit_bytes = VITALS_UNKNOWN_LIMIT;
    if (find_cgroup(&room, process, root, "cpu", &group))
        read_cpu_limit(&room, &group, &vitals);
    else
        vitals.cpu_limit_millicores = VITALS_UNKNOWN_LIMIT;
    writer_free(&room);
    return vitals;
}
