/* Finds in the IL of the app's own code which methods call one method. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/methods/method_list.h"

/* Adds them to `callers`, directly or by a method that `callee` overrides. It reads every method,
 * up to a limit, so keep it for explaining errors. */
void call_search_callers(struct catalog *catalog, struct method_ref callee,
                         struct method_list *callers);
