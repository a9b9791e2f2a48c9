#include "agent/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool too_long(const char *path, struct error *err)
{
    return error_set(err, ERR_INVALID, "the path %.60s... is too long", path);
}

bool file_join(char path[PATH_MAX], const char *folder, const char *name, struct error *err)
{
    size_t size = strlen(folder);
    const char *separator = size > 0 && folder[size - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, separator, name) < PATH_MAX ||
           too_long(folder, err);
}

bool file_make_absolute(char path[PATH_MAX], const char *given, struct error *err)
{
    char here[PATH_MAX];
    if (given[0] != '/' && getcwd(here, sizeof here))
        return file_join(path, here, given, err);
    return snprintf(path, PATH_MAX, "%s", given) < PATH_MAX || too_long(given, err);
}

static bool make_folder(const char *path, struct error *err)
{
    if (mkdir(path, 0700) == 0)
        return true;
    int cause = errno;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    return error_set(err, ERR_INTERNAL, "cannot create the folder %s: %s", path,
                     cause == EEXIST ? "a file has that name" : strerror(cause));
}

bool file_make_folders(const char *path, struct error *err)
{
    char parent[PATH_MAX];
    if (snprintf(parent, sizeof parent, "%s", path) >= PATH_MAX)
        return too_long(path, err);
    for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash > parent && !make_folder(parent, err))
            return false;
        *slash = '/';
    }
    return make_folder(path, err);
}

static bool cannot_read(const char *path, struct error *err)
{
    return error_set(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_INTERNAL, "cannot read %s: %s",
                     path, strerror(errno));
}

static bool read_rest(int fd, const char *path, size_t max_bytes, struct writer *out,
                      struct error *err)
{
    for (size_t total = 0; total <= max_bytes;) {
        uint8_t chunk[4096];
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got == 0)
            return !out->failed || error_out_of_memory(err);
        if (got < 0 && errno != EINTR)
            return cannot_read(path, err);
        if (got > 0) {
            writer_bytes(out, chunk, (size_t)got);
            total += (size_t)got;
        }
    }
    return error_set(err, ERR_TOO_LARGE, "%s is larger than %zu bytes", path, max_bytes);
}

bool file_read(const char *path, size_t max_bytes, struct writer *out, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return cannot_read(path, err);
    bool ok = read_rest(fd, path, max_bytes, out, err);
    close(fd);
    return ok;
}

bool file_read_at(int fd, size_t offset, size_t size, struct writer *out)
{
    size_t start = out->size, done = 0;
    uint8_t *place = writer_extend(out, size);
    if (!place) {
        errno = ENOMEM;
        return false;
    }
    ssize_t got = 1;
    while (done < size && (got > 0 || (got < 0 && errno == EINTR))) {
        got = pread(fd, place + done, size - done, (off_t)(offset + done));
        done += (size_t)MAX_OF(got, 0);
    }
    writer_rewind(out, start + done);
    return got >= 0;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(fd, (const char *)bytes + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        if (wrote > 0)
            done += (size_t)wrote;
    }
    return true;
}

bool file_write_private(const char *path, const void *bytes, size_t size, struct error *err)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= PATH_MAX)
        return too_long(path, err);
    int fd = mkostemp(draft, O_CLOEXEC); /* mode 0600 */
    bool ok =
        fd >= 0 && file_write_all(fd, bytes, size) && fsync(fd) == 0 && rename(draft, path) == 0;
    if (!ok)
        error_set(err, ERR_INTERNAL, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0) {
        if (!ok)
            unlink(draft);
        close(fd);
    }
    return ok;
}
