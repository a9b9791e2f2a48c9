/* Writes the pattern that selects one method and no other overload. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/image/metadata.h"

/* Assembly!Namespace.Type.Method(types), with #n where even that is not enough. `namesakes` are the
 * module's methods that names_method spells as it does `method`, itself included, in order. */
void spell_pattern(struct writer *out, const char *assembly, const struct metadata *md,
                   uint32_t method, const uint32_t *namesakes, size_t namesake_count);
