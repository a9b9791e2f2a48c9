#include "profiler/events/event_pipe.h"

#include "profiler/os/own_thread.h"
#include "profiler/os/worker.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"

#include <stdatomic.h>

enum {
    TIMEOUT_MS = 5000 /* half of the agent's, for a reply */
};

static const uint16_t runtime_provider_name[] = u"Microsoft-Windows-DotNETRuntime";

static struct event_source *_Atomic first_source; /* the list only grows */

/* Starting or stopping a session takes a lock that the app may hold for ever. So this thread does
 * it, and the control thread waits only so long. It is left running only if that wait ran out. */
static struct worker keeper = WORKER_INITIALIZER;

/* What the keeper hands to a throw-away thread, which it then waits for. */
static struct event_source *one_shot_source;
static hresult one_shot_result;

static void start_session(void)
{
    const struct provider_config provider = {runtime_provider_name, one_shot_source->keywords,
                                             one_shot_source->level, NULL};
    one_shot_result =
        RUNTIME_CALL(EventPipeStartSession, 1, &provider, false, &one_shot_source->session);
}

static void stop_session(void)
{
    one_shot_result = RUNTIME_CALL(EventPipeStopSession, one_shot_source->session);
}

/* Starting or stopping a session runs managed code, which makes the thread a managed one for good.
 * From then on the runtime refuses it most of the profiling interface. */
static bool run_on_one_shot_thread(void (*work)(void), struct event_source *source,
                                   struct error *err)
{
    pthread_t thread;
    one_shot_source = source;
    if (!own_thread_start(&thread, "clrprobe-once", work, err))
        return false;
    pthread_join(thread, NULL);
    return true;
}

static bool open_session(struct event_source *source, struct error *err)
{
    if (!event_mask_acquire(MASK_EVENT_PIPE, err))
        return false;
    if (run_on_one_shot_thread(start_session, source, err)) {
        if (hr_succeeded(one_shot_result))
            return true;
        error_set(err, ERR_UNSUPPORTED,
                  "the runtime refused an EventPipe session (0x%08x); it allows 64 at once, so "
                  "stop other tracing tools",
                  (unsigned)one_shot_result);
    }
    source->session = 0;
    event_mask_release(MASK_EVENT_PIPE);
    return false;
}

/* If no thread can be had, the session runs on unheard until the next pass. */
static void close_session(struct event_source *source)
{
    if (!run_on_one_shot_thread(stop_session, source, &source->failure))
        return;
    source->session = 0;
    event_mask_release(MASK_EVENT_PIPE);
}

static void keep_sessions(void)
{
    while (worker_begin_pass(&keeper, WORKER_NEVER)) {
        for (struct event_source *source = first_source; source; source = source->next) {
            if (source->user_count > 0 && !source->session)
                open_session(source, &source->failure);
            else if (source->user_count == 0 && source->session)
                close_session(source);
        }
        worker_end_pass(&keeper);
    }
}

bool event_pipe_finish_changes(struct error *err)
{
    if (!worker_is_running(&keeper))
        return true;
    if (!worker_await_unless_overdue(&keeper, clock_deadline_ns(TIMEOUT_MS)))
        return error_set(
            err, ERR_UNSUPPORTED,
            "the app has not let an EventPipe session start or stop for %d s; one of its "
            "threads may be stuck in an EventListener, which a `stacks` capture would show",
            TIMEOUT_MS / 1000);
    worker_stop(&keeper);
    return true;
}

static bool change_sessions(struct error *err)
{
    if (!worker_is_running(&keeper) &&
        !worker_start(&keeper, "clrprobe-events", keep_sessions, err))
        return false;
    return event_pipe_finish_changes(err);
}

bool event_pipe_acquire(struct event_source *source, struct error *err)
{
    if (event_mask_vendor_has(MASK_EVENT_PIPE) || chained.has_event_session)
        return error_set(err, ERR_UNSUPPORTED,
                         "the chained profiler listens to the runtime's events too, and each of us "
                         "would count those of the other; switch off its profiling of allocations "
                         "and locks, or use that");
    if (!source->is_listed) {
        source->next = first_source;
        first_source = source;
        source->is_listed = true;
    }
    if (source->user_count++ > 0)
        return true;
    if (change_sessions(err)) {
        if (source->session)
            return true;
        *err = source->failure;
    }
    event_pipe_release(source);
    return false;
}

void event_pipe_release(struct event_source *source)
{
    struct error ignored;
    if (--source->user_count == 0)
        change_sessions(&ignored);
}

/* The events of another profiler's sessions come to us as well. */
static bool is_the_runtime(uintptr_t provider)
{
    static _Atomic uintptr_t known;
    uint16_t name[2 * COUNT_OF(runtime_provider_name)] = {0}; /* an exact fit is refused */
    uint32_t length = 0;
    if (provider == known)
        return true;
    if (!hr_succeeded(
            RUNTIME_CALL(EventPipeGetProviderInfo, provider, COUNT_OF(name), &length, name)) ||
        memcmp(name, runtime_provider_name, sizeof runtime_provider_name) != 0)
        return false;
    known = provider;
    return true;
}

hresult event_pipe_on_event(void *self, uintptr_t provider, uint32_t event_id, uint32_t version,
                            uint32_t metadata_size, const uint8_t *metadata, uint32_t size,
                            const uint8_t *payload)
{
    (void)self, (void)version, (void)metadata_size, (void)metadata;
    for (const struct event_source *source = first_source; source; source = source->next)
        for (size_t i = 0; i < COUNT_OF(source->event_ids); i++)
            if (event_id != 0 && event_id == source->event_ids[i] && is_the_runtime(provider))
                source->deliver(event_id, reader_of(payload, size));
    return HR_OK;
}
