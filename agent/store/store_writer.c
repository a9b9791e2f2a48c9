#include "agent/store/store_writer.h"

#include "agent/store/capture_file.h"
#include "agent/store/database.h"
#include "agent/store/syncer.h"
#include "profiler/shared/base/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    ROW_BYTES = 16 << 10, /* a row ends with the event that takes it past this */
    MAX_BATCH_BYTES = 256 << 10,
    BATCHES_PER_STORE = 64, /* so that a small store fills to near its limit too */
    MAX_LOG_BYTES = 4 << 20,
    MAX_BUILT_IN_LOG_BYTES = 512 << 10, /* as such captures always run, and write little */
    MAX_BACKLOG_BYTES = 16 << 20,       /* that wait in memory while the log is folded */
    LOGS_PER_STORE = 16,
    KEPT_BUFFER_BYTES = 512 << 10,
    LOG_INDEX_BYTES = 32 << 10,
    TABLE_UPKEEP_BYTES = 8 * PAGE_BYTES, /* pages that any commit may touch */
};

struct store_writer {
    struct store *store;
    struct capture_id id;
    char path[PATH_MAX];
    size_t batch_bytes, backlog_bytes;
    size_t closing_bytes; /* the most that one commit's documents have taken */

    sqlite3 *db;
    struct syncer *syncer;
    sqlite3_stmt *insert_events, *insert_definitions, *replace_document;
    uint64_t last_seq;
    struct writer events, definitions; /* blocks */
    struct writer documents;           /* pairs of strings */
};

/* The log begins last, so that the version is in the file's own header from the start. */
#define CREATE_SQL                                                                                 \
    "PRAGMA synchronous = OFF;"                                                                    \
    "PRAGMA journal_mode = MEMORY;"                                                                \
    "PRAGMA page_size = %d;"                                                                       \
    "BEGIN;"                                                                                       \
    "PRAGMA application_id = %d;"                                                                  \
    "PRAGMA user_version = %d;"                                                                    \
    "CREATE TABLE documents(name TEXT PRIMARY KEY, body TEXT NOT NULL);"                           \
    "CREATE TABLE definitions(id INTEGER PRIMARY KEY, body BLOB NOT NULL);"                        \
    "CREATE TABLE events(last_seq INTEGER PRIMARY KEY, count INTEGER, body BLOB NOT NULL);"        \
    "COMMIT;"                                                                                      \
    "PRAGMA journal_mode = WAL;"

/* The syncer does all the waiting for the disk. */
#define SETTINGS_SQL                                                                               \
    "PRAGMA synchronous = OFF;"                                                                    \
    "PRAGMA cache_size = -256;"                                                                    \
    "PRAGMA journal_size_limit = %zu;"

/* SQLite gives the files beside a database the same mode as the database. */
static bool create_private_file(const char *path, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return database_fail_for_errno(errno, err);
    close(fd);
    return true;
}

/* Under another name at first, so that a kill leaves no half-made file that looks damaged. */
static bool create_tables(const char *path, struct error *err)
{
    char draft[PATH_MAX + sizeof CAPTURE_FILE_DRAFT_ENDING], sql[2 * sizeof CREATE_SQL];
    snprintf(draft, sizeof draft, "%s" CAPTURE_FILE_DRAFT_ENDING, path);
    snprintf(sql, sizeof sql, CREATE_SQL, PAGE_BYTES, CAPTURE_FILE_APPLICATION_ID,
             CAPTURE_FILE_VERSION);
    sqlite3 *db = NULL;
    bool made = create_private_file(draft, err) && database_open(draft, false, &db, err) &&
                database_run(db, sql, err);
    sqlite3_close(db);
    return made && (rename(draft, path) == 0 || database_fail_for_errno(errno, err));
}

static bool prepare_statements(struct store_writer *writer, size_t log_bytes, struct error *err)
{
    sqlite3 *db = writer->db;
    char settings[2 * sizeof SETTINGS_SQL];
    snprintf(settings, sizeof settings, SETTINGS_SQL, 2 * log_bytes);
    return database_run(db, settings, err) &&
           database_prepare(db, "INSERT INTO events VALUES(?, ?, ?)", &writer->insert_events,
                            err) &&
           database_prepare(db, "INSERT INTO definitions(body) VALUES(?)",
                            &writer->insert_definitions, err) &&
           database_prepare(db, "REPLACE INTO documents VALUES(?, ?)", &writer->replace_document,
                            err);
}

