/* The runtime that loaded us. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/macros.h"

/* Set before any thread of ours starts, and never released: callbacks may come until the end. */
extern struct profiler_info *runtime_info;

#define RUNTIME_CALL(method, ...) (runtime_info->vtbl->method(runtime_info, __VA_ARGS__))

/* Takes the object that the runtime passes to InitializeForAttach. False before .NET 8. */
MUST_USE bool runtime_adopt(void *unknown);

/* A profiler that is loaded at start-up must leave the runtime alone until then. Each load of a
 * module is to be noted while that lasts. */
bool runtime_has_started(void);
void runtime_note_module_loaded(void);
/* How many threads we hold up in the middle of loading an assembly. */
extern _Atomic uint32_t runtime_held_loads;

/* Gives the calling thread a runtime Thread, without which it may not load types. It works only
 * while a capture holds the ReJIT mask bit; once it has, it lasts. */
bool runtime_prepare_thread_for_loading(void);

/* False for one that can be unloaded. The module must be loaded now. */
bool runtime_module_is_permanent(runtime_module_id module);

/* Its one AppDomain, or 0 if it does not say. CoreLib must be known. */
uintptr_t runtime_domain(void);

/* Stops all managed threads. False if the runtime is being suspended already, as for a collection
 * or by another thread of ours: try again soon. The same thread must resume it. */
MUST_USE bool runtime_suspend(void);
void runtime_resume(void);
