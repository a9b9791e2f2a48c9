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

/* Where a method's calls are counted, the precode leads to a stub for that. MonoMod on arm64 takes
 * the stub for the method's code, and writes its patch over the stub's start. This is then the
 * stub's first word, or 0 where that does not happen. */
extern const uintptr_t patched_stub_start;

/* The code whose calls a stub at this address counted before such a patch, or 0. */
uintptr_t counting_stub_code(uintptr_t stub);
