/* The methods that are compiled again without a probe and may recur: inliners, and those whose
 * capture has ended while others go on. They get IL that checks the stack; see recursion.h. */
#pragma once

#include "profiler/engines/rejit/rewrite/rewrite.h"
#include "profiler/runtime/corprof.h"

/* NULL for a method that cannot recur. */
const struct stack_check *checked_methods_check_for(const struct metadata *md, uint32_t method);

/* Control thread, before the request that compiles the method again. */
void checked_methods_prepare(runtime_module_id module, uint32_t method);

/* Any thread. NULL if the method is to keep its own IL. The result is never freed. */
const struct rewritten *checked_methods_il(runtime_module_id module, uint32_t method);
