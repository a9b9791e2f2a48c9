#include "profiler/kinds/exceptions/object_fields.h"

#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/image/rows.h"

#include <sched.h>

enum {
    MAX_FIELDS = 64,
    TIMEOUT_MS = 1, /* since every collection waits for this thread */
};

static const struct module *find_module(runtime_module_id id)
{
    if (id == modules_core()->runtime_id)
        return modules_core();
    for (int64_t deadline_ns = clock_deadline_ns(TIMEOUT_MS); !modules_try_lock(); sched_yield())
        if (clock_monotonic_ns() >= deadline_ns)
            return NULL;
    const struct module *module = modules_from_runtime_id(id);
    modules_unlock();
    return module;
}

struct object_class object_fields_class(class_id id)
{
    struct object_class found = {.id = id};
    runtime_module_id module = 0;
    uint32_t count;
    if (hr_succeeded(RUNTIME_CALL(GetClassIDInfo2, id, &module, &found.token, &found.parent, 0,
                                  &count, NULL)))
        found.module = find_module(module);
    return found;
}

const uint8_t *object_fields_at(const void *object, const struct object_class *owner,
                                uint32_t field)
{
    struct field_offset layout[MAX_FIELDS];
    uint32_t count = 0, size;
    if (!object || !field ||
        !hr_succeeded(RUNTIME_CALL(GetClassLayout, owner->id, layout, MAX_FIELDS, &count, &size)))
        return NULL;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_FIELDS); i++)
        if (layout[i].field_token == field)
            return object_fields_reference(object, layout[i].offset);
    return NULL;
}

const uint8_t *object_fields_named(const void *object, const char *name)
{
    if (!object)
        return NULL;
    const struct object_class owner = object_fields_class(*(const class_id *)object);
    return owner.module
               ? object_fields_at(object, &owner,
                                  metadata_find_field(owner.module->metadata, owner.token, name))
               : NULL;
}

uint32_t object_fields_length(const uint8_t *object)
{
    return *(const uint32_t *)(object + OBJECT_FIELDS_OFFSET);
}

bool object_fields_is_array(const uint8_t *object, size_t element_bytes)
{
    const uint32_t *flags = object ? *(const uint32_t *const *)object : NULL;
    /* The size of an empty array shows that its elements begin where we expect. */
    return flags && *flags & METHOD_TABLE_HAS_COMPONENTS && (uint16_t)*flags == element_bytes &&
           flags[METHOD_TABLE_BASE_SIZE_OFFSET / sizeof *flags] ==
               ARRAY_ELEMENTS_OFFSET + OBJECT_OVERHEAD_BYTES - OBJECT_FIELDS_OFFSET;
}
