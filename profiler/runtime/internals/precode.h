/* A FixupPrecode is a method's first entry point. It jumps through a word in a page of its own,
 * which leads back to its second half, and from there to the compiler, until the method has code.
 * See thunktemplates.S in the runtime's vm/amd64 and vm/arm64. */
#pragma once

#include "profiler/runtime/corprof.h"

struct precode_data {
    uintptr_t target;
    function_id function;
};

/* The address of its data, or 0 if no FixupPrecode is there. */
uintptr_t precode_data_of(uintptr_t precode);

/* Its second half. */
uintptr_t precode_compile_entry(uintptr_t precode);
