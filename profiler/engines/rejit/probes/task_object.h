/* The fields of a Task that say which it is and whether it has ended. They are read on every
 * completion, with no layout to wait for. */
#pragma once

#include "profiler/shared/base/error.h"

#include <stdint.h>

enum task_state {
    TASK_PENDING,
    TASK_SUCCEEDED,
    TASK_FAILED, /* it faulted, or was cancelled */
};

/* Control thread, while the ReJIT mask bit is held. The rest may be used once it has succeeded. */
MUST_USE bool task_object_learn(struct error *err);

/* In a probe. */
bool task_object_is_task(const void *object);
/* 0 until some code has read Task.Id. */
uint32_t task_object_id(const void *task);
enum task_state task_object_state(const void *task);
