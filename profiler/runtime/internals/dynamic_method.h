/* The native side of a DynamicMethod. Its MethodDesc, resolver and precode are never freed, but
 * once the managed resolver has been collected they are given to another dynamic method.
 * Any thread, once object_model_prove has succeeded.
 * See the runtime's vm/method.hpp and vm/dynamicmethod.h. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/macros.h"

struct dynamic_method {
    function_id function;
    uintptr_t resolver;
    /* A stub that jumps to *target. While that is `compile_entry`, a call compiles the method. */
    uintptr_t precode, compile_entry;
    _Atomic uintptr_t *target;
    _Atomic uintptr_t *code; /* 0 until it is compiled */
};

/* Takes any address. True only if a resolver and a precode both point back at it. */
MUST_USE bool dynamic_method_locate(function_id function, struct dynamic_method *out);

/* The managed resolver, or 0 if it has been collected. The address is good only while the runtime
 * is suspended. */
uintptr_t dynamic_method_managed_resolver(const struct dynamic_method *method);

/* A dynamic method's code comes after a word that points at its header, which follows the code.
 * Given such a word and its place, this finds the method that the code was compiled for. */
bool dynamic_method_at(uintptr_t place, uintptr_t header, struct dynamic_method *out);

/* Whether a jump to this address enters a dynamic method, at its code or at its precode. */
bool dynamic_method_starts_at(uintptr_t address);
