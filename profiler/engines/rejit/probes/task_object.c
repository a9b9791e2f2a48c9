#include "profiler/engines/rejit/probes/task_object.h"

#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/rows.h"

#include <stdatomic.h>

enum {
    MAX_TASK_FIELDS = 32
};

static class_id task_class;
static uint32_t id_offset, state_offset;

static class_id parent_of(class_id type)
{
    return *(const class_id *)(type + METHOD_TABLE_PARENT_OFFSET);
}

/* 0 if there is no such field. */
static uint32_t offset_of(class_id type, uint32_t field)
{
    struct field_offset fields[MAX_TASK_FIELDS];
    uint32_t count = 0, size;
    if (!hr_succeeded(RUNTIME_CALL(GetClassLayout, type, fields, MAX_TASK_FIELDS, &count, &size)))
        return 0;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_TASK_FIELDS); i++)
        if (fields[i].field_token == field)
            return fields[i].offset;
    return 0;
}

static bool knows_parents(class_id type)
{
    runtime_module_id module;
    uint32_t token;
    class_id parent = 0;
    return hr_succeeded(
               RUNTIME_CALL(GetClassIDInfo2, type, &module, &token, &parent, 0, NULL, NULL)) &&
           parent != 0 && parent_of(type) == parent && parent_of(parent) == 0;
}

bool task_object_learn(struct error *err)
{
    if (task_class)
        return true;
    const struct module *core = modules_core();
    const struct metadata *md = core->metadata;
    uint32_t token = metadata_find_type(md, TABLE_TYPE_DEF, 0, "System.Threading.Tasks", "Task");
    class_id type = 0;
    if (token && runtime_prepare_thread_for_loading() &&
        hr_succeeded(
            RUNTIME_CALL(GetClassFromTokenAndTypeArgs, core->runtime_id, token, 0, NULL, &type))) {
        id_offset = offset_of(type, metadata_find_field(md, token, "m_taskId"));
        state_offset = offset_of(type, metadata_find_field(md, token, "m_stateFlags"));
    }
    if (id_offset == 0 || state_offset == 0 || !knows_parents(type) ||
        !self_checks_pass(ASSUMED_TASK_STATES))
        return error_set(err, ERR_UNSUPPORTED,
                         "this runtime's Task is not of the form that we know");
    task_class = type;
    return true;
}

bool task_object_is_task(const void *object)
{
    class_id type = *(const class_id *)object;
    while (type != 0 && type != task_class)
        type = parent_of(type);
    return type != 0;
}

static uint32_t load(const void *task, uint32_t offset)
{
    return atomic_load((const _Atomic uint32_t *)((uintptr_t)task + offset));
}

uint32_t task_object_id(const void *task)
{
    return load(task, id_offset);
}

enum task_state task_object_state(const void *task)
{
    uint32_t flags = load(task, state_offset);
    if (flags & (TASK_STATE_FAULTED | TASK_STATE_CANCELED))
        return TASK_FAILED;
    return flags & TASK_STATE_RAN_TO_COMPLETION ? TASK_SUCCEEDED : TASK_PENDING;
}
