/* The parts of the address space that a search must read. Any thread of ours. */
#pragma once

#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"

struct span {
    uintptr_t start, end;
};

struct spans VECTOR(struct span);

struct mapping {
    struct span span;
    bool is_anonymous, is_readable, is_writable, is_shared, holds_code;
    bool is_segments_gc; /* the library of that collector */
};

/* One line of /proc/self/maps. It allocates nothing. */
MUST_USE bool mappings_parse(const char *line, struct mapping *mapping);

/* The committed memory of the GC heap that holds `object`, and perhaps some beside it. False if it
 * was not found. */
MUST_USE bool mappings_of_heap(uintptr_t object, struct spans *spans);
/* The memory that the JIT writes code to, with parts that adjoin as one. */
MUST_USE bool mappings_of_code(struct spans *spans);
