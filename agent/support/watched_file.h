/* A small file that may be replaced while we run. Its bytes are compared, not its times, so that
 * any way of changing it counts: in place, by rename, or by moving a link, as Kubernetes does.
 * One thread at a time. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

/* Start with just `path`, which is borrowed. With a NULL path it is empty and never changes. */
struct watched_file {
    const char *path;
    struct writer contents;

    bool was_read, failed;
    struct error failure;
};

/* Reads it again. True if its contents, or the reason why it can't be read, have changed. */
bool watched_file_refresh(struct watched_file *file, size_t max_bytes);

/* False if the last reading failed. */
MUST_USE bool watched_file_check(const struct watched_file *file, struct error *err);

void watched_file_free(struct watched_file *file);
