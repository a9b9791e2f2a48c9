#include "profiler/kinds/exceptions/trace_id.h"

#include "profiler/kinds/exceptions/object_fields.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/shared/image/rows.h"
#include "profiler/stacks/thread_names.h"

#include <string.h>

enum {
    PAIR_BYTES = 2 * sizeof(void *),
    TRACE_ID_UNITS = 32,
};

static const uint8_t *id_if_activity(const uint8_t *value)
{
    const struct object_class owner =
        value ? object_fields_class(*(const class_id *)value) : (struct object_class){0};
    return owner.module && metadata_type_is(owner.module->metadata, owner.token,
                                            "System.Diagnostics", "Activity")
               ? object_fields_named(value, "_traceId")
               : NULL;
}

static const uint8_t *id_among(const uint8_t *object, size_t start, size_t end)
{
    const uint8_t *id = NULL;
    for (size_t offset = start; object && !id && offset < end; offset += sizeof(void *))
        id = id_if_activity(object_fields_reference(object, offset));
    return id;
}

/* A map of few values is nothing but references to them and to their keys, and one of up to 16 has
 * an array of such pairs. */
static const uint8_t *id_in_map(const uint8_t *map)
{
    const struct object_class owner = object_fields_class(*(const class_id *)map);
    const char *name = owner.module ? metadata_name(owner.module->metadata, owner.token) : "";
    const uint8_t *pairs = object_fields_named(map, "_keyValues");
    if (object_fields_is_array(pairs, PAIR_BYTES))
        return id_among(pairs, ARRAY_ELEMENTS_OFFSET,
                        ARRAY_ELEMENTS_OFFSET + (size_t)object_fields_length(pairs) * PAIR_BYTES);
    if (!strstr(name, "ElementAsyncLocalValueMap") || name[0] == 'M')
        return NULL;
    uint32_t size = *(const uint32_t *)(owner.id + METHOD_TABLE_BASE_SIZE_OFFSET);
    return id_among(map, OBJECT_FIELDS_OFFSET, size - OBJECT_OVERHEAD_BYTES + OBJECT_FIELDS_OFFSET);
}

struct reader trace_id_of_thread(runtime_thread_id thread)
{
    const uint8_t *managed = self_checks_version_is_tested() ? thread_names_managed(thread) : NULL;
    const uint8_t *map =
        object_fields_named(object_fields_named(managed, "_executionContext"), "m_localValues");
    const uint8_t *id = map ? id_in_map(map) : NULL;
    if (!id || object_fields_length(id) != TRACE_ID_UNITS)
        return (struct reader){0};
    return reader_of(id + OBJECT_FIELDS_OFFSET + STRING_UNITS_OFFSET,
                     TRACE_ID_UNITS * sizeof(uint16_t));
}
