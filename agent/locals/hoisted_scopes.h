/* The scopes of the locals and closures that a C# state machine keeps in its fields. */
#pragma once

#include "agent/locals/body.h"

/* Whether the field is a local, as <total>5__2 is, or a closure, as <>8__1 is. */
bool hoisted_has_scope(const char *field_name);
/* It is never wider than the source's. Its end is 0 if it is not known. */
struct il_scope hoisted_scope_of(const struct body *body, uint32_t field);
