/* Whether an object is a part of something that would be shown as redacted. The rules of
 * access.h hold, and nothing here calls malloc. */
#pragma once

#include "profiler/conditions/condition.h"
#include "profiler/heap/census.h"

/* For the objects at a node of the census. VERDICT_WAIT if a holder has not been judged, which is
 * then noted in the findings. The roots' secrets must have been judged. */
enum verdict secret_paths_judge(struct census *census, uint32_t node);
/* After the census, for the holders that a path leaves out where it repeats itself. False if one of
 * those has not been judged, so that a VERDICT_NO may have been wrong. */
MUST_USE bool secret_paths_judge_folds(struct census *census);
