/* The parts of the address space that a search must read. Any thread of ours. */
#pragma once

#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"

struct span {
    uintptr_t start, end;
};

struct spans VECTOR(struct span);

/* The committed memory of the GC heap that holds `object`, and perhaps some beside it. False if it
 * was not found. */
MUST_USE bool mappings_of_heap(uintptr_t object, struct spans *spans);
/* The memory that the JIT writes code to, with parts that adjoin as one. */
MUST_USE bool mappings_of_code(struct spans *spans);
