#include "profiler/runtime/types/class_names.h"

#include "profiler/runtime/types/types.h"
#include "profiler/shared/image/names.h"

enum {
    MAX_CACHED = 20000,
    MAX_ANCESTORS = 64,
};

static const struct named_class unknown = {
    .name = "[unknown]", .path = "", .assembly = "", .namespace_name = "", .own_name = ""};

static void fill(struct arena *arena, struct named_class *named, const struct type *type)
{
    *named = unknown;
    named->name = arena_copy_text(arena, type->name);
    for (const char *next = named->name; *next; next++)
        named->name_hash = lookup_mix(named->name_hash, (uint8_t)*next);
    if (!type->module)
        return;
    const struct metadata *md = type->module->metadata;
    struct type_row row;
    struct writer path = {0};
    metadata_type(md, type->token, &row);
    names_type_path(&path, md, type->token);
    named->path = arena_take_text(arena, &path);
    named->assembly = arena_copy_text(arena, type->module->name);
    named->namespace_name = arena_copy_text(arena, row.namespace_name);
    named->own_name = arena_copy_text(arena, row.name);
    named->overrides_message = metadata_find_method(md, type->token, "get_Message");
}

static const struct named_class *describe(struct arena *arena, struct arena *scratch,
                                          const struct type *type)
{
    const struct named_class *first = &unknown, **link = &first;
    for (int i = 0; type && type->id && i < MAX_ANCESTORS; i++) {
        struct named_class *named = arena_allocate(arena, 1, sizeof *named);
        if (!named)
            break;
        fill(arena, named, type);
        *link = named;
        link = &named->parent;
        type = type->element ? NULL : type_parent(scratch, type);
    }
    return first;
}

const struct named_class *class_names_find(struct class_names *names, class_id id)
{
    const struct named_class *named = id ? lookup_find(&names->by_class, id) : &unknown;
    if (named)
        return named;
    const struct lookup_cells *cells = names->by_class.cells;
    struct arena scratch = {0};
    arena_free(&names->passing);

    modules_lock();
    const struct type *type = type_of_class(&scratch, id);
    /* The id of a collectible class may come to mean another. */
    bool lasts = type->id && !type->collectible && (!cells || cells->used < MAX_CACHED);
    named = describe(lasts ? &names->lasting : &names->passing, &scratch, type);
    modules_unlock();

    arena_free(&scratch);
    return !lasts || lookup_add(&names->by_class, id, named, false) ? named : &unknown;
}

void class_names_free(struct class_names *names)
{
    lookup_clear(&names->by_class);
    arena_free(&names->lasting);
    arena_free(&names->passing);
}
