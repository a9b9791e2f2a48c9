/* What the F# compiler records about a type. */
#pragma once

#include "profiler/shared/image/rows.h"

/* The first argument of the attribute is a SourceConstructFlags, whose low bits give the kind. */
static inline bool fsharp_is_union(const struct metadata *md, uint32_t type)
{
    enum {
        KIND_MASK = 31,
        KIND_SUM_TYPE = 1
    };
    struct reader arguments;
    return metadata_find_attribute(md, type, "Microsoft.FSharp.Core", "CompilationMappingAttribute",
                                   &arguments) &&
           (reader_u32(&arguments) & KIND_MASK) == KIND_SUM_TYPE;
}
