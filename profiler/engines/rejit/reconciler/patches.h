/* Harmony and MonoMod patch a method by writing a jump over the start of its code, and do so again
 * whenever it is compiled anew. Its own IL then never runs. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"

/* What is learned once for a run of questions. It starts zeroed. */
struct patches {
    bool is_filled;
    struct VECTOR(struct method_def) found_methods;
};

void patches_free(struct patches *patches);

/* Whether any code of the method starts with such a jump. The module must be one that cannot be
 * unloaded. Control thread. */
bool patches_cover(struct patches *patches, runtime_module_id module, uint32_t method);

/* Any thread, without the modules' lock. */
bool patches_library_is_loaded(void);
