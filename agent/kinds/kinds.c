#include "agent/kinds/kinds.h"

#include "agent/kinds/arguments/arguments.h"
#include "agent/support/nearest.h"

/* Each is defined in the folder of its name, or in `heap`. */
extern const struct kind trace_kind, stacks_kind, cpu_kind, exceptions_kind, allocations_kind,
    contention_kind, gc_kind, requests_kind, locals_kind, counters_kind, heap_kind, objects_kind,
    statics_kind, tasks_kind;

const struct kind *const all_kinds[] = {
    &requests_kind,    &arguments_kind,  &locals_kind,   &trace_kind,
    &stacks_kind,      &tasks_kind,      &cpu_kind,      &heap_kind,
    &objects_kind,     &statics_kind,    &gc_kind,       &exceptions_kind,
    &allocations_kind, &contention_kind, &counters_kind, NULL,
};

const struct kind *kinds_find(const char *name)
{
    const struct kind *const *kind = all_kinds;
    while (*kind && strcmp((*kind)->name, name) != 0)
        kind++;
    return *kind;
}

bool kinds_suggest(struct error *err, const char *typed)
{
    const char *names[COUNT_OF(all_kinds) - 1];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = all_kinds[i]->name;
    return nearest_suggest(err, typed, names, COUNT_OF(names));
}
