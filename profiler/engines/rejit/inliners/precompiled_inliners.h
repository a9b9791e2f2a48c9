/* Which precompiled methods have inlined a method. Control thread, between assemblies_begin and its
 * end. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/macros.h"
#include "profiler/shared/base/vector.h"

/* Appends a struct method_def for each, but for those in CoreLib, which can always be compiled.
 * False if there may be others, as where its own assembly's table cannot be read. */
MUST_USE bool precompiled_inliners_list(struct method_def method, struct method_defs *inliners);
