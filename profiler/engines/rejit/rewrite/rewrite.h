/* Adds probe points to a method's IL. It makes no runtime call of its own, so tests run it on
 * assemblies from disk. What it returns has passed the validator: the runtime would hand invalid IL
 * to the app as an InvalidProgramException. */
#pragma once

#include "profiler/calls/probe_abi.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

struct metadata;
struct watch;

/* Adds rows to the method's module. Each returns a token, or 0 on failure. Asking twice for the
 * same thing gives the same token. */
struct token_source {
    uint32_t (*signature)(struct token_source *self, struct reader blob);
    uint32_t (*type_spec)(struct token_source *self, struct reader blob);
    /* A top-level type of System.Private.CoreLib: a TypeRef, or in CoreLib itself the TypeDef. */
    uint32_t (*core_type)(struct token_source *self, const char *name_space, const char *name);
    /* A method of such a type. 0 also where trimming has removed it from this app's CoreLib. */
    uint32_t (*core_method)(struct token_source *self, const char *name_space,
                            const char *type_name, const char *name, struct reader signature);
    /* The same in an instance of a generic type, given as a TypeSpec. */
    uint32_t (*core_instance_method)(struct token_source *self, uint32_t instance,
                                     const char *name_space, const char *type_name,
                                     const char *name, struct reader signature);
};

/* How MoveNext finds the object that stands for a suspended call. */
struct async_builder {
    uint32_t field;      /* the state machine's builder, a Field token */
    uint32_t box_offset; /* of the reference within the builder */
    bool pooled;         /* the box is no Task, so its key is its identity hash */
};

enum task_type rewrite_task_type(const struct metadata *md, struct reader type);

/* Each site of the watch gets a POINT_WATCH. */
struct watch_request {
    const struct watch_request *next;
    const struct watch *watch;
    const void *armed; /* a 32-bit word */
    const struct method_context *context;
    struct probe_point point;
    bool pass_type_arguments;
};

/* For a method that has no entry probe to watch the depth of the stack; see stack_check.h. */
struct stack_check {
    intptr_t (*check)(void);
    void (*wait)(void);
};

/* The points are none; or POINT_ENTRY alone; or all from there to POINT_THROW or POINT_TAG; or all
 * those of MoveNext. */
struct rewrite_request {
    const struct metadata *metadata;
    uint32_t method;
    struct reader body; /* from the method's header on; it may run past the method's end */
    struct token_source *tokens;
    const void *armed, *traced;           /* 32-bit words */
    const struct method_context *context; /* what each probe is given */
    const struct probe_point *points;
    size_t point_count;
    probe_wait_function *wait;
    bool pass_type_arguments, pass_identity_hash;
    enum task_type returned_task; /* if it is to be followed */
    struct async_builder builder;
    const struct watch_request *watches;
    const struct stack_check *stack_check; /* or NULL */
};

/* As the runtime's COR_IL_MAP. */
struct il_map_entry {
    uint32_t old_offset, new_offset, accurate;
};

struct rewritten {
    struct writer body;
    struct il_map_entry *map; /* ascending */
    size_t map_count;
};

/* ERR_UNSUPPORTED is a refusal. Its detail is for users and does not name the method, such as
 * "it makes explicit tail calls, which an exit probe would turn into stack growth". After one, a
 * request for POINT_ENTRY alone may still succeed. */
MUST_USE bool rewrite_method(const struct rewrite_request *request, struct rewritten *out,
                             struct error *err);
void rewritten_free(struct rewritten *rewritten); /* accepts a zeroed one */
