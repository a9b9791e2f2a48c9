#include "agent/store/capture_file.h"

#include "agent/support/file.h"
#include "profiler/shared/base/clock.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* From "The Database Header" in SQLite's file format. */
#define HEADER_MAGIC "SQLite format 3"
enum {
    HEADER_BYTES = 100,
    USER_VERSION_OFFSET = 60,
    APPLICATION_ID_OFFSET = 68,
};

/* The database comes after its logs, so that a removal that is cut short can be asked for again.
 * An owner that is left alone is removed as the store opens. */
static const char *const endings[] = {CAPTURE_FILE_DRAFT_ENDING, "-wal", "-shm", "",
                                      CAPTURE_FILE_OWNER_ENDING};

struct sibling {
    char path[PATH_MAX + sizeof CAPTURE_FILE_DRAFT_ENDING];
};

static struct sibling sibling_of(const char *path, const char *ending)
{
    struct sibling sibling;
    snprintf(sibling.path, sizeof sibling.path, "%s%s", path, ending);
    return sibling;
}

static uint32_t big_endian_at(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return be32toh(value);
}

enum capture_file_state capture_file_inspect(const char *path)
{
    uint8_t header[HEADER_BYTES];
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return CAPTURE_FILE_USABLE; /* whoever asks for it will hear why it cannot be opened */
    ssize_t size = pread(fd, header, sizeof header, 0);
    close(fd);
    if (size != sizeof header || memcmp(header, HEADER_MAGIC, sizeof HEADER_MAGIC) != 0)
        return CAPTURE_FILE_DAMAGED;
    uint32_t version = big_endian_at(header + USER_VERSION_OFFSET);
    if (big_endian_at(header + APPLICATION_ID_OFFSET) != CAPTURE_FILE_APPLICATION_ID ||
        version == 0)
        return CAPTURE_FILE_DAMAGED;
    return version > CAPTURE_FILE_VERSION ? CAPTURE_FILE_NEWER : CAPTURE_FILE_USABLE;
}

bool capture_file_has_log(const char *path)
{
    struct sibling log = sibling_of(path, "-wal");
    return access(log.path, F_OK) == 0 || errno != ENOENT;
}

static uint64_t bytes_of(const char *path, const char *ending)
{
    struct sibling sibling = sibling_of(path, ending);
    struct stat status;
    return stat(sibling.path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

uint64_t capture_file_log_bytes(const char *path)
{
    return bytes_of(path, "-wal");
}

uint64_t capture_file_total_bytes(const char *path)
{
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        total += bytes_of(path, endings[i]);
    return total;
}

int64_t capture_file_changed_ms(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    return status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / NS_PER_MS;
}

int capture_file_sync_log(const char *path)
{
    struct sibling log = sibling_of(path, "-wal");
    int fd = open(log.path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return 0; /* with no descriptor to spare, the next sync or the last commit does it */
    int failure = fdatasync(fd) == 0 ? 0 : errno;
    close(fd);
    return failure;
}

bool capture_file_remove(const char *path, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sibling sibling = sibling_of(path, endings[i]);
        if (unlink(sibling.path) != 0 && errno != ENOENT)
            return error_set(err, ERR_INTERNAL, "cannot remove %s: %s", sibling.path,
                             strerror(errno));
    }
    return true;
}

static bool find_free_name(const char *name, const char *folder, char path[PATH_MAX],
                           struct error *err)
{
    for (unsigned copy = 1;; copy++) {
        char numbered[NAME_MAX + 1];
        snprintf(numbered, sizeof numbered, "%s.%u", name, copy);
        if (!file_join(path, folder, copy == 1 ? name : numbered, err))
            return false;
        if (access(path, F_OK) != 0)
            return true;
    }
}

bool capture_file_move(const char *path, const char *folder, struct error *err)
{
    char new_path[PATH_MAX];
    if (!file_make_folders(folder, err) || !find_free_name(basename(path), folder, new_path, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sibling from = sibling_of(path, endings[i]);
        struct sibling to = sibling_of(new_path, endings[i]);
        if (rename(from.path, to.path) != 0 && errno != ENOENT)
            return error_set(err, ERR_INTERNAL, "cannot move %s: %s", from.path, strerror(errno));
    }
    return true;
}
