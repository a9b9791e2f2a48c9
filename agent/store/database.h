/* What the writer and the readers of a capture's file share. Only the store includes this.
 *
 * The file is a SQLite database of three tables:
 *   documents(name, body)          JSON text, replaced as the capture goes on
 *   definitions(id, body)          blocks, in the order in which they were made
 *   events(last_seq, count, body)  `count` blocks, the last of which is event `last_seq`
 * A block is a u32 size and that many bytes. */
#pragma once

#include "profiler/shared/base/error.h"

#include <sqlite3.h>
#include <stdint.h>

/* Opens a file that exists. An `immutable` one needs no locks and no files beside it, so it opens
 * even on a full disk. *db is the caller's to close, also after a failure. */
MUST_USE bool database_open(const char *path, bool immutable, sqlite3 **db, struct error *err);

MUST_USE bool database_run(sqlite3 *db, const char *sql, struct error *err);
MUST_USE bool database_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **statement,
                               struct error *err);
MUST_USE bool database_select_integer(sqlite3 *db, const char *sql, int64_t *value,
                                      struct error *err);

/* Turns the connection's last failure into an error, and returns false. Lack of space is
 * ERR_TOO_LARGE, and a damaged file ERR_DAMAGED. */
bool database_fail(sqlite3 *db, struct error *err);

bool database_fail_for_errno(int error_number, struct error *err);
