#include "agent/store/database.h"

#include "profiler/shared/base/writer.h"

#include <errno.h>

enum {
    BUSY_TIMEOUT_MS = 5000 /* the last connection to close locks the file while it tidies up */
};

bool database_open(const char *path, bool immutable, sqlite3 **db, struct error *err)
{
    struct writer uri = {0};
    writer_text(&uri, "file:");
    for (const char *c = path; *c; c++)
        writer_format(&uri, "%%%02x", (unsigned char)*c);
    writer_string(&uri, immutable ? "?immutable=1" : "");
    if (uri.failed) {
        writer_free(&uri);
        return error_out_of_memory(err);
    }
    int access = immutable ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    int result = sqlite3_open_v2((const char *)uri.data, db,
                                 access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    writer_free(&uri);
    if (result != SQLITE_OK)
        return database_fail(*db, err);
    sqlite3_busy_timeout(*db, BUSY_TIMEOUT_MS);
    return true;
}

bool database_run(sqlite3 *db, const char *sql, struct error *err)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(db, err);
}

bool database_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement, struct error *err)
{
    return sqlite3_prepare_v2(db, sql, -1, statement, NULL) == SQLITE_OK || database_fail(db, err);
}

bool database_select_integer(sqlite3 *db, const char *sql, int64_t *value, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    bool found = database_prepare(db, sql, &statement, err) &&
                 (sqlite3_step(statement) == SQLITE_ROW || database_fail(db, err));
    *value = found ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return found;
}

bool database_fail_for_errno(int error_number, struct error *err)
{
    if (error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG)
        return error_set(err, ERR_TOO_LARGE,
                         "the data folder has no room (%s); delete captures or free some space",
                         strerror(error_number));
    return error_set(err, error_number == ENOENT ? ERR_NOT_FOUND : ERR_INTERNAL, "%s",
                     strerror(error_number));
}

bool database_fail(sqlite3 *db, struct error *err)
{
    int last_errno = errno;
    switch (sqlite3_errcode(db)) {
    case SQLITE_FULL:
        return database_fail_for_errno(ENOSPC, err);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        /* SQLite does not note the system's reason when a COMMIT fails. */
        return database_fail_for_errno(
            sqlite3_system_errno(db) ? sqlite3_system_errno(db) : last_errno, err);
    case SQLITE_ERROR: /* our statements are fixed, so a table is missing */
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return error_set(err, ERR_DAMAGED, "the file is damaged (%s)", sqlite3_errmsg(db));
    default:
        return error_set(err, ERR_INTERNAL, "%s", sqlite3_errmsg(db));
    }
}
