/* One capture, opened for reading from the store. One thread at a time. */
#pragma once

#include "agent/captures/registry.h"
#include "agent/store/store_reader.h"

/* A zeroed one is closed. */
struct stored_capture {
    struct found_capture found;
    struct store_reader *reader;
    const struct kind *kind; /* NULL if a newer agent made it */
};

/* A file too damaged to say what it holds is set aside. Close `stored` either way. */
MUST_USE bool stored_capture_open(struct stored_capture *stored, struct registry *registry,
                                  const char *id, struct error *err);
void stored_capture_close(struct stored_capture *stored);

/* Once false, all of the capture can be read. */
bool stored_capture_is_running(const struct stored_capture *stored);
/* As live_capture_catch_up, if it is running. */
void stored_capture_catch_up(const struct stored_capture *stored, enum demand demand);

/* The capture as clients see it, or NULL. Adds its stored size to *size_bytes, unless NULL. */
json_t *stored_capture_describe(struct stored_capture *stored, size_t *size_bytes,
                                struct error *err);

/* Adds the definitions that it has not given yet. */
MUST_USE bool stored_capture_load_definitions(struct stored_capture *stored,
                                              struct definitions *definitions, struct error *err);

/* Folds the logs that a killed agent left into their files, and removes the captures that it had
 * not yet armed. Call it before any capture is started. */
void stored_capture_recover_all(struct store *store);
