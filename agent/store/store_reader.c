#include "agent/store/store_reader.h"

#include "agent/store/capture_file.h"
#include "agent/store/database.h"

#include <stdlib.h>

struct store_reader {
    sqlite3 *db;
    sqlite3_stmt *select_document, *select_definitions, *select_events;
    int64_t last_definition_id;
};

static bool prepare_queries(struct store_reader *reader, struct error *err)
{
    sqlite3 *db = reader->db;
    return database_run(
               db, "PRAGMA query_only = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64",
               err) &&
           database_prepare(db, "SELECT body FROM documents WHERE name = ?",
                            &reader->select_document, err) &&
           database_prepare(db, "SELECT body, id FROM definitions WHERE id > ? ORDER BY id LIMIT 1",
                            &reader->select_definitions, err) &&
           database_prepare(db,
                            "SELECT body, last_seq, count FROM events WHERE last_seq > ? "
                            "ORDER BY last_seq LIMIT 1",
                            &reader->select_events, err);
}

static bool open_file(struct store_reader *reader, const char *path, struct error *err)
{
    if (!database_open(path, !capture_file_has_log(path), &reader->db, err))
        return false;
    /* Closing folds the log into the file, which must not happen to one that we cannot read. */
    sqlite3_db_config(reader->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!prepare_queries(reader, err))
        return false;
    sqlite3_db_config(reader->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return true;
}

struct store_reader *store_reader_open(const char *path, struct error *err)
{
    struct store_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        error_out_of_memory(err);
        return NULL;
    }
    if (!open_file(reader, path, err)) {
        error_wrap(err, "cannot read %s", path);
        store_reader_close(reader);
        return NULL;
    }
    return reader;
}

void store_reader_close(struct store_reader *reader)
{
    if (!reader)
        return;
    sqlite3_finalize(reader->select_document);
    sqlite3_finalize(reader->select_definitions);
    sqlite3_finalize(reader->select_events);
    sqlite3_close(reader->db);
    free(reader);
}

struct row_numbers {
    int64_t key, count;
};

/* Copies the first column of the statement's one row, and the numbers in any others. */
static bool fetch(struct store_reader *reader, sqlite3_stmt *statement, struct writer *body,
                  struct row_numbers *numbers, struct error *err)
{
    writer_rewind(body, 0);
    *numbers = (struct row_numbers){0};
    int result = sqlite3_step(statement);
    bool fetched = result == SQLITE_ROW || result == SQLITE_DONE || database_fail(reader->db, err);
    if (result == SQLITE_ROW) {
        const void *bytes = sqlite3_column_blob(statement, 0);
        writer_bytes(body, bytes, sqlite3_column_bytes(statement, 0));
        int columns = sqlite3_column_count(statement);
        numbers->key = columns > 1 ? sqlite3_column_int64(statement, 1) : 0;
        numbers->count = columns > 2 ? sqlite3_column_int64(statement, 2) : 0;
    }
    sqlite3_reset(statement);
    return fetched && (!body->failed || error_out_of_memory(err));
}

bool store_reader_document(struct store_reader *reader, const char *name, struct writer *text,
                           struct error *err)
{
    struct row_numbers unused;
    sqlite3_bind_text(reader->select_document, 1, name, -1, SQLITE_STATIC);
    return fetch(reader, reader->select_document, text, &unused, err);
}

bool store_reader_definitions(struct store_reader *reader, struct writer *blocks, struct error *err)
{
    struct row_numbers row;
    sqlite3_bind_int64(reader->select_definitions, 1, reader->last_definition_id);
    if (!fetch(reader, reader->select_definitions, blocks, &row, err))
        return false;
    reader->last_definition_id = MAX_OF(reader->last_definition_id, row.key);
    return true;
}

/* Checks that the row holds the events that it claims, and removes those up to `after_seq`. */
static bool trim_row(struct writer *blocks, struct row_numbers row, int64_t after_seq)
{
    if (row.count < row.key - after_seq)
        return false;
    struct reader rest = writer_contents(blocks);
    struct reader wanted = rest;
    for (int64_t seq = row.key - row.count; seq < row.key && !rest.failed; seq++) {
        if (seq == after_seq)
            wanted = rest;
        reader_block(&rest);
    }
    if (rest.failed || rest.left > 0)
        return false;
    memmove(blocks->data, wanted.next, wanted.left);
    writer_rewind(blocks, wanted.left);
    return true;
}

bool store_reader_events(struct store_reader *reader, uint64_t after_seq, struct writer *blocks,
                         struct error *err)
{
    int64_t after = (int64_t)MIN_OF(after_seq, (uint64_t)INT64_MAX);
    struct row_numbers row;
    sqlite3_bind_int64(reader->select_events, 1, after);
    if (!fetch(reader, reader->select_events, blocks, &row, err))
        return false;
    if (row.key > after && !trim_row(blocks, row, after))
        return error_set(err, ERR_DAMAGED, "the file is damaged after event %lld",
                         (long long)after);
    return true;
}

bool store_reader_count_events(struct store_reader *reader, uint64_t *count, struct error *err)
{
    int64_t last_seq;
    bool found =
        database_select_integer(reader->db, "SELECT max(last_seq) FROM events", &last_seq, err);
    *count = (uint64_t)MAX_OF(last_seq, 0);
    return found;
}
