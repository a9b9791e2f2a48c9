/* The types that compilers make of a method's body, told by their structure: an obfuscator may have
 * renamed them and all their members, and removed their attributes. Only names that other
 * assemblies define are relied on. Nothing allocates and any thread may call. */
#pragma once

#include "profiler/shared/image/rows.h"

#define FSHARP_CONTROL "Microsoft.FSharp.Control"
#define FSHARP_SERVICES "Microsoft.FSharp.Core.CompilerServices"

enum made_kind {
    MADE_NONE,
    MADE_ASYNC,           /* by C# or Visual Basic */
    MADE_ITERATOR,        /* likewise */
    MADE_ASYNC_ITERATOR,  /* by C# */
    MADE_FSHARP_TASK,     /* `task {}` and its like */
    MADE_FSHARP_SEQUENCE, /* `seq {}` */
    /* Where F# makes no state machine of a `task {}`, as in an unoptimized build, the body is a
     * number of closures, and a driver in its library runs them. */
    MADE_FSHARP_TASK_PART,
    MADE_FSHARP_TASK_DRIVER,
    MADE_FSHARP_CLOSURE, /* any other: a lambda or an inner function */
};

struct made_type {
    enum made_kind kind;
    uint32_t body; /* the MethodDef that holds the source's code, such as MoveNext */
};

/* MADE_NONE for any token but a TypeDef. */
struct made_type made_type_of(const struct metadata *md, uint32_t type);

/* The MethodDef of `type` that implements or overrides a method of this name, or 0. */
uint32_t made_type_override(const struct metadata *md, uint32_t type, const char *name);

/* Whether it is a method that F# adds to bind one part of a `task {}` to the next. */
bool made_type_is_task_glue(const struct metadata *md, uint32_t method);
