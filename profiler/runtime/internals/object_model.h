/* How a MethodDesc, which is a FunctionID, leads to its module, and how delegates and the resolvers
 * of dynamic methods are told from other memory.
 * See MethodDescChunk in the runtime's vm/method.hpp, and its DynamicILGenerator.cs. */
#pragma once

#include "profiler/runtime/corprof.h"

/* Finds the offsets, by comparing memory with what the runtime says of CoreLib's own types. The
 * rest may be used once this has succeeded. Control thread, after a ReJIT request. */
bool object_model_prove(void);

/* Any thread. Some address in the GC heap. */
uintptr_t object_model_heap_address(void);

/* Any thread. These take any address. */

/* Whether the object's class derives directly from `parent`. */
bool object_model_has_parent(uintptr_t object, class_id parent);
/* 0, or a word that is a module only if `function` is a method. */
runtime_module_id object_model_module_of(function_id function);
/* Whether `place` is one of the two fields in which a delegate keeps a code address. */
bool object_model_is_in_delegate(uintptr_t place);
/* Whether it is a System.Reflection.Emit.DynamicResolver. */
bool object_model_is_resolver(uintptr_t object);
/* Whether what this resolver's method was built from keeps a collectible assembly alive. The
 * answer is good only if no collection has run meanwhile. */
bool object_model_resolver_holds_collectible(uintptr_t resolver);
