/* What a managed Thread tells of the call that it runs. The rules of access.h hold. Each gives a
 * string, or else there is none. */
#pragma once

#include "profiler/values/reading/access.h"

value_function thread_context_name, thread_context_trace_id;
