/* ICorProfilerCallback, through which the runtime calls a profiler. */
#pragma once

#include "profiler/runtime/com.h"

/* By slot in corprof.idl. */
enum callback_slot {
    CALLBACK_INITIALIZE = 3,
    CALLBACK_MODULE_UNLOAD_FINISHED = 16,
    CALLBACK_COMPILATION_STARTED = 23,
    CALLBACK_COMPILATION_FINISHED = 24,
    CALLBACK_INLINING = 28,
    CALLBACK_REJIT_STARTED = 83,
    CALLBACK_GET_REJIT_PARAMETERS = 84,
    CALLBACK_REJIT_FINISHED = 85,
    CALLBACK_REJIT_ERROR = 86,
    CALLBACK_EVENT_DELIVERED = 95,
    CALLBACK_LOAD_AS_NOTIFICATION_ONLY = 97,
    CALLBACK_SLOT_COUNT
};

enum {
    CALLBACK_VERSION_COUNT = 11
};

/* From the first to ICorProfilerCallback11. Each appends slots to the one before. */
extern const struct callback_version {
    struct guid iid;
    uint32_t slot_count;
} callback_versions[CALLBACK_VERSION_COUNT];

extern const struct guid iid_class_factory;
