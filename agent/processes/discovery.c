#include "agent/processes/discovery.h"

#include "agent/processes/attach.h"
#include "agent/processes/diagnosis.h"
#include "agent/processes/ipc.h"
#include "agent/processes/port.h"
#include "agent/processes/socket_folders.h"
#include "agent/processes/visible_process.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/spell.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/base/vector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>

enum {
    MAX_OBSTACLES = 32,
    MAX_FOLDER_LIST_BYTES = 300, /* in an error, so that what follows the list still fits */
    STALLED_MEMORY_MS = 10000,   /* then it gets the full time again, in case it is merely slow */
};

/* Remembers, for a while, the sockets that let a search wait in vain, so that one paused process
 * does not slow every request about the others. Any thread may call. */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t added;
static struct stalled {
    dev_t device;
    ino_t inode;
    struct timespec made; /* since inodes are reused */
    int64_t until_ns;
} recent[64];

static void stalled_sockets_add(const struct stat *socket)
{
    pthread_mutex_lock(&lock);
    recent[added++ % COUNT_OF(recent)] = (struct stalled){
        socket->st_dev, socket->st_ino, socket->st_mtim, clock_deadline_ns(STALLED_MEMORY_MS)};
    pthread_mutex_unlock(&lock);
}

static bool stalled_sockets_has(const struct stat *socket)
{
    int64_t now_ns = clock_monotonic_ns();
    bool found = false;
    pthread_mutex_lock(&lock);
    for (const struct stalled *s = recent; s < recent + COUNT_OF(recent) && !found; s++)
        found = s->device == socket->st_dev && s->inode == socket->st_ino &&
                s->made.tv_sec == socket->st_mtim.tv_sec &&
                s->made.tv_nsec == socket->st_mtim.tv_nsec && now_ns < s->until_ns;
    pthread_mutex_unlock(&lock);
    return found;
}

struct candidate {
    const char *folder;
    char name[NAME_MAX + 1];
    struct stat status;
    bool stalled_before;
};

struct candidates VECTOR(struct candidate);

static void add_obstacle(struct writer *obstacles, const struct error *diagnosis)
{
    if (obstacles->size < MAX_OBSTACLES * sizeof *diagnosis)
        writer_bytes(obstacles, diagnosis, sizeof *diagnosis);
}

static void list_sockets(const char *folder, struct candidates *candidates, struct discovery *found)
{
    static const char pipe_prefix[] = "clr-debug-pipe-";
    writer_format(&found->looked_in, "%s%s", found->looked_in.size > 0 ? ", " : "", folder);
    struct error diagnosis = {0};
    DIR *dir = opendir(folder);
    if (!dir && !(found->by_default && errno == ENOENT)) /* we need no /tmp of our own */
        diagnosis_unreadable_folder(folder, errno, &diagnosis);
    size_t size_before = candidates->count;
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        /* A default search sees the processes themselves, which tell more than their pipes. */
        if (!found->by_default && starts_with(entry->d_name, pipe_prefix))
            diagnosis_pipes_only(folder, entry->d_name, &diagnosis);
        struct candidate candidate = {.folder = folder};
        if (!socket_name_fits(entry->d_name) ||
            fstatat(dirfd(dir), entry->d_name, &candidate.status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISSOCK(candidate.status.st_mode))
            continue;
        snprintf(candidate.name, sizeof candidate.name, "%s", entry->d_name);
        candidate.stalled_before = stalled_sockets_has(&candidate.status);
        vector_add(candidates, candidate);
    }
    if (dir)
        closedir(dir);
    if (dir && !found->by_default &&
        strlen(folder) + strlen("/") + SOCKET_NAME_MIN_BYTES >=
            sizeof((struct sockaddr_un){0}).sun_path)
        diagnosis_long_folder(folder, &diagnosis);
    if (candidates->count == size_before && diagnosis.detail[0])
        add_obstacle(&found->obstacles, &diagnosis);
}

static void list_port(struct candidates *candidates)
{
    struct writer names = {0};
    port_list(&names);
    for (struct reader rest = writer_contents(&names); rest.left > 0 && !rest.failed;) {
        struct candidate candidate = {.folder = port_folder()};
        snprintf(candidate.name, sizeof candidate.name, "%s", reader_string(&rest));
        vector_add(candidates, candidate);
    }
    writer_free(&names);
}

static int stalled_last(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->stalled_before - b->stalled_before;
}

/* The calls that stalled before come last. Unless another answers, they get the full time too:
 * there is then nobody to hold up. */
