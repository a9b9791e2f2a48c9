/* The result and the exception of a task that has ended. The rules of access.h hold. */
#pragma once

#include "profiler/values/reading/access.h"

/* Each takes the address of a reference to the task. */
struct value task_outcome_result(struct reading *reading, const void *task);
/* What awaiting it throws. */
struct value task_outcome_exception(struct reading *reading, const void *task);
