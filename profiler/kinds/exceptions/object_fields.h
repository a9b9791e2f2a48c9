/* Reads an object's fields by their names, with no layout built beforehand. On an app's thread in
 * cooperative mode, where objects stand still. No allocation, but for a module that is new to us.
 */
#pragma once

#include "profiler/runtime/modules.h"

/* The object keeps its classes' modules loaded. */
struct object_class {
    class_id id, parent;
    const struct module *module; /* NULL if it has no metadata, or that could not be had in time */
    uint32_t token;
};

struct object_class object_fields_class(class_id id);

/* Of a Field that the class declares, which holds a reference. NULL for none. */
const uint8_t *object_fields_at(const void *object, const struct object_class *owner,
                                uint32_t field);

/* The same for a field that the object's own class declares. Accepts NULL. */
const uint8_t *object_fields_named(const void *object, const char *name);

/* In one piece, since another thread may be storing it. */
static inline const uint8_t *object_fields_reference(const void *object, size_t offset)
{
    return *(const uint8_t *const volatile *)((const uint8_t *)object + offset);
}

/* Of a string or an array. */
uint32_t object_fields_length(const uint8_t *object);
bool object_fields_is_array(const uint8_t *object, size_t element_bytes);
