/* Watches garbage collections through COR_PRF_HIGH_BASIC_GC and the suspend callbacks. It never
 * uses COR_PRF_MONITOR_GC, which would switch background collections off for good. */
#pragma once

#include "profiler/capture/capture.h"
#include "profiler/runtime/com.h"
#include "profiler/shared/wire/features.h"

/* Control thread. Users are counted. */
MUST_USE bool collections_acquire(struct error *err);
void collections_release(void);
void collections_read_totals(struct gc_totals *out);

/* It may run while the runtime is suspended, so it must not wait or call the runtime. */
typedef void collection_handler(const struct capture *capture,
                                const struct gc_collection *collection);

/* Control thread, for a user. */
void collections_listen(const struct capture *capture, collection_handler *take);
void collections_stop_listening(const struct capture *capture);
/* Reports a collection that has been in doubt for long enough. Call it now and then. */
void collections_settle(void);

/* The runtime's callbacks. */
hresult collections_on_suspend_started(void *self, uint32_t reason);
hresult collections_on_resume_started(void *self);
hresult collections_on_started(void *self, int32_t count, const int32_t *collected,
                               uint32_t reason);
hresult collections_on_finished(void *self);
