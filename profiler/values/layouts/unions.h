/* Types whose fields hold one case of several: F#'s unions, and protobuf's messages with their
 * oneofs. They are known by their structure. The rules of builder.h hold. */
#pragma once

#include "profiler/values/layouts/builder.h"
#include "profiler/values/layouts/fields.h"

/* Does nothing to any other type. */
void unions_apply(struct draft *draft, struct layout *layout, const struct lineage *lineage);
