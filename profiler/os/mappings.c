#include "profiler/os/mappings.h"

#include "profiler/os/proc_files.h"
#include "profiler/shared/base/vector.h"

#include <pthread.h>
#include <string.h>

/* Held from list_mappings until forget_mappings. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct VECTOR(struct mapping) listed;
static bool has_segments;

static const char *read_hex(const char *text, uintptr_t *value)
{
    static const char digits[] = "0123456789abcdef";
    *value = 0;
    for (const char *digit; *text && (digit = strchr(digits, *text)); text++)
        *value = *value * 16 + (uintptr_t)(digit - digits);
    return *text ? text + 1 : text;
}

/* "start-end permissions offset device inode path", as proc(5) has it. */
bool mappings_parse(const char *line, struct mapping *mapping)
{
    const char *permissions = read_hex(read_hex(line, &mapping->span.start), &mapping->span.end);
    if (strlen(permissions) < 4)
        return false;
    const char *path = permissions;
    for (int field = 0; field < 4; field++) {
        path += strcspn(path, " ");
        path += strspn(path, " ");
    }
    mapping->is_anonymous = path[0] == '\0' || strncmp(path, "[anon:", 6) == 0;
    mapping->is_readable = permissions[0] == 'r';
    mapping->is_writable = permissions[1] == 'w';
    mapping->is_shared = permissions[3] == 's';
    mapping->holds_code =
        permissions[2] == 'x' && (mapping->is_anonymous || strstr(path, "doublemapper"));
    mapping->is_segments_gc = strstr(path, "/libclrgc.so") != NULL;
    return true;
}

static void take_line(const char *line)
{
    struct mapping mapping;
    if (!mappings_parse(line, &mapping))
        return;
    has_segments |= mapping.is_segments_gc;
    vector_add(&listed, mapping);
}

static size_t list_mappings(void)
{
    pthread_mutex_lock(&lock);
    has_segments = false;
    proc_files_each_line("/proc/self/maps", take_line);
    return listed.failed ? 0 : listed.count;
}

static void forget_mappings(void)
{
    vector_free(&listed);
    pthread_mutex_unlock(&lock);
}

static bool adjoin(const struct mapping *low, const struct mapping *high)
{
    return low->is_anonymous && high->is_anonymous && low->span.end == high->span.start;
}

/* The usual GC reserves one range for all its regions. That of libclrgc.so reserves segments
 * anywhere. */
bool mappings_of_heap(uintptr_t object, struct spans *spans)
{
    size_t count = list_mappings(), first = 0;
    const struct mapping *all = listed.at;
    while (first < count && all[first].span.end <= object)
        first++;
    bool found = first < count && all[first].span.start <= object && all[first].is_anonymous;
    size_t end = first + 1;
    while (found && first > 0 && (has_segments || adjoin(&all[first - 1], &all[first])))
        first--;
    while (found && end < count && (has_segments || adjoin(&all[end - 1], &all[end])))
        end++;
    for (size_t i = first; found && i < end; i++)
        if (all[i].is_anonymous && all[i].is_writable)
            vector_add(spans, all[i].span);
    forget_mappings();
    return found && !spans->failed;
}

bool mappings_of_code(struct spans *spans)
{
    size_t count = list_mappings();
    const struct mapping *all = listed.at;
    for (size_t i = 0; i < count; i++) {
        if (!all[i].holds_code)
            continue;
        struct span span = all[i].span;
        while (i + 1 < count && all[i + 1].holds_code && all[i + 1].span.start == span.end)
            span.end = all[++i].span.end;
        vector_add(spans, span);
    }
    forget_mappings();
    return spans->count > 0 && !spans->failed;
}
