/* A capture's database and the files that SQLite keeps beside it, taken as one thing.
 * `path` is the database's. Only the store includes this. */
#pragma once

#include "profiler/shared/base/error.h"

#include <stdint.h>

#define CAPTURE_FILE_SUFFIX ".sqlite"
#define CAPTURE_FILE_DRAFT_ENDING "-draft" /* follows the suffix until the tables are made */
#define CAPTURE_FILE_OWNER_ENDING "-owner"

enum {
    /* In the header as SQLite's user_version. It covers the tables, the documents, the definitions
     * and each kind's events, and is apart from the wire's version. */
    CAPTURE_FILE_VERSION = 1,
    CAPTURE_FILE_APPLICATION_ID = 0x636c7270, /* "clrp" */
};

enum capture_file_state {
    CAPTURE_FILE_USABLE,
    CAPTURE_FILE_DAMAGED,
    CAPTURE_FILE_NEWER,
};

/* Judges by the header alone, and changes nothing. Call it only while the agent does not have the
 * database open, as closing any descriptor of a file drops all of a process's locks on it. */
enum capture_file_state capture_file_inspect(const char *path);

/* The log exists from a file's creation until its last connection closes. Without one the file is
 * whole, and will never be written again. */
bool capture_file_has_log(const char *path);
uint64_t capture_file_log_bytes(const char *path);
uint64_t capture_file_total_bytes(const char *path);

/* Since 1970; 0 if there is no such file. */
int64_t capture_file_changed_ms(const char *path);

/* Waits until the log is on the disk. Returns an errno, or 0. */
int capture_file_sync_log(const char *path);

/* Works on a full disk. A file that is gone already is no error. */
MUST_USE bool capture_file_remove(const char *path, struct error *err);
/* Replaces nothing in `folder`, which is made if need be. */
MUST_USE bool capture_file_move(const char *path, const char *folder, struct error *err);
