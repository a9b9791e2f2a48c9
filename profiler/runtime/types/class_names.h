/* The names of the runtime's classes, cached. Nothing is loaded, so it works in every mode. One
 * thread of ours at a time, without modules_lock. A zeroed cache is empty. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/runtime/lookup.h"
#include "profiler/shared/base/arena.h"

struct named_class {
    const char *name; /* as in C#, with its type arguments */
    uint64_t name_hash;
    const char *path; /* the same without them; "" for an array or a type made at run time */
    const char *assembly;
    const char *namespace_name, *own_name; /* as in the metadata */
    bool overrides_message;                /* it declares get_Message */
    const struct named_class *parent;      /* NULL for System.Object */
};

struct class_names {
    struct lookup by_class;
    struct arena lasting, passing;
};

/* The class must be safe from unloading. Never NULL; it lives until the next call. */
const struct named_class *class_names_find(struct class_names *names, class_id id);

void class_names_free(struct class_names *names);
