/* A place where the JIT has inlined a probed method, and what keeps its calls out of reach. */
#pragma once

#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/vector.h"

#include <stddef.h>

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_COLLECTIBLE,
    OBSTACLE_RUNNING,
    OBSTACLE_SUSPENDED,
    OBSTACLE_STACK_UNREADABLE,
    OBSTACLE_SEARCH_UNFINISHED,
    OBSTACLE_NOT_RESET, /* as every dynamic method is at first; a compilation can keep it so */
    OBSTACLE_PATCH_CODE,
    OBSTACLE_HOLDS_COLLECTIBLE,
    OBSTACLE_TOO_MANY,
    OBSTACLE_UNKNOWN_STUB,
    OBSTACLE_UNCOMPILABLE,
    OBSTACLE_SELF_CHECK,
    OBSTACLE_NO_RESOURCES,
    OBSTACLE_COUNT
};

struct generated;

struct copy {
    uint32_t row; /* of the probed method, in its capture */
    enum obstacle obstacle;

    /* The inliner. A dynamic method has only `function`, a collectible one at most `module`, and
     * precompiled code no `function`. */
    function_id function;
    runtime_module_id module;
    uint32_t token;
    bool is_generated, can_suspend;
    bool is_original;            /* no inliner, but the probed method itself, with no `function` */
    struct generated *generated; /* once it is kept alive */
    uintptr_t last_old_version;  /* code with a later ReJITID does not have the copy */
};

struct copies VECTOR(struct copy);
