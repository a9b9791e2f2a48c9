/* The objects in which C# keeps the variables that lambdas and local functions capture. */
#pragma once

#include "agent/locals/body.h"

bool closure_is_type(const struct metadata *md, uint32_t type);
bool closure_is_struct(const struct metadata *md, uint32_t type);

/* An optimizing compiler may give the variables of several nested blocks one closure, with one
 * scope in the PDB (Roslyn's MergeEnvironments). This is the index after the last instruction that
 * is sure to be in the block of this field's variable, or 0 where the closure's scope is the
 * variable's. */
uint32_t closure_sure_end(const struct body *body, uint32_t field);

/* Whether the body copies this parameter into a closure, where it may be given another value. An
 * optimized build may keep that closure only on the stack, out of any probe's reach, and the
 * parameter itself is then out of date. `source_type` is the type in whose source the body is. */
bool closure_changes_parameter(const struct body *body, uint32_t source_type, const char *name);
