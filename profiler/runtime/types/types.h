/* Describes a type, given the runtime's handle for it or its place in a signature. The caller holds
 * modules_lock, or has pinned the modules. Only the layout thread may describe a signature or a
 * struct, since that loads types. Descriptions live in the arena and are never NULL.
 *
 * Loading a type can load assemblies, which runs the app's resolve handlers. So a reference type in
 * a signature is only named: System.__Canon stands in for it, which gives a struct the same layout.
 */
#pragma once

#include "profiler/runtime/modules.h"
#include "profiler/shared/base/arena.h"
#include "profiler/shared/image/signature.h"

enum type_storage {
    STORED_UNKNOWN, /* `problem` says why */
    STORED_BY_REFERENCE,
    STORED_IN_PLACE,
    STORED_AS_POINTER,
    STORED_AS_BYREF,
};

struct type_arguments {
    uint32_t count;
    const struct type *const *at;
};

struct type {
    enum type_storage storage;
    const char *name, *problem;
    class_id id; /* 0 for a pointer, a byref, or a reference type from a signature */
    bool exact;  /* `id` is that of this very type, with no stand-in among its arguments */
    bool collectible;

    const struct module *module; /* NULL for an array, and for a type made at run time */
    uint32_t token;
    struct type_arguments arguments;
    const struct type *element; /* of an array with an id, or of a byref */
};

/* Where a signature is written, and what its generic parameters stand for. */
struct type_scope {
    const struct module *module;
    struct type_arguments of_type, of_method;
};

const struct type *type_of_class(struct arena *arena, class_id id);
const struct type *type_of_signature(struct arena *arena, const struct type_scope *scope,
                                     struct reader signature);
/* The struct that the scope's module defines as `token`, with the scope's type arguments. */
const struct type *type_of_struct(struct arena *arena, const struct type_scope *scope,
                                  uint32_t token);
/* NULL for System.Object. */
const struct type *type_parent(struct arena *arena, const struct type *type);

/* Of a type that has a module. For a nested one, that of its outermost type. */
const char *type_namespace(const struct type *type);

bool type_is(const struct type *type, const char *namespace_name, const char *name);

/* A type of CoreLib's namespace System that is not generic, or 0. */
class_id type_core_class(const char *name);
