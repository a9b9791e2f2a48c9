/* Undoes the names that the C# compiler makes up for lambdas, local functions and top-level code,
 * and those of every compiler's state machines. names.h spells the result. Any thread may call,
 * but not from a probe: state_machine.h may allocate. */
#pragma once

#include "profiler/shared/image/rows.h"

/* Part of a string in the metadata. */
struct name_part {
    const char *text;
    size_t length;
};

enum source_kind {
    SOURCE_MEMBER,
    SOURCE_LAMBDA,         /* `detail` is its number */
    SOURCE_LOCAL_FUNCTION, /* `detail` is its name */
};

enum source_role {
    ROLE_ITSELF,
    ROLE_BODY,     /* the MoveNext of a state machine, or one of its finally blocks */
    ROLE_PLUMBING, /* any other method of a state machine */
};

struct source_name {
    uint32_t method; /* the method asked about or, within a state machine, its source method */
    enum source_role role;
    enum source_kind kind; /* this and the rest describe `method` */
    uint32_t type;         /* the TypeDef in whose source it is written */
    struct name_part member, detail;
};

void source_name_of(const struct metadata *md, uint32_t method, struct source_name *out);

/* "Dispose" for "System.IDisposable.Dispose", "Main" for "<Main>$". */
struct name_part source_name_of_member(const char *name);

/* "List" for "List`1", "Helper" for a `file class Helper`. `arity` gets the number, or 0. */
struct name_part source_name_of_type(const char *name, uint32_t *arity);
