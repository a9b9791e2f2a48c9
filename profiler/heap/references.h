/* Where an object has its references, as the collector knows it. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/shared/base/macros.h"

#include <stddef.h>

/* With the header that lies before the object. Its MethodTable starts with the first two. */
static inline size_t references_size_of(uint32_t flags, uint32_t base_bytes, uint32_t length)
{
    return base_bytes +
           (flags & METHOD_TABLE_HAS_COMPONENTS ? (size_t)(uint16_t)flags * length : 0);
}

/* Takes the addresses of adjacent references. False ends the visit. */
typedef bool reference_run_visitor(void *context, uintptr_t start, uintptr_t end);

/* It reads the class, and not the object.
 *
 * The description counts its series downwards from the MethodTable. A positive count has a length
 * and an offset for each, and the length grows with the object's size. A negative one is for an
 * array of structs, and has a count of references and a gap for each, which every element repeats.
 */
static inline void references_visit(class_id id, uintptr_t object, size_t size,
                                    reference_run_visitor *visit, void *context)
{
    const intptr_t *description = (const intptr_t *)id;
    const uintptr_t end = object + size - sizeof end;
    if (!(*(const uint32_t *)id & METHOD_TABLE_HAS_REFERENCES))
        return;
    for (intptr_t i = 0; i < description[-1]; i++) {
        uintptr_t start = object + (uintptr_t)description[-2 - 2 * i];
        if (!visit(context, start, MIN_OF(start + (uintptr_t)description[-3 - 2 * i] + size, end)))
            return;
    }
    for (uintptr_t at = object + (uintptr_t)description[-2]; description[-1] < 0 && at < end;) {
        for (intptr_t i = 0; i < -description[-1]; i++) {
            uint64_t series = (uint64_t)description[-3 - i];
            uintptr_t run_end = at + (uint32_t)series * sizeof at;
            if (!visit(context, at, MIN_OF(run_end, end)))
                return;
            at = run_end + (series >> 32);
        }
    }
}
