#include "profiler/engines/elt/hooks.h"

#include "profiler/calls/callers.h"
#include "profiler/calls/overhead.h"
#include "profiler/engines/elt/frames_x64.h"
#include "profiler/engines/elt/hook_site.h"
#include "profiler/engines/elt/hook_window.h"
#include "profiler/engines/elt/shadow_stack.h"
#include "profiler/engines/rejit/reconciler/recursion.h"
#include "profiler/os/pages.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/runtime.h"
#include "profiler/stacks/snapshot.h"

#include <errno.h>

/* COR_PRF_FUNCTION_ARGUMENT_INFO. The receiver is first, if there is one. */
struct argument_ranges {
    uint32_t count, total_bytes;
    struct value_range at[2 + PROBE_MAX_SLOTS]; /* the runtime wants room for one that it leaves */
};

struct entry {
    const struct site *site;
    const struct hook_info *info;
    uintptr_t frame_info;
    const void *addresses[1 + PROBE_MAX_SLOTS]; /* the receiver or NULL, then the parameters */
};

/* By invocation, from a call's entry: in a Leave hook the runtime no longer tells reference types
 * apart. The first is 0 if they are not known. */
static struct site_type_arguments *kept_type_arguments;

NEVER_INLINE static struct app_thread *prepare_thread(void)
{
    int saved_errno = errno;
    struct app_thread *thread = app_thread_current_or_new();
    bool prepared = thread && shadow_stack_create(thread);
    errno = saved_errno;
    return prepared ? thread : NULL;
}

static bool find_arguments(struct entry *entry)
{
    const struct method_context *method = entry->site->method;
    struct argument_ranges ranges;
    uint32_t size = sizeof ranges;
    if (!hr_succeeded(RUNTIME_CALL(GetFunctionEnter3Info, entry->site->function, entry->info,
                                   &entry->frame_info, &size, &ranges)) ||
        ranges.count < (uint32_t)method->parameter_count + method->has_this)
        return false;
    const struct value_range *parameters = ranges.at + ranges.count - method->parameter_count;
    entry->addresses[0] = method->has_this ? ranges.at[0].start : NULL;
    for (uint32_t i = 0; i < method->parameter_count; i++)
        entry->addresses[1 + i] = parameters[i].start;
    return true;
}

NEVER_INLINE static void take_callers(struct app_thread *thread, const struct hook_info *info)
{
    struct snapshot snapshot;
    callers_give(thread, frames_find_callers(info, snapshot.storage, COUNT_OF(snapshot.storage)));
}

/* On its last try a capture waits only for callers, and is done once it has them. */
static void show_beginning(struct probe_hit *hit, const struct hook_info *info)
{
    while (call_captures_call_begins(hit) != PROBE_DONE && hit->wants_callers) {
        take_callers(hit->thread, info);
        hit->wants_callers = false;
    }
}

static void keep_type_arguments(const struct probe_hit *hit)
{
    uintptr_t *kept = kept_type_arguments[invocation_index(hit->invocation->id)].at;
    kept[0] = 0;
    if (hit->frame.type_arguments)
        memcpy(kept, hit->frame.type_arguments, hit->method->type_argument_count * sizeof *kept);
}

/* Returns an invocation if some capture wants to see the call's end. */
NEVER_INLINE static struct invocation *begin_call(struct app_thread *thread,
                                                  const struct entry *entry, uint32_t dismissed)
{
    const struct method_context *method = entry->site->method;
    struct site_type_arguments storage;
    struct probe_hit hit = shadow_stack_hit(thread, method);
    hit.progress.done_slots = dismissed;
    hit.frame.type_arguments = site_find_type_arguments(entry->site, entry->frame_info, &storage);
    hit.frame.self = entry->addresses[0];
    hit.frame.parameters = entry->addresses + 1;

    app_thread_enter(thread);
    show_beginning(&hit, entry->info);
    app_thread_leave(thread);
    values_hurry();
    if (hit.invocation && hit.invocation->slots == 0) {
        invocation_close(hit.invocation);
        return NULL;
    }
    if (hit.invocation && method->type_argument_count > 0)
        keep_type_arguments(&hit);
    return hit.invocation;
}

