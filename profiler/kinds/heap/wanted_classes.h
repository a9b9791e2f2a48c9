/* Which classes a job's targets stand for. It runs where the marker does. */
#pragma once

#include "profiler/kinds/heap/heap_job.h"

/* For each object that a visitor is given. It is false for one that is not wanted, and while the
 * layout of its class is lacking. It then surveys `survey_count` objects from the first few of that
 * class. The rules of access.h hold. */
bool wanted_classes_admit(struct heap_job *job, const struct live_object *object,
                          uint32_t survey_count);

struct class_definition {
    runtime_module_id module; /* 0 if it has none */
    uint32_t token;
    class_id parent;
};

struct class_definition wanted_classes_definition(class_id id);

/* 0 for none. It can make a copy of the app fault, if the app has just moved the class's type
 * arguments to memory that is newer than the copy. So it is only for a class that may be wanted. */
class_id wanted_classes_last_argument(class_id id);
bool wanted_classes_may_have(struct heap_job *job, class_id id);
