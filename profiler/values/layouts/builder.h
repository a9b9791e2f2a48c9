/* Builds layouts and publishes them in the catalog. Layout thread only, with the modules pinned.
 * A function fails only for lack of memory or of room in the ring, so a later try may work. A type
 * that cannot be read gets a layout that says why. */
#pragma once

#include "profiler/runtime/types/types.h"
#include "profiler/values/reading/layout.h"

/* Start it with `views`, and free `scratch` when done. */
struct builder {
    const struct view *const *views; /* lists, and then NULL */
    struct arena scratch;
    int depth;
};

/* Something that is being built: the memory that it will keep, and whether it refers to anything
 * that an unload evicts. A failure is noted in memory.failed. */
struct draft {
    struct builder *builder;
    struct arena memory;
    bool collectible;
};

void builder_add_class(struct builder *builder, class_id id);
void builder_add_type_name(struct builder *builder, uint64_t key, class_id id);
/* Publishes a layout whose `element` is that of the field. The class is not generic. */
void builder_add_static(struct builder *builder, uint64_t key, class_id id, uint32_t field);
void builder_add_copy(struct builder *builder, uint64_t key, const struct layout *model);

/* The layout of a field, element or variable of this type. Never NULL. */
const struct layout *draft_storage(struct draft *draft, const struct type *type);

/* An enum of this integer type that has the owner's name, and the constants of one of the TypeDefs
 * in the owner's module. */
const struct layout *draft_enum(struct draft *draft, const struct layout *integer,
                                const struct type *owner, uint32_t constants);
