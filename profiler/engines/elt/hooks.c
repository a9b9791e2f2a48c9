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
    const struct point *point = entry->site->point;
    struct argument_ranges ranges;
    uint32_t size = sizeof ranges;
    if (!hr_succeeded(RUNTIME_CALL(GetFunctionEnter3Info, entry->site->function, entry->info,
                                   &entry->frame_info, &size, &ranges)) ||
        ranges.count < (uint32_t)point->parameter_count + point->has_this)
        return false;
    const struct value_range *parameters = ranges.at + ranges.count - point->parameter_count;
    entry->addresses[0] = point->has_this ? ranges.at[0].start : NULL;
    for (uint32_t i = 0; i < point->parameter_count; i++)
        entry->addresses[1 + i] = parameters[i].start;
    return true;
}

NEVER_INLINE static void take_callers(struct app_thread *thread, const struct hook_info *info)
{
    struct snapshot snapshot;
    callers_give(thread, frames_find_callers(info, snapshot.storage, COUNT_OF(snapshot.storage)));
}

/* On its last try a watch waits only for callers, and is done once it has them. */
static void show_beginning(struct visit *visit, const struct hook_info *info)
{
    while (watches_call_begins(visit) != PROBE_DONE && visit->wants_callers) {
        take_callers(visit->thread, info);
        visit->wants_callers = false;
    }
}

static void keep_type_arguments(const struct visit *visit)
{
    uintptr_t *kept = kept_type_arguments[invocation_index(visit->invocation->id)].at;
    kept[0] = 0;
    if (visit->frame.type_arguments)
        memcpy(kept, visit->frame.type_arguments, visit->point->type_argument_count * sizeof *kept);
}

/* Returns an invocation if some capture wants to see the call's end. */
NEVER_INLINE static struct invocation *begin_call(struct app_thread *thread,
                                                  const struct entry *entry, uint32_t dismissed)
{
    const struct point *point = entry->site->point;
    struct site_type_arguments storage;
    struct visit visit = shadow_stack_visit(thread, point);
    visit.progress.done_slots = dismissed;
    visit.frame.type_arguments = site_find_type_arguments(entry->site, entry->frame_info, &storage);
    visit.frame.self = entry->addresses[0];
    visit.frame.parameters = entry->addresses + 1;

    app_thread_enter(thread);
    show_beginning(&visit, entry->info);
    app_thread_leave(thread);
    values_hurry();
    if (visit.invocation && visit.invocation->slots == 0) {
        invocation_close(visit.invocation);
        return NULL;
    }
    if (visit.invocation && point->type_argument_count > 0)
        keep_type_arguments(&visit);
    return visit.invocation;
}

NEVER_INLINE static struct invocation *
read_and_begin(struct app_thread *thread, const struct site *site, const struct hook_info *info)
{
    struct entry entry;
    entry.site = site;
    entry.info = info;
    uint32_t dismissed = 0;
    return find_arguments(&entry) &&
                   !watches_dismiss(site->point, thread, entry.addresses, &dismissed)
               ? begin_call(thread, &entry, dismissed)
               : NULL;
}

static void on_enter(const struct site *site, const struct hook_info *info)
{
    OVERHEAD_UNTIL_RETURN(site->point->armed);
    struct app_thread *thread = app_thread_current();
    if (!thread || !thread->shadow.is_ready)
        thread = prepare_thread();
    if (!thread)
        return;
    struct shadow_call call = {.place = frames_place_of_call(info), .point = site->point};
    if (recursion_look_is_due(thread, call.place))
        recursion_look_in_hook(thread, site->function, call.place);
    if (site->point->armed == 0)
        return;
    shadow_stack_drop_dead(thread, call.place);

    /* Finding the arguments is most of a hook's cost, and a mere callee in a tree needs none. */
    uint32_t depth = thread->trail.depth;
    if (!site->point->callees || !watches_place_callee(site->point, thread))
        call.invocation = read_and_begin(thread, site, info);
    call.trail_mark = trail_mark(&thread->trail, depth);
    if (call.invocation || call.trail_mark != 0)
        shadow_stack_push(thread, call);
}

/* NULL unless some capture wants the call's outcome. */
static struct invocation *leave(const struct site *site, const struct hook_info *info)
{
    struct app_thread *thread = shadow_stack_busy_thread();
    return thread ? shadow_stack_pop(thread, frames_place_of_call(info), site->point) : NULL;
}

NEVER_INLINE static void end_call(const struct site *site, const struct hook_info *info,
                                  struct invocation *invocation)
{
    struct visit visit = shadow_stack_visit(app_thread_current(), site->point);
    visit.invocation = invocation;
    const uintptr_t *kept = kept_type_arguments[invocation_index(invocation->id)].at;
    if (site->point->type_argument_count > 0 && kept[0] != 0)
        visit.frame.type_arguments = kept;
    struct value_range result;
    uintptr_t frame_info;
    if (site->point->has_result && hr_succeeded(RUNTIME_CALL(GetFunctionLeave3Info, site->function,
                                                             info, &frame_info, &result)))
        visit.frame.result = result.start;
    shadow_stack_end_call(&visit);
}

static void on_leave(const struct site *site, const struct hook_info *info)
{
    OVERHEAD_UNTIL_RETURN(site->point->armed);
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
    struct visit visit = shadow_stack_visit(app_thread_current(), site->point);
    visit.invocation = invocation;
    visit.frame.result_is_handed_on = site->point->has_result;
    shadow_stack_end_call(&visit);
}

/* The runtime takes these bits only now, so they are held for good. */
bool hooks_install(void)
{
    struct error ignored;
    kept_type_arguments = pages_map(INVOCATION_COUNT * sizeof *kept_type_arguments);
    return kept_type_arguments && masks_acquire(MASK_FUNCTION_ARGUMENTS, &ignored) &&
           masks_acquire(MASK_FUNCTION_RESULT, &ignored) &&
           masks_acquire(MASK_FRAME_INFO, &ignored) &&
           hr_succeeded(RUNTIME_CALL(SetEnterLeaveFunctionHooks3WithInfo, on_enter, on_leave,
                                     on_tail_call)) &&
           hr_succeeded(RUNTIME_CALL(SetFunctionIDMapper2, window_map_function, NULL));
}