NEVER_INLINE static struct invocation *
read_and_begin(struct app_thread *thread, const struct site *site, const struct hook_info *info)
{
    struct entry entry;
    entry.site = site;
    entry.info = info;
    uint32_t dismissed = 0;
    return find_arguments(&entry) &&
                   !call_captures_prefilter(site->method, thread, entry.addresses, &dismissed)
               ? begin_call(thread, &entry, dismissed)
               : NULL;
}

static void on_enter(const struct site *site, const struct hook_info *info)
{
    OVERHEAD_UNTIL_RETURN(site->method->armed);
    struct app_thread *thread = app_thread_current();
    if (!thread || !thread->shadow.is_ready)
        thread = prepare_thread();
    if (!thread)
        return;
    struct shadow_call call = {.place = frames_place_of_call(info), .method = site->method};
    if (recursion_look_is_due(thread, call.place))
        recursion_look_in_hook(thread, site->function, call.place);
    if (site->method->armed == 0)
        return;
    shadow_stack_drop_dead(thread, call.place);

    /* Finding the arguments is most of a hook's cost, and a mere callee in a tree needs none. */
    uint32_t depth = thread->trace_stack.depth;
    if (!site->method->callees || !call_captures_place_callee(site->method, thread))
        call.invocation = read_and_begin(thread, site, info);
    call.trace_stack_mark = trace_stack_mark(&thread->trace_stack, depth);
    if (call.invocation || call.trace_stack_mark != 0)
        shadow_stack_push(thread, call);
}

/* NULL unless some capture wants the call's outcome. */
static struct invocation *leave(const struct site *site, const struct hook_info *info)
{
    struct app_thread *thread = shadow_stack_busy_thread();
    return thread ? shadow_stack_pop(thread, frames_place_of_call(info), site->method) : NULL;
}

NEVER_INLINE static void end_call(const struct site *site, const struct hook_info *info,
                                  struct invocation *invocation)
{
    struct probe_hit hit = shadow_stack_hit(app_thread_current(), site->method);
    hit.invocation = invocation;
    const uintptr_t *kept = kept_type_arguments[invocation_index(invocation->id)].at;
    if (site->method->type_argument_count > 0 && kept[0] != 0)
        hit.frame.type_arguments = kept;
    struct value_range result;
    uintptr_t frame_info;
    if (site->method->has_result && hr_succeeded(RUNTIME_CALL(GetFunctionLeave3Info, site->function,
                                                              info, &frame_info, &result)))
        hit.frame.result = result.start;
    shadow_stack_end_call(&hit);
}

static void on_leave(const struct site *site, const struct hook_info *info)
{
    OVERHEAD_UNTIL_RETURN(site->method->armed);
    struct invocation *invocation = leave(site, info);
    if (invocation)
        end_call(site, info, invocation);
}

/* The method's frame goes now, and its callee returns in its place, with a hook or without. */
static void on_tail_call(const struct site *site, const struct hook_info *info)
{
    struct invocation *invocation = leave(site, info);
    if (!invocation)
        return;
    struct probe_hit hit = shadow_stack_hit(app_thread_current(), site->method);
    hit.invocation = invocation;
    hit.frame.result_is_handed_on = site->method->has_result;
    shadow_stack_end_call(&hit);
}

/* The runtime takes these bits only now, so they are held for good. */
bool hooks_install(void)
{
    struct error ignored;
    kept_type_arguments = pages_map(INVOCATION_COUNT * sizeof *kept_type_arguments);
    return kept_type_arguments && event_mask_acquire(MASK_FUNCTION_ARGUMENTS, &ignored) &&
           event_mask_acquire(MASK_FUNCTION_RESULT, &ignored) &&
           event_mask_acquire(MASK_FRAME_INFO, &ignored) &&
           hr_succeeded(RUNTIME_CALL(SetEnterLeaveFunctionHooks3WithInfo, on_enter, on_leave,
                                     on_tail_call)) &&
           hr_succeeded(RUNTIME_CALL(SetFunctionIDMapper2, window_map_function, NULL));
}
