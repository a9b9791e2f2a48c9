/* Which method makes each of the types in made_types.h, by the IL. Any thread may call. */
#pragma once

#include "profiler/shared/image/il.h"
#include "profiler/shared/image/made_types.h"

/* The TypeDef that an instruction constructs, takes the one instance of, or starts as a state
 * machine; or the task glue that it calls; else 0. The type need not be one that a compiler made.
 */
uint32_t makers_product(const struct metadata *md, const struct il_instruction *instruction);

/* For a call of a builder's Start, the state machine's type as a signature spells it. Else the
 * reader has failed. */
struct reader makers_started_type(const struct metadata *md,
                                  const struct il_instruction *instruction);

/* The one MethodDef outside `product` that makes it, or 0. The first call reads all the module's IL
 * and keeps 4 bytes for each type and method in its type_index, which it needs. */
uint32_t makers_find(const struct metadata *md, uint32_t product);
