/* What the execution context of a thread that throws says of its work. The rules of
 * object_fields.h hold. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/reader.h"

struct async_locals {
    struct reader trace_id; /* UTF-16, in the app's own string. Empty if there is none */
    uint64_t request_tag;   /* or 0 */
};

struct async_locals async_locals_of_thread(runtime_thread_id thread);
