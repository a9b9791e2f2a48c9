#include "profiler/kinds/kinds.h"

/* Each is defined in the folder of its name, or in `heap`. */
extern const struct kind arguments_capture_kind, trace_capture_kind, stacks_capture_kind,
    cpu_capture_kind, exceptions_capture_kind, allocations_capture_kind, contention_capture_kind,
    gc_capture_kind, requests_capture_kind, loads_capture_kind, more_requests_capture_kind,
    heap_capture_kind, objects_capture_kind, statics_capture_kind, tasks_capture_kind;

static const struct kind *const kinds[] = {
    [CAPTURE_ARGUMENTS] = &arguments_capture_kind,
    [CAPTURE_TRACE] = &trace_capture_kind,
    [CAPTURE_STACKS] = &stacks_capture_kind,
    [CAPTURE_CPU] = &cpu_capture_kind,
    [CAPTURE_EXCEPTIONS] = &exceptions_capture_kind,
    [CAPTURE_ALLOCATIONS] = &allocations_capture_kind,
    [CAPTURE_CONTENTION] = &contention_capture_kind,
    [CAPTURE_GC] = &gc_capture_kind,
    [CAPTURE_REQUESTS] = &requests_capture_kind,
    [CAPTURE_LOADS] = &loads_capture_kind,
    [CAPTURE_MORE_REQUESTS] = &more_requests_capture_kind,
    [CAPTURE_LOCALS] = &arguments_capture_kind,
    [CAPTURE_HEAP] = &heap_capture_kind,
    [CAPTURE_OBJECTS] = &objects_capture_kind,
    [CAPTURE_STATICS] = &statics_capture_kind,
    [CAPTURE_TASKS] = &tasks_capture_kind,
};

const struct kind *kinds_find(uint8_t number)
{
    return number < COUNT_OF(kinds) ? kinds[number] : NULL;
}

uint64_t kinds_capabilities(void)
{
    uint64_t capabilities = 0;
    for (size_t number = 0; number < COUNT_OF(kinds); number++)
        capabilities |= kinds[number] ? CAPABILITY_OF_KIND(number) : 0;
    return capabilities;
}
