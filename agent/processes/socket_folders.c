#include "agent/processes/socket_folders.h"

#include "agent/processes/visible_process.h"
#include "agent/support/file.h"
#include "profiler/shared/wire/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

struct folder_identity {
    uint64_t device, inode;
};

struct folder_set {
    struct writer *paths;
    struct writer identities;
};

bool socket_name_fits(const char *name)
{
    size_t size = strnlen(name, strlen(SOCKET_NAME_PREFIX));
    return size >= SOCKET_NAME_MIN_BYTES && strncmp(name, SOCKET_NAME_PREFIX, size) == 0;
}

const char *socket_folder_for(const char *tmpdir)
{
    return tmpdir && *tmpdir ? tmpdir : "/tmp";
}

static bool identify(const char *path, struct folder_identity *out)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
    *out = (struct folder_identity){status.st_dev, status.st_ino};
    return true;
}

static void add_once(struct folder_set *set, const char *path,
                     const struct folder_identity *identity)
{
    for (size_t at = 0; at < set->identities.size; at += sizeof *identity)
        if (memcmp(set->identities.data + at, identity, sizeof *identity) == 0)
            return;
    writer_bytes(&set->identities, identity, sizeof *identity);
    writer_string(set->paths, path);
}

void socket_folders_default(struct writer *paths)
{
    struct folder_set set = {.paths = paths};
    const char *own = socket_folder_for(getenv("TMPDIR"));
    struct folder_identity identity = {0};
    identify(own, &identity); /* listed even when missing, so that the user hears of it */
    add_once(&set, own, &identity);

    struct writer pids = {0};
    visible_process_list(&pids);
    for (struct reader rest = writer_contents(&pids); rest.left > 0 && !rest.failed;) {
        struct visible_folder folder;
        visible_process_folder((pid_t)reader_u32(&rest), &folder);
        if (identify(folder.path, &identity))
            add_once(&set, folder.path, &identity);
    }
    writer_free(&pids);
    writer_free(&set.identities);
}

int socket_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && errno != EAGAIN)
        poll(NULL, 0, 100);
    return fd;
}

void socket_remove_if_dead(const char *folder, const char *name, time_t made_by)
{
    char path[PATH_MAX];
    struct stat status;
    struct error ignored;
    if (!file_join(path, folder, name, &ignored) || lstat(path, &status) != 0 ||
        !S_ISSOCK(status.st_mode) || status.st_mtime > made_by)
        return;
    int socket = channel_connect(folder, name);
    if (socket >= 0)
        close(socket);
    else if (errno == ECONNREFUSED)
        unlink(path);
}
