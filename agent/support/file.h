/* Whole files and folders. Errors name the path and the system's reason. Any thread may call. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

#include <limits.h>

/* Joins a folder and a name. Fails when the result is too long. */
MUST_USE bool file_join(char path[PATH_MAX], const char *folder, const char *name,
                        struct error *err);

/* Puts the working directory before a relative path. Links stay: their targets may move. */
MUST_USE bool file_make_absolute(char path[PATH_MAX], const char *given, struct error *err);

/* Like `mkdir -p`. What it makes only the owner can enter. */
MUST_USE bool file_make_folders(const char *path, struct error *err);

/* Appends the file's bytes to `out`. The error is ERR_NOT_FOUND only when there is no such file. */
MUST_USE bool file_read(const char *path, size_t max_bytes, struct writer *out, struct error *err);

/* Appends `size` bytes from this place, or fewer at the file's end. False, with errno set, on
 * failure. */
MUST_USE bool file_read_at(int fd, size_t offset, size_t size, struct writer *out);

/* Writes a file that only its owner can read. A reader sees the old file or the whole new one,
 * even after a crash. */
MUST_USE bool file_write_private(const char *path, const void *bytes, size_t size,
                                 struct error *err);

/* Writes all the bytes to a blocking descriptor. False, with errno set, on failure. */
MUST_USE bool file_write_all(int fd, const void *bytes, size_t size);
