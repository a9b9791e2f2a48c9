/* Follows references between assemblies as the runtime would, but loads nothing, and so runs none
 * of the app's resolve handlers. One that is deployed and not yet loaded is read from its file.
 * Control thread. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/image/ready_to_run.h"
#include "profiler/shared/image/rows.h"

struct module;

struct assembly {
    struct assembly *next;
    const char *name;
    const struct module *module;     /* NULL unless it is loaded */
    const struct metadata *metadata; /* NULL if it is compressed inside a single-file app */
    bool is_precompiled;
    struct ready_to_run image; /* if it is */

    struct inlinings *inlinings; /* one allocation, for precompiled_inliners.c */
};

/* In an assembly without metadata, the token is 0. */
struct definition {
    struct assembly *assembly;
    uint32_t token;
};

/* What is learned is kept from the outermost begin to its end, and the rest is for that time. */
void assemblies_begin(void);
void assemblies_end(void);

/* The first of all, among which are the loaded ones that cannot be unloaded. */
struct assembly *assemblies_first(void);
/* NULL unless it is one of those. */
struct assembly *assemblies_of_module(uintptr_t runtime_id);

/* The TypeDef that a TypeDef or TypeRef stands for. On failure `why`, which may be NULL, gets a
 * clause such as "the assembly A is not deployed". */
MUST_USE bool assemblies_find_type(struct assembly *from, uint32_t token, struct definition *out,
                                   struct writer *why);

/* A flag for the caller's use, for each TypeDef and MemberRef. NULL for any other token, and when
 * out of memory. */
bool *assemblies_mark(struct assembly *assembly, uint32_t token);
