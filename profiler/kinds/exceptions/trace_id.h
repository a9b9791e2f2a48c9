/* The trace id of the Activity in which a thread throws. The rules of object_fields.h hold. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/reader.h"

/* UTF-16, in the app's own string. Empty if there is none. */
struct reader trace_id_of_thread(runtime_thread_id thread);
