/* Keeps a ReJIT request from crashing .NET 8. The JIT first asks whether it may inline a method,
 * and later reports that it did. If a request for that method comes in between, the runtime follows
 * a wrong pointer (dotnet/runtime issue 95653, fixed in .NET 9). So before a request the methods
 * are barred from being inlined, and the compilations that are under way are waited for. On later
 * versions none of this does anything. */
#pragma once

#include "profiler/runtime/corprof.h"

#include <stdbool.h>

/* Control thread. Bar the methods, and then wait; that may be repeated. False if a compilation is
 * stuck with one of them, and the request must not be made. End it after the request either way. */
void inlining_race_bar(struct method_def method);
bool inlining_race_wait(void);
void inlining_race_end(void);

/* What a request fails with in that case. */
#define HR_COMPILATION_STUCK ((hresult)0x800700aa)

/* The runtime's callbacks, for compilations of every sort. */
void inlining_race_on_started(function_id function);
void inlining_race_on_finished(function_id function);
bool inlining_race_allows(function_id callee);
