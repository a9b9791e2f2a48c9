/* A type's base types and interfaces across assemblies, and the search for members in them, which
 * compares signatures as the runtime does. Control thread, between assemblies_begin and its end. */
#pragma once

#include "profiler/engines/rejit/binding/assemblies.h"

/* The member that a MemberRef names in `owner` or, if it is a method, in a base type. Its token is
 * 0 where the search leads to an assembly without metadata. */
MUST_USE bool lineage_find_member(struct assembly *from, uint32_t reference,
                                  struct definition owner, struct definition *out);

/* An abstract method that a class gets from another assembly and does not implement, as when a
 * newer version has added it. False if there is none. */
bool lineage_find_unimplemented(struct definition type, struct definition *out);
