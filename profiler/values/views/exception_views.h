/* The message and the cause of a value whose layout is_exception. The rules of access.h hold. */
#pragma once

#include "profiler/values/reading/access.h"

/* Follows the known start of a message whose type computes the rest. */
#define EXCEPTION_PARTIAL_MARK " <more is computed>"

value_function exception_message, exception_inner;

/* What awaiting a cancelled task throws, where the task holds no exception. It reads no memory. */
extern const struct layout exception_of_cancelled_task;
