/* The methods that one method's IL names, as far as loaded assemblies define them. */
#pragma once

#include "agent/methods/catalog.h"
#include "profiler/shared/wire/arguments.h"

struct call_site {
    uint32_t token;  /* a MethodDef or MemberRef in the caller's module */
    bool is_virtual; /* an override or an implementation may run instead */
    bool runs_later; /* it is a delegate's method, or is called from a closure */
};

/* Appends a struct call_site for each. An async method's are those of its state machine, and an
 * F# method's include those of the tasks in it. */
void call_sites_list(struct catalog *catalog, struct method_ref method, struct writer *sites);

/* A property accessor that calls nothing and is no longer than an automatic one. */
bool call_sites_is_plain_accessor(struct catalog *catalog, struct method_ref method);