static void wait_for_answers(const struct candidate *candidates, struct ipc_call *calls,
                             size_t count)
{
    int64_t full_ns = clock_deadline_ns(DISCOVERY_TIMEOUT_MS);
    int64_t brief_ns = clock_deadline_ns(DISCOVERY_STALLED_TIMEOUT_MS);
    size_t fresh = 0;
    while (fresh < count && !candidates[fresh].stalled_before)
        fresh++;
    ipc_wait(calls, fresh, full_ns, -1);
    bool answered = false;
    for (size_t i = 0; i < fresh; i++)
        answered |= calls[i].state == IPC_ANSWERED;
    ipc_wait(calls + fresh, count - fresh, answered ? brief_ns : full_ns, -1);
}

static bool lacks_command(const struct ipc_call *call)
{
    return call->state == IPC_ANSWERED && call->reply.hresult == IPC_UNKNOWN_COMMAND;
}

/* .NET 5 knows only the older command. It is asked in a second round, which has time of its own
 * so that a stalled socket in the first cannot hide it. */
static void ask_all(const struct candidate *candidates, struct ipc_call *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ipc_start(&calls[i], candidates[i].folder, candidates[i].name, IPC_PROCESS_INFO2, NULL);
    wait_for_answers(candidates, calls, count);
    for (size_t i = 0; i < count; i++) {
        if (lacks_command(&calls[i])) {
            ipc_end(&calls[i]);
            ipc_start(&calls[i], candidates[i].folder, candidates[i].name, IPC_PROCESS_INFO, NULL);
        }
    }
    ipc_wait(calls, count, clock_deadline_ns(DISCOVERY_TIMEOUT_MS), -1);
}

/* .NET Core 3 tells nothing about itself. Its socket's name has the pid, and the socket's file
 * stands in for the cookie. */
static void describe_by_socket(const struct candidate *candidate, struct runtime_info *info)
{
    *info = (struct runtime_info){.version = "3"};
    info->pid =
        strtoul(candidate->name + strcspn(candidate->name, "0123456789"), NULL, 10) & INT32_MAX;
    struct writer cookie = writer_fixed(info->cookie, sizeof info->cookie);
    writer_u64(&cookie, candidate->status.st_ino);
    writer_u32(&cookie, (uint32_t)candidate->status.st_dev);
    writer_u32(&cookie, (uint32_t)candidate->status.st_mtime);
}

/* For a runtime that is too old, or too early in its start, to name its entry assembly:
 * "/usr/bin/dotnet /app/Shop.dll --urls ..." and "/app/Shop --urls ..." both give "Shop". */
static void name_after_command(struct runtime_info *info)
{
    const char *end = strstr(info->command, ".dll");
    if (!end)
        end = strchrnul(info->command, ' ');
    const char *start = end;
    while (start > info->command && start[-1] != '/' && start[-1] != ' ')
        start--;
    snprintf(info->name, sizeof info->name, "%.*s", (int)(end - start), start);
    utf8_repair(info->name);
}

static bool describe(const struct candidate *candidate, const struct ipc_call *call,
                     struct runtime_info *info)
{
    if (lacks_command(call)) {
        describe_by_socket(candidate, info);
        return true;
    }
    if (call->state != IPC_ANSWERED || call->reply.hresult != 0 ||
        !ipc_parse_info(call->command, call->reply.payload, info))
        return false;
    if (call->command == IPC_PROCESS_INFO)
        snprintf(info->version, sizeof info->version, "5");
    if (!info->name[0])
        name_after_command(info);
    return true;
}

void discovery_format_id(const uint8_t cookie[IPC_GUID_BYTES], char id[DISCOVERY_ID_BYTES])
{
    struct writer text = writer_fixed(id, DISCOVERY_ID_BYTES);
    spell_guid(&text, cookie);
    writer_u8(&text, 0);
}

/* Of two ways to one runtime, the one in whose folder its profiler listens is kept. */
static void add_process(const struct candidate *candidate, const struct runtime_info *info,
                        int visible_pid, struct discovery *found)
{
    struct dotnet_process *process = &found->processes[found->count];
    process->info = *info;
    process->visible_pid = visible_pid;
    discovery_format_id(info->cookie, process->id);
    snprintf(process->folder, sizeof process->folder, "%s", candidate->folder);
    memcpy(process->socket_name, candidate->name, sizeof process->socket_name);

    struct dotnet_process *same = found->processes;
    while (memcmp(same->info.cookie, info->cookie, sizeof info->cookie) != 0)
        same++;
    if (same == process)
        found->count++;
    else if (attach_is_resident(process))
        *same = *process;
}

