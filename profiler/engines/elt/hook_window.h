/* Gets hooks into the methods that want them, and into no others.
 *
 * A module that loads while the runtime's Enter/Leave bit is on loses its precompiled code for
 * good. But the bit is read at every compilation, tier-ups and on-stack replacements too. So it is
 * on just from the start of a hooked method's compilation until the compiler asks the mapper, which
 * is some microseconds later. Nothing documents that order, so the tests check it on each version
 * of .NET.
 *
 * These are the runtime's callbacks. All come on the compiling thread, which may block.
 * See GetProfilingHandle in the runtime's vm/jitinterface.cpp. */
#pragma once

#include "profiler/runtime/corprof.h"

hresult hook_window_on_rejit_started(void *self, function_id function);
hresult hook_window_on_rejit_finished(void *self, function_id function);
function_mapper window_map_function;

/* A compilation that throws is never reported as finished. Call it for each exception. */
void window_close_abandoned(void);
