/* The thread that waits for the disk on behalf of one capture's writer. It syncs SQLite's log every
 * second, and folds a long log into the database in an order that a crash cannot damage. Only the
 * store includes this, and only the writer's thread calls it. */
#pragma once

#include "agent/store/store.h"

#include <sqlite3.h>
#include <stddef.h>

struct syncer;

/* `db` is in WAL mode, and neither syncs nor checkpoints by itself. */
MUST_USE struct syncer *syncer_start(struct store *store, sqlite3 *db, const char *path,
                                     size_t max_log_pages, struct error *err);
/* Accepts NULL. It calls syncer_finish. */
void syncer_destroy(struct syncer *syncer);

/* After each commit. If the log is long, the syncer takes the connection in order to fold it. */
void syncer_note_commit(struct syncer *syncer);
bool syncer_has_connection(struct syncer *syncer);
/* Waits until the connection is the writer's again. Fails if the disk has lost a write. */
MUST_USE bool syncer_take_connection(struct syncer *syncer, struct error *err);

/* Ends the thread. From then on a commit is on the disk before any reader sees it. */
MUST_USE bool syncer_finish(struct syncer *syncer, struct error *err);