static void take_answer(const struct candidate *candidate, const struct ipc_call *call,
                        struct discovery *found)
{
    struct runtime_info info;
    if (describe(candidate, call, &info)) {
        add_process(candidate, &info, call->peer_pid, found);
    } else if (call->state != IPC_GONE) {
        struct error diagnosis = {0};
        ipc_explain(call, candidate->folder, candidate->name, &diagnosis);
        add_obstacle(&found->obstacles, &diagnosis);
    }
    if (call->state == IPC_STALLED && !candidate->stalled_before && !port_owns(candidate->name))
        stalled_sockets_add(&candidate->status);
}

static int by_pid_then_id(const void *left, const void *right)
{
    const struct dotnet_process *a = left, *b = right;
    if (a->info.pid != b->info.pid)
        return a->info.pid < b->info.pid ? -1 : 1;
    return strcmp(a->id, b->id);
}

static bool identify_all(struct candidate *candidates, size_t count, struct discovery *found)
{
    struct ipc_call *calls = calloc(count + 1, sizeof *calls);
    if (!calls)
        return false;
    if (count > 0)
        qsort(candidates, count, sizeof *candidates, stalled_last);
    ask_all(candidates, calls, count);

    size_t answered = 0;
    for (size_t i = 0; i < count; i++)
        answered += calls[i].state == IPC_ANSWERED;
    found->processes = calloc(answered + 1, sizeof *found->processes);
    for (size_t i = 0; i < count; i++) {
        if (found->processes)
            take_answer(&candidates[i], &calls[i], found);
        ipc_end(&calls[i]);
    }
    free(calls);
    if (found->processes)
        qsort(found->processes, found->count, sizeof *found->processes, by_pid_then_id);
    return found->processes;
}

/* `paths` holds the folders, as strings. */
static bool search(struct reader paths, struct discovery *found, struct error *err)
{
    struct candidates candidates = {0};
    while (paths.left > 0 && !paths.failed)
        list_sockets(reader_string(&paths), &candidates, found);
    found->port = port_path();
    list_port(&candidates);

    bool ok =
        !paths.failed && !candidates.failed && identify_all(candidates.at, candidates.count, found);
    vector_free(&candidates);
    return ok || error_out_of_memory(err);
}

bool discovery_run(const char *const *folders, size_t folder_count, struct discovery *found,
                   struct error *err)
{
    *found = (struct discovery){.by_default = folder_count == 0};
    struct writer paths = {0};
    for (size_t i = 0; i < folder_count; i++)
        writer_string(&paths, folders[i]);
    if (found->by_default)
        socket_folders_default(&paths);
    bool ok = search(writer_contents(&paths), found, err);
    writer_free(&paths);
    return ok;
}

bool discovery_run_on_port(struct discovery *found, struct error *err)
{
    *found = (struct discovery){0};
    return search((struct reader){0}, found, err);
}

void discovery_free(struct discovery *found)
{
    free(found->processes);
    writer_free(&found->looked_in);
    writer_free(&found->obstacles);
    *found = (struct discovery){0};
}

struct writer discovery_obstacles(const struct discovery *found)
{
    struct writer obstacles = {0}, pids = {0};
    writer_bytes(&obstacles, found->obstacles.data, found->obstacles.size);
    if (found->by_default)
        visible_process_list(&pids);
    for (struct reader rest = writer_contents(&pids); rest.left > 0 && !rest.failed;) {
        struct error diagnosis = {0};
        if (visible_process_diagnose((pid_t)reader_u32(&rest), &diagnosis))
            add_obstacle(&obstacles, &diagnosis);
    }
    writer_free(&pids);
    return obstacles;
}

bool discovery_append_obstacle(const struct discovery *found, struct error *err)
{
    struct writer obstacles = discovery_obstacles(found);
    size_t count = obstacles.size / sizeof(struct error);
    if (count > 1)
        error_append(err, "; `clrprobe doctor` shows %zu problems, of which the first is", count);
    if (count > 0)
        error_append(err, "%s %s", count > 1 ? ":" : "; one problem is:",
                     ((const struct error *)obstacles.data)->detail);
    writer_free(&obstacles);
    return count > 0;
}

bool discovery_explain(const struct discovery *found, struct error *err)
{
    const struct writer *all = &found->looked_in;
    char folders[MAX_FOLDER_LIST_BYTES + sizeof "..."];
    snprintf(folders, sizeof folders, "%.*s%s", (int)MIN_OF(all->size, MAX_FOLDER_LIST_BYTES),
             all->data ? (const char *)all->data : "",
             all->size > MAX_FOLDER_LIST_BYTES ? "..." : "");
    utf8_repair(folders);
    error_set(err, ERR_NOT_FOUND, "found no .NET process in %s", folders);
    if (discovery_append_obstacle(found, err))
        return false;
    return found->port ? diagnosis_idle_port(found->port, folders, err)
                       : diagnosis_no_process(folders, err);
}