static bool create_file(struct store_writer *writer, const struct capture_owner *owner,
                        struct error *err)
{
    store_path(writer->store, &writer->id, writer->path);
    size_t log_bytes =
        MIN_OF(store_max_bytes(writer->store) / LOGS_PER_STORE,
               owner->role == ROLE_BUILT_IN ? MAX_BUILT_IN_LOG_BYTES : MAX_LOG_BYTES);
    if (store_claim(writer->store, &writer->id, LOG_INDEX_BYTES + 2 * TABLE_UPKEEP_BYTES, err) &&
        (owner->role == ROLE_BY_HAND || capture_owner_write(writer->path, owner, err)) &&
        create_tables(writer->path, err) && database_open(writer->path, false, &writer->db, err) &&
        prepare_statements(writer, log_bytes, err))
        writer->syncer =
            syncer_start(writer->store, writer->db, writer->path, log_bytes / PAGE_BYTES, err);
    return writer->syncer;
}

struct store_writer *store_writer_create(struct store *store, const struct capture_owner *owner,
                                         struct capture_id *id, struct error *err)
{
    struct store_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        error_out_of_memory(err);
        return NULL;
    }
    writer->store = store;
    writer->batch_bytes = MIN_OF(store_max_bytes(store) / BATCHES_PER_STORE, MAX_BATCH_BYTES);
    /* A batch that does not fit is lost whole, so a small store has no backlog. */
    writer->backlog_bytes =
        writer->batch_bytes < MAX_BATCH_BYTES
            ? writer->batch_bytes
            : MIN_OF(store_max_bytes(store) / LOGS_PER_STORE, MAX_BACKLOG_BYTES);
    bool begun = store_begin(store, owner, &writer->id, err);
    *id = writer->id;
    if (begun && create_file(writer, owner, err))
        return writer;

    error_wrap(err, "cannot store a new capture");
    store_writer_close(writer);
    struct error leftover;
    if (begun && !store_remove(store, id, &leftover))
        error_append(err, "; %s", leftover.detail);
    return NULL;
}

