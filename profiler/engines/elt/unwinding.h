/* The runtime's exception callbacks, through which hooked calls that throw are seen to end. */
#pragma once

#include "profiler/runtime/corprof.h"

void unwinding_on_thrown(const void *exception);
hresult unwinding_on_search(void *self, function_id function);
hresult unwinding_on_frame(void *self, function_id function);
hresult unwinding_on_finally(void *self, function_id function);
void unwinding_on_catch(const void *exception);
