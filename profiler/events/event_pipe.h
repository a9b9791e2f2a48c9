/* The runtime's own events, through EventPipe sessions that have no buffer and no file: each event
 * is handed to a callback on the thread that raised it. */
#pragma once

#include "profiler/runtime/com.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/base/reader.h"

/* One session of the provider Microsoft-Windows-DotNETRuntime. An event comes once for each session
 * that enables it, so no two may share a keyword. It must be static. */
struct event_source {
    uint64_t keywords;
    uint32_t level;
    uint32_t event_ids[2]; /* those to deliver; 0 is none */
    /* On the app's thread, in any mode. It may still be called after the last release. */
    void (*deliver)(uint32_t event_id, struct reader payload);

    /* Private. */
    _Atomic uint32_t user_count;
    uint64_t session;
    struct error failure; /* why there is none */
    bool is_listed;
    struct event_source *next;
};

/* Control thread. Users are counted: the first starts the session, and the last stops it. */
MUST_USE bool event_pipe_acquire(struct event_source *source, struct error *err);
void event_pipe_release(struct event_source *source);
/* False while a session is still starting or stopping, so that the library must stay loaded. */
MUST_USE bool event_pipe_finish_changes(struct error *err);

/* The runtime's callback, without the arguments that follow these. */
hresult event_pipe_on_event(void *self, uintptr_t provider, uint32_t event_id, uint32_t version,
                            uint32_t metadata_size, const uint8_t *metadata, uint32_t size,
                            const uint8_t *payload);