/* Closing alone would leave the log in place while a reader is connected, or the disk is full. */
static void fold_log(struct store_writer *writer)
{
    if (sqlite3_wal_checkpoint_v2(writer->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) !=
        SQLITE_FULL)
        return;
    store_release_reserve(writer->store);
    sqlite3_wal_checkpoint_v2(writer->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

void store_writer_close(struct store_writer *writer)
{
    if (!writer)
        return;
    syncer_destroy(writer->syncer);
    sqlite3_finalize(writer->insert_events);
    sqlite3_finalize(writer->insert_definitions);
    sqlite3_finalize(writer->replace_document);
    if (writer->db)
        fold_log(writer);
    sqlite3_close(writer->db);
    store_finish(writer->store, &writer->id);
    writer_free(&writer->events);
    writer_free(&writer->definitions);
    writer_free(&writer->documents);
    free(writer);
}

void store_writer_add_event(struct store_writer *writer, struct reader event)
{
    writer_block(&writer->events, event);
}

void store_writer_add_definition(struct store_writer *writer, struct reader definition)
{
    writer_block(&writer->definitions, definition);
}

void store_writer_set_document(struct store_writer *writer, const char *name, const char *text)
{
    writer_string(&writer->documents, name);
    writer_string(&writer->documents, text);
}

static size_t pending_bytes(const struct store_writer *writer)
{
    return writer->events.size + writer->definitions.size + writer->documents.size;
}

bool store_writer_is_busy(const struct store_writer *writer)
{
    return pending_bytes(writer) < writer->backlog_bytes && syncer_has_connection(writer->syncer);
}

bool store_writer_is_due(const struct store_writer *writer)
{
    return pending_bytes(writer) >= writer->batch_bytes && !store_writer_is_busy(writer);
}

static bool execute(struct store_writer *writer, sqlite3_stmt *statement, struct error *err)
{
    bool done = sqlite3_step(statement) == SQLITE_DONE || database_fail(writer->db, err);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return done;
}

static bool insert_definitions(struct store_writer *writer, struct error *err)
{
    if (writer->definitions.size == 0)
        return true;
    sqlite3_bind_blob64(writer->insert_definitions, 1, writer->definitions.data,
                        writer->definitions.size, SQLITE_STATIC);
    return execute(writer, writer->insert_definitions, err);
}

static bool insert_events(struct store_writer *writer, uint64_t *last_seq, struct error *err)
{
    struct reader events = writer_contents(&writer->events);
    while (events.left > 0) {
        const uint8_t *row = events.next;
        int count = 0;
        for (; events.left > 0 && events.next - row < ROW_BYTES; count++)
            reader_block(&events);
        *last_seq += count;
        sqlite3_bind_int64(writer->insert_events, 1, (sqlite3_int64)*last_seq);
        sqlite3_bind_int(writer->insert_events, 2, count);
        sqlite3_bind_blob64(writer->insert_events, 3, row, events.next - row, SQLITE_STATIC);
        if (!execute(writer, writer->insert_events, err))
            return false;
    }
    return true;
}

static bool replace_documents(struct store_writer *writer, struct error *err)
{
    struct reader documents = writer_contents(&writer->documents);
    while (documents.left > 0) {
        sqlite3_bind_text(writer->replace_document, 1, reader_string(&documents), -1,
                          SQLITE_STATIC);
        sqlite3_bind_text(writer->replace_document, 2, reader_string(&documents), -1,
                          SQLITE_STATIC);
        if (!execute(writer, writer->replace_document, err))
            return false;
    }
    return true;
}

static bool write_transaction(struct store_writer *writer, struct error *err)
{
    if (writer->events.failed || writer->definitions.failed || writer->documents.failed)
        return error_out_of_memory(err);
    uint64_t last_seq = writer->last_seq;
    if (database_run(writer->db, "BEGIN", err) && insert_definitions(writer, err) &&
        insert_events(writer, &last_seq, err) && replace_documents(writer, err) &&
        database_run(writer->db, "COMMIT", err)) {
        writer->last_seq = last_seq;
        return true;
    }
    /* Some failures have rolled back already, and then this one does nothing. */
    sqlite3_exec(writer->db, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

static void empty_buffer(struct writer *buffer)
{
    if (buffer->capacity > KEPT_BUFFER_BYTES)
        writer_free(buffer);
    writer_rewind(buffer, 0);
}

static bool finish_commit(struct store_writer *writer, bool written, struct error *err)
{
    empty_buffer(&writer->events);
    empty_buffer(&writer->definitions);
    empty_buffer(&writer->documents);
    return written || error_wrap(err, "cannot store the results");
}

/* Bytes are on the disk twice while they move from the log to the database, in pages that are not
 * quite full. */
static uint64_t disk_bytes_for(size_t bytes)
{
    return 2 * (bytes + bytes / 4 + TABLE_UPKEEP_BYTES);
}

static bool claim_space(struct store_writer *writer, struct error *err)
{
    int64_t pages;
    if (!database_select_integer(writer->db, "PRAGMA page_count", &pages, err))
        return false;
    writer->closing_bytes = MAX_OF(writer->closing_bytes, writer->documents.size);
    uint64_t used_bytes =
        (uint64_t)pages * PAGE_BYTES + capture_file_log_bytes(writer->path) + LOG_INDEX_BYTES;
    return store_claim(writer->store, &writer->id,
                       used_bytes + disk_bytes_for(pending_bytes(writer)) +
                           disk_bytes_for(writer->closing_bytes),
                       err);
}

bool store_writer_commit(struct store_writer *writer, struct error *err)
{
    bool written = syncer_take_connection(writer->syncer, err) && claim_space(writer, err) &&
                   write_transaction(writer, err);
    if (written)
        syncer_note_commit(writer->syncer);
    return finish_commit(writer, written, err);
}

bool store_writer_commit_last(struct store_writer *writer, struct error *err)
{
    if (!syncer_finish(writer->syncer, err))
        return finish_commit(writer, false, err);
    bool written = write_transaction(writer, err);
    if (!written && err->kind == ERR_TOO_LARGE) {
        store_release_reserve(writer->store);
        written = write_transaction(writer, err);
    }
    return finish_commit(writer, written, err);
}
