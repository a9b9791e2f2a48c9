#include "profiler/runtime/internals/core_class.h"

#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/rows.h"

enum {
    MAX_FIELDS = 32
};

struct core_class core_class_find(const char *namespace_name, const char *name)
{
    const struct module *core = modules_core();
    struct core_class found = {
        .token = metadata_find_type(core->metadata, TABLE_TYPE_DEF, 0, namespace_name, name)};
    if (found.token == 0 ||
        !hr_succeeded(RUNTIME_CALL(GetClassFromTokenAndTypeArgs, core->runtime_id, found.token, 0,
                                   NULL, &found.id)))
        found.id = 0;
    return found;
}

size_t core_class_offset(struct core_class owner, const char *name)
{
    struct field_offset fields[MAX_FIELDS];
    uint32_t count = 0, size;
    if (!owner.id ||
        !hr_succeeded(RUNTIME_CALL(GetClassLayout, owner.id, fields, MAX_FIELDS, &count, &size)))
        return 0;
    uint32_t token = metadata_find_field(modules_core()->metadata, owner.token, name);
    for (uint32_t i = 0; i < MIN_OF(count, MAX_FIELDS); i++)
        if (fields[i].field_token == token)
            return fields[i].offset;
    return 0;
}
