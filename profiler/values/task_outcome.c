#include "profiler/values/task_outcome.h"

#include "profiler/values/reading/items.h"
#include "profiler/values/reading/layout_requests.h"
#include "profiler/values/reading/resolve.h"

static struct value task_at(struct reading *reading, const void *task)
{
    return resolve_object(reading, *(const uintptr_t *)task, true);
}

struct value task_outcome_result(struct reading *reading, const void *task)
{
    static struct field_name result = {.name = "m_result"};
    return value_field(reading, task_at(reading, task), &result);
}

/* A task that is cancelled from outside holds no exception: each await makes one. */
static struct value cancellation(struct reading *reading)
{
    const struct request request = {.kind = REQUEST_CANCELLATION,
                                    .key = lookup_mix(REQUEST_CANCELLATION, 0)};
    const struct layout *layout = lookup_find(&layouts_by_class, request.key);
    return value_of(layout ? layout : layout_requests_ask(reading, &request));
}

struct value task_outcome_exception(struct reading *reading, const void *task)
{
    static struct field_name state = {.name = "m_stateFlags"},
                             extras = {.name = "m_contingentProperties"},
                             its_holder = {.name = "m_exceptionsHolder"},
                             faults = {.name = "m_faultExceptions"},
                             cause = {.name = "m_cancellationException"},
                             exception = {.name = "_exception"};
    struct value object = task_at(reading, task);
    int64_t flags;
    if (!value_integer(reading, value_field(reading, object, &state), &flags))
        return value_of(reading->failure);
    struct value holder = value_field(reading, value_field(reading, object, &extras), &its_holder);
    struct value dispatch_info;
    if (flags & TASK_STATE_FAULTED) {
        struct value list = value_field(reading, holder, &faults);
        dispatch_info = list.layout->kind == LAYOUT_LIST ? value_element(reading, list, 0)
                                                         : value_of(value_surprise(list));
    } else {
        dispatch_info = value_field(reading, holder, &cause);
        if (dispatch_info.layout == &layout_null)
            return cancellation(reading);
    }
    struct value thrown = value_field(reading, dispatch_info, &exception);
    return thrown.layout == &layout_null ? value_of(&layout_unfamiliar) : thrown;
}
