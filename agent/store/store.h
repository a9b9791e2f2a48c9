/* The folder of results: one file for each capture, named by its id, and all of them together
 * within a size limit. Any thread may call. Lack of space is ERR_TOO_LARGE.
 *
 * The captures of rules may take half of the limit. They are the first to be removed to make room,
 * and nothing else is ever removed for them. */
#pragma once

#include "agent/store/capture_id.h"
#include "agent/store/capture_owner.h"
#include "profiler/shared/base/vector.h"

#include <limits.h>

enum {
    STORE_MIN_BYTES = 1 << 20,
};

struct store;

/* Sets damaged files aside, and removes the oldest captures that `max_bytes` has no room for.
 * Fails with ERR_BUSY while another agent uses `data_dir`. */
MUST_USE struct store *store_open(const char *data_dir, uint64_t max_bytes, struct error *err);
void store_close(struct store *store); /* accepts NULL */

uint64_t store_max_bytes(const struct store *store);
uint64_t store_used_bytes(struct store *store);
void store_path(const struct store *store, const struct capture_id *id, char path[PATH_MAX]);

/* Replaces *id with the newest capture that is older; an empty one stands for the end of time.
 * False if there is none. */
bool store_previous(struct store *store, struct capture_id *id);

/* The same among the captures of one rule or, with NULL, among those of the ordinary list. */
bool store_previous_listed(struct store *store, const char *rule, struct capture_id *id);

struct owned_capture {
    struct capture_id id;
    struct capture_owner owner;
    int64_t ended_ms; /* since 1970; 0 while it is being written */
};

struct owned_captures VECTOR(struct owned_capture);

/* Appends all captures of rules, oldest first. */
void store_list_owned(struct store *store, struct owned_captures *out);
MUST_USE bool store_set_owner(struct store *store, const struct capture_id *id,
                              const struct capture_owner *owner, struct error *err);

/* Fails with ERR_NOT_FOUND unless `text` is the id of a capture, and with ERR_VERSION if its
 * file is in a newer format. Such a file is never opened or removed, and is outside the limit. */
MUST_USE bool store_find(struct store *store, const char *text, struct capture_id *id,
                         struct error *err);

/* Works on a full disk and on a damaged file. */
MUST_USE bool store_remove(struct store *store, const struct capture_id *id, struct error *err);

/* Moves a damaged file to a folder where nothing is ever changed, and logs that. False if it
 * is still being written, or cannot be moved. */
bool store_set_aside(struct store *store, const struct capture_id *id);

/* Whether its writer died before closing it. Opening and closing a reader then tidies it up. */
bool store_was_left_open(struct store *store, const struct capture_id *id);

/* The rest is for store_writer. */

/* Enters a capture that is being written, with an id later than any stored one. */
MUST_USE bool store_begin(struct store *store, const struct capture_owner *owner,
                          struct capture_id *id, struct error *err);
/* Lets its files take `size_bytes` in all, removing the oldest finished captures if need be. */
MUST_USE bool store_claim(struct store *store, const struct capture_id *id, uint64_t size_bytes,
                          struct error *err);
/* From now on it counts with its true size, and may be removed to make room. */
void store_finish(struct store *store, const struct capture_id *id);

/* Waits until the names in the folder are on the disk. Returns an errno, or 0. */
int store_sync_folder(struct store *store);

/* Frees the disk space that is kept back so that captures can be ended properly on a full disk. */
void store_release_reserve(struct store *store);
