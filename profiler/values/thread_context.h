/* What a managed Thread tells of the call that it runs. The rules of access.h hold. */
#pragma once

#include "profiler/values/reading/access.h"

/* Each gives a string, or else there is none. */
struct value thread_context_name(struct reading *reading, struct value thread);
struct value thread_context_trace_id(struct reading *reading, struct value thread);

/* 0 for none. */
uint64_t thread_context_request_tag(struct reading *reading, struct value thread);
