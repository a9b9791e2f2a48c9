#include "profiler/runtime/internals/loaded_classes.h"

#include "profiler/os/safe_memory.h"
#include "profiler/shared/image/rows.h"

enum {
    MAX_MAP_OFFSET = 1200,
    MAX_CHUNKS = 64,
    FLAGS_MASK = 7,
};

/* The first lies in the module, and has the first rows. */
struct map_chunk {
    uintptr_t next, classes;
    uint32_t count;
};

static size_t map_offset;

static class_id look_up(const struct module *module, size_t offset, uint32_t type)
{
    struct map_chunk chunk = {.next = module->runtime_id + offset};
    uint32_t row = token_row(type);
    for (int i = 0; i < MAX_CHUNKS && peek(chunk.next, &chunk, sizeof chunk); i++) {
        if (row < chunk.count)
            return peek_word(chunk.classes + row * sizeof(class_id)) & ~(class_id)FLAGS_MASK;
        row -= chunk.count;
    }
    return 0;
}

bool loaded_classes_prove(class_id object_class)
{
    const struct module *core = modules_core();
    uint32_t object = metadata_find_type(core->metadata, TABLE_TYPE_DEF, 0, "System", "Object");
    for (size_t offset = sizeof(void *); !map_offset && offset < MAX_MAP_OFFSET;
         offset += sizeof(void *))
        map_offset = look_up(core, offset, object) == object_class ? offset : 0;
    return map_offset;
}

class_id loaded_classes_find(const struct module *module, uint32_t type)
{
    return look_up(module, map_offset, type);
}
