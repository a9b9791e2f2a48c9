/* Tells a real MethodTable from any other address, with safe reads alone. */
#pragma once

#include "profiler/values/reading/access.h"

/* Layout thread. Tries the check on types that are known to be real. Until that has passed, no
 * address is accepted. */
void method_table_calibrate(void);

/* In a probe. False leaves reading->failure alone, unless the reading has run out of safe reads. */
bool method_table_is_real(struct reading *reading, uintptr_t address);
