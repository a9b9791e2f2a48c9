/* One dynamic method may call another with no delegate, as reflection's invoker for it does. Its
 * code then holds the other's address, so it must be compiled again as well. */
#pragma once

#include "profiler/engines/rejit/coverage/entry_set.h"
#include "profiler/shared/base/vector.h"

struct direct_call {
    function_id caller;
    const struct generated *callee;
};

struct direct_calls VECTOR(struct direct_call);

/* Search thread. Adds a call where live code calls old code, and sets
 * `has_caller`. Returns what kept it from looking everywhere, if anything. */
enum obstacle direct_calls_find(const struct entry_set *set, const struct budget *budget,
                                struct direct_calls *calls);
