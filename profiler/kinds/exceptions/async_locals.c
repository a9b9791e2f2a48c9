#include "profiler/kinds/exceptions/async_locals.h"

#include "profiler/kinds/exceptions/object_fields.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/wire/requests.h"
#include "profiler/stacks/thread_names.h"

#include <string.h>

enum {
    PAIR_BYTES = 2 * sizeof(void *),
    TRACE_ID_UNITS = 32,
};

static void take_value(struct async_locals *found, const uint8_t *value)
{
    const struct object_class owner =
        value ? object_fields_class(*(const class_id *)value) : (struct object_class){0};
    if (!owner.module)
        return;
    if (metadata_type_is(owner.module->metadata, owner.token, "System", "Int64")) {
        uint64_t number = *(const uint64_t *)(value + OBJECT_FIELDS_OFFSET);
        if (request_tag_is_valid(number))
            found->request_tag = MAX_OF(found->request_tag, number);
    }
    const uint8_t *id =
        found->trace_id.left == 0 && metadata_type_is(owner.module->metadata, owner.token,
                                                      "System.Diagnostics", "Activity")
            ? object_fields_named(value, "_traceId")
            : NULL;
    if (id && object_fields_length(id) == TRACE_ID_UNITS)
        found->trace_id = reader_of(id + OBJECT_FIELDS_OFFSET + STRING_UNITS_OFFSET,
                                    TRACE_ID_UNITS * sizeof(uint16_t));
}

static void take_values(struct async_locals *found, const uint8_t *object, size_t start, size_t end)
{
    for (size_t offset = start; offset < end; offset += sizeof(void *))
        take_value(found, object_fields_reference(object, offset));
}

/* A map of few values is nothing but references to them and to their keys, and one of up to 16 has
 * an array of such pairs. */
static void take_map(struct async_locals *found, const uint8_t *map)
{
    const struct object_class owner = object_fields_class(*(const class_id *)map);
    const char *name = owner.module ? metadata_name(owner.module->metadata, owner.token) : "";
    const uint8_t *pairs = object_fields_named(map, "_keyValues");
    if (object_fields_is_array(pairs, PAIR_BYTES)) {
        take_values(found, pairs, ARRAY_ELEMENTS_OFFSET,
                    ARRAY_ELEMENTS_OFFSET + (size_t)object_fields_length(pairs) * PAIR_BYTES);
    } else if (strstr(name, "ElementAsyncLocalValueMap") && name[0] != 'M') {
        uint32_t size = *(const uint32_t *)(owner.id + METHOD_TABLE_BASE_SIZE_OFFSET);
        take_values(found, map, OBJECT_FIELDS_OFFSET,
                    size - OBJECT_OVERHEAD_BYTES + OBJECT_FIELDS_OFFSET);
    }
}

struct async_locals async_locals_of_thread(runtime_thread_id thread)
{
    struct async_locals found = {0};
    const uint8_t *managed = self_checks_version_is_tested() ? thread_names_managed(thread) : NULL;
    const uint8_t *map =
        object_fields_named(object_fields_named(managed, "_executionContext"), "m_localValues");
    if (map)
        take_map(&found, map);
    return found;
}
