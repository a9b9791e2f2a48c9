/* Writes one capture's file. What is added waits in memory, and a commit stores all of it or none.
 * What was committed survives the agent's death, and about a second later a crash of the machine.
 * One thread at a time. Lack of space, on the disk or within the store's limit, is ERR_TOO_LARGE.
 */
#pragma once

#include "agent/store/store.h"
#include "profiler/shared/base/reader.h"

struct store_writer;

/* Makes a new capture, in a file that only its owner can read. */
MUST_USE struct store_writer *store_writer_create(struct store *store,
                                                  const struct capture_owner *owner,
                                                  struct capture_id *id, struct error *err);
void store_writer_close(struct store_writer *writer); /* accepts NULL; does not commit */

/* Events are numbered from 1. A reader that sees an event sees the definitions added before it. */
void store_writer_add_event(struct store_writer *writer, struct reader event);
void store_writer_add_definition(struct store_writer *writer, struct reader definition);
/* Replaces any document of that name. */
void store_writer_set_document(struct store_writer *writer, const char *name, const char *text);

/* Whether a commit would have to wait for the disk, while there is room to go on adding. */
bool store_writer_is_busy(const struct store_writer *writer);
/* Whether enough is waiting that it should be committed before more is added. */
bool store_writer_is_due(const struct store_writer *writer);

/* Nothing is pending afterwards, even if it fails. */
MUST_USE bool store_writer_commit(struct store_writer *writer, struct error *err);
/* The same for the closing documents, which may use the space that other commits leave for them.
 * It waits for the disk, and no reader sees them before the whole capture is there. */
MUST_USE bool store_writer_commit_last(struct store_writer *writer, struct error *err);
