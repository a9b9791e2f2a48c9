/* The declared types of a method's values, from the metadata of the loaded modules. What cannot be
 * found out, even for lack of memory, is an open type: no function here gives NULL for a type. */
#pragma once

#include "agent/conditions/known_types.h"
#include "agent/methods/resolve.h"
#include "agent/support/numbering.h"
#include "profiler/shared/base/arena.h"
#include "profiler/shared/image/members.h"

struct type_class;

struct declared {
    enum sort sort;
    const char *name; /* as C# spells it */
    bool nullable;
    bool abstract;                  /* the value is of another type, which may have more members */
    bool unloaded;                  /* open because its assembly is not loaded */
    const struct known_type *known; /* that of the type, or of its nearest known base */
    const struct declared *key, *item;
    const struct declared *base;
    struct type_class *definition; /* or NULL */
    const struct declared *const *arguments;
    uint32_t argument_count;
};

extern const struct declared declared_open, declared_bool, declared_int, declared_char,
    declared_string, declared_duration, declared_type;

/* Start with just the catalog. */
struct declarations {
    struct catalog *catalog;
    struct arena types;       /* the caller may free this whenever it holds no type */
    struct numbering classes; /* struct type_class, by module and token */
};

void declarations_free(struct declarations *all);

/* `context` is the MethodDef that names the signature's generic parameters. */
const struct declared *declared_of_signature(struct declarations *all,
                                             struct catalog_module *module, struct reader signature,
                                             uint32_t context);
/* A TypeDef, whose generic parameters are open. */
const struct declared *declared_of_token(struct declarations *all, struct catalog_module *module,
                                         uint32_t token);

/* These three are about the type's own declarations, without its bases', and need a definition. */
const struct defined_type *declared_definition(const struct declared *type);
const struct readable_members *declared_members(struct declarations *all,
                                                const struct declared *type);
/* `member` is a field or a getter of the type or, in the same module, of a base. */
const struct declared *declared_of_member(struct declarations *all, const struct declared *type,
                                          uint32_t member);
/* Whether a getter only passes along fields, as far as its own module tells. */
bool declared_can_follow(struct declarations *all, const struct declared *type, uint32_t getter);
