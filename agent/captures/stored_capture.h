/* One capture, opened for reading from the store. One thread at a time. */
#pragma once

#include "agent/captures/registry.h"
#include "agent/store/store_reader.h"

/* A zeroed one is closed. */
struct stored {
    struct found_capture found;
    struct store_reader *reader;
    const struct kind *kind; /* NULL if a newer agent made it */
};

/* A file too damaged to say what it holds is set aside. Close `stored` either way. */
MUST_USE bool stored_open(struct stored *stored, struct captures *captures, const char *id,
                          struct error *err);
void stored_close(struct stored *stored);

/* Once false, all of the capture can be read. */
bool stored_is_running(const struct stored *stored);
/* As capture_catch_up, if it is running. */
void stored_catch_up(const struct stored *stored, enum recorder_demand demand);

/* The capture as clients see it, or NULL. Adds its stored size to *size_bytes, unless NULL. */
json_t *stored_capture(struct stored *stored, size_t *size_bytes, struct error *err);

/* Folds the logs that a killed agent left into their files, and removes the captures that it had
 * not yet armed. Call it before any capture is started. */
void stored_recover_all(struct store *store);
