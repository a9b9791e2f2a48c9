/* The probes of the watches of exits and of throws. */
#include "profiler/calls/attempt.h"
#include "profiler/calls/overhead.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/shared/wire/records.h"
#include "profiler/values/layouts/shape.h"

/* Returns the site's index. */
static uint32_t take_slots(struct probe_hit *hit, const void *const *slots)
{
    const struct method_context *method = hit->method;
    const struct watch *watch = method->shape->watch;
    const void *const *values = attempt_take_type_arguments(hit, slots + 1);
    uint32_t site = (uint32_t)(uintptr_t)values[watch->variable_count];
    hit->frame.thread = slots[0];
    hit->frame.self = method->has_this ? values[0] : NULL;
    hit->frame.parameters = values + method->has_this;
    hit->frame.presences = watch->sites[site].presences;
    return site;
}

PROBE(probe_exit_site)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    uint64_t id = method->has_state_machine ? 0 : *call & ~(CALL_TRACE_MARK | CALL_IS_AWAITING);
    if (id == 0 && !method->has_state_machine)
        return progress_done(progress);
    struct probe_hit hit = attempt_begin(method, progress);
    if (!hit.thread)
        return attempt_register_thread(&hit, progress);
    uint32_t site = take_slots(&hit, slots);
    hit.place = (uintptr_t)progress;
    app_thread_enter(hit.thread);
    enum probe_reply reply = call_captures_keep_locals(&hit, id, site);
    app_thread_leave(hit.thread);
    return attempt_answer(&hit, progress, reply);
}

PROBE(probe_throw_site)
{
    OVERHEAD_UNTIL_RETURN(method->armed);
    struct probe_hit hit = attempt_begin(method, progress);
    if (!hit.thread || hit.thread->thrown.first_ns == 0)
        return progress_done(progress);
    struct thrown *thrown = &hit.thread->thrown;
    const struct throw_part part = {thrown->first_ns, (uintptr_t)progress, take_slots(&hit, slots),
                                    thrown->is_rethrown};
    hit.throw = &part;
    thrown->has_values = true;
    app_thread_enter(hit.thread);
    enum probe_reply reply = call_captures_call_begins(&hit);
    app_thread_leave(hit.thread);
    return attempt_answer(&hit, progress, reply);
}
