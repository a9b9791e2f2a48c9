/* The dynamic methods that are being compiled. One whose compilation began before a method was
 * probed may inline that method yet. These need MASK_JIT_COMPILATION. Any thread. */
#pragma once

#include "profiler/runtime/corprof.h"

/* The runtime's DynamicMethodJITCompilationStarted and Finished. */
void compilations_on_started(function_id function);
void compilations_on_finished(function_id function);

/* The runtime's ReJITCompilationStarted. It numbers the versions of all methods in one series. */
void compilations_on_version(uintptr_t version);
uintptr_t compilations_newest_version(void);

/* To be called after each request that blocks inlining. Returns the new epoch. */
uint32_t compilations_begin_epoch(void);

bool compilations_is_running(function_id function);

/* Says that the method's next compilation is our doing, so that its time is not the app's. */
void compilations_expect(function_id function);
/* Whether that one has yet to begin. */
bool compilations_is_expected(function_id function);

/* Counts those that have ended in a later epoch than they began in. */
uint32_t compilations_late_count(void);
/* Whether one of those, from number `since` on, was of this method and began before `epoch`. */
bool compilations_was_late(function_id function, uint32_t since, uint32_t epoch);
