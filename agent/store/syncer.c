#include "agent/store/syncer.h"

#include "agent/store/capture_file.h"
#include "agent/store/database.h"
#include "agent/support/waiting.h"
#include "profiler/shared/base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SYNC_INTERVAL_MS = 1000,
    READER_WAIT_MS = 50,
};

struct syncer {
    struct store *store;
    sqlite3 *db;
    sqlite3_file *file;
    const char *path;
    size_t max_log_pages, log_pages;
    pthread_t thread;
    bool is_running;
    bool is_rooted; /* the tables and the files' names are on the disk */

    struct monitor monitor; /* guards the rest */
    bool has_commits, has_connection, is_ending;
    int failure; /* an errno. It sticks, as the kernel reports a lost write only once. */
};

/* These return an errno, or 0. */

/* A descriptor of our own would drop SQLite's locks on the database when it was closed. */
static int sync_root(struct syncer *syncer)
{
    if (syncer->is_rooted)
        return 0;
    syncer->is_rooted = true;
    if (syncer->file->pMethods->xSync(syncer->file, SQLITE_SYNC_NORMAL) != SQLITE_OK)
        return errno;
    return store_sync_folder(syncer->store);
}

/* SQLite syncs the log before it copies from it, and the database afterwards. The next commit
 * starts the log afresh, and must sync its header before it overwrites any frame, so we make that
 * commit here. A fold that finds no room, or a reader in its way, is tried again later. */
static int fold_log(struct syncer *syncer)
{
    char rewrite_header[64];
    snprintf(rewrite_header, sizeof rewrite_header, "PRAGMA user_version = %d",
             CAPTURE_FILE_VERSION);
    sqlite3 *db = syncer->db;
    sqlite3_exec(db, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
    sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    bool is_lost = sqlite3_extended_errcode(db) == SQLITE_IOERR_FSYNC;
    sqlite3_exec(db, rewrite_header, NULL, NULL, NULL);
    is_lost |= sqlite3_extended_errcode(db) == SQLITE_IOERR_FSYNC;
    sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    return is_lost ? EIO : 0;
}

static void *run(void *argument)
{
    struct syncer *syncer = argument;
    monitor_enter(&syncer->monitor);
    for (int64_t due_ns = clock_deadline_ns(SYNC_INTERVAL_MS);;) {
        while (!syncer->is_ending && !syncer->has_connection &&
               monitor_wait_until(&syncer->monitor, due_ns)) {
        }
        if (syncer->is_ending)
            break;
        due_ns = clock_deadline_ns(SYNC_INTERVAL_MS);
        bool folds = syncer->has_connection;
        if (!syncer->has_commits)
            continue;
        syncer->has_commits = false;
        monitor_leave(&syncer->monitor);
        int failure = sync_root(syncer);
        if (!failure)
            failure = folds ? fold_log(syncer) : capture_file_sync_log(syncer->path);
        monitor_enter(&syncer->monitor);
        if (failure)
            syncer->failure = failure;
        if (folds)
            syncer->has_connection = false;
        monitor_notify(&syncer->monitor);
    }
    monitor_leave(&syncer->monitor);
    return NULL;
}

/* It takes the place of SQLite's own hook, which would fold the log inside a commit. */
static int note_log_size(void *argument, sqlite3 *db, const char *name, int pages)
{
    (void)db, (void)name;
    ((struct syncer *)argument)->log_pages = (size_t)pages;
    return SQLITE_OK;
}

struct syncer *syncer_start(struct store *store, sqlite3 *db, const char *path,
                            size_t max_log_pages, struct error *err)
{
    struct syncer *syncer = malloc(sizeof *syncer);
    if (!syncer) {
        error_out_of_memory(err);
        return NULL;
    }
    *syncer = (struct syncer){.store = store,
                              .db = db,
                              .path = path,
                              .max_log_pages = max_log_pages,
                              .is_running = true,
                              .monitor = MONITOR_INITIALIZER};
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &syncer->file);
    sqlite3_busy_timeout(db, READER_WAIT_MS);
    int failure = pthread_create(&syncer->thread, NULL, run, syncer);
    if (failure) {
        free(syncer);
        error_set(err, ERR_BUSY, "cannot start a thread: %s", strerror(failure));
        return NULL;
    }
    sqlite3_wal_hook(db, note_log_size, syncer);
    return syncer;
}

void syncer_note_commit(struct syncer *syncer)
{
    monitor_enter(&syncer->monitor);
    syncer->has_commits = true;
    syncer->has_connection = syncer->is_running && syncer->log_pages >= syncer->max_log_pages;
    if (syncer->has_connection)
        monitor_notify(&syncer->monitor);
    monitor_leave(&syncer->monitor);
}

bool syncer_has_connection(struct syncer *syncer)
{
    monitor_enter(&syncer->monitor);
    bool has_connection = syncer->has_connection;
    monitor_leave(&syncer->monitor);
    return has_connection;
}

bool syncer_take_connection(struct syncer *syncer, struct error *err)
{
    monitor_enter(&syncer->monitor);
    while (syncer->has_connection)
        monitor_wait(&syncer->monitor);
    int failure = syncer->failure;
    monitor_leave(&syncer->monitor);
    return !failure || database_fail_for_errno(failure, err);
}

bool syncer_finish(struct syncer *syncer, struct error *err)
{
    if (syncer->is_running) {
        monitor_enter(&syncer->monitor);
        syncer->is_ending = true;
        monitor_notify(&syncer->monitor);
        monitor_leave(&syncer->monitor);
        pthread_join(syncer->thread, NULL);
        syncer->is_running = syncer->has_connection = false;
        sqlite3_wal_hook(syncer->db, NULL, NULL);
    }
    if (!syncer->failure)
        syncer->failure = sync_root(syncer);
    return database_run(syncer->db, "PRAGMA synchronous = FULL", err) &&
           syncer_take_connection(syncer, err);
}

void syncer_destroy(struct syncer *syncer)
{
    struct error ignored;
    if (syncer)
        (void)!syncer_finish(syncer, &ignored);
    free(syncer);
}
