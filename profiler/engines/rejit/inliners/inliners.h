/* Lists the copies of probed methods. Control thread. More can come until a ReJIT request has
 * blocked the inlining of them. */
#pragma once

#include "profiler/engines/rejit/inliners/inlined_copy.h"

/* A method's own body, or the MoveNext of its state machine. */
struct probed_body {
    runtime_module_id module;
    uint32_t token, row;
};

/* Adds to `copies`, and reorders the bodies. Those of a module whose inliners cannot be told get
 * one copy each, with OBSTACLE_SELF_CHECK. */
void inliners_list(struct probed_body *bodies, size_t count, struct copies *copies);

/* The newest version of the copy's inliner that has been compiled. */
uintptr_t inliners_newest_version(const struct copy *copy);
