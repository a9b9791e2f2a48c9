/* Whether an object is a part of something that would be shown as redacted. It runs where the
 * marker does. */
#pragma once

#include "profiler/conditions/condition.h"
#include "profiler/heap/snapshot.h"

/* For the objects at a node of the census. VERDICT_WAIT if a holder has not been judged, which is
 * then noted in the findings. The roots' secrets must have been judged. */
enum verdict secret_paths_judge(const struct heap_snapshot *snapshot, uint32_t node);
