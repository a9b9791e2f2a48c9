/* Precompiled code binds a name when it first reaches it, and the JIT binds all of a method's names
 * at its entry. So a method may work only until it is recompiled, which this foresees.
 * Control thread. Many questions are cheaper between assemblies_begin and assemblies_end. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/writer.h"

/* Whether recompiling the method is known to do no harm. If not, `why`, which may be NULL, gets a
 * clause that names what is missing. */
MUST_USE bool compilable_check(struct method_def method, struct writer *why);

/* For where nothing can be marked as partial: the same for it and for its precompiled inliners. */
MUST_USE bool compilable_check_with_inliners(struct method_def method);
