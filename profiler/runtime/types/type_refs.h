/* Finds the definition that a TypeRef leads to, among the modules that are loaded. It loads none.
 * The caller holds modules_lock, or has pinned the modules. */
#pragma once

#include "profiler/runtime/modules.h"
#include "profiler/shared/base/writer.h"

/* Replaces a module and its TypeDef or TypeRef with the defining module and its TypeDef, through
 * any chain of forwarders. False appends the reason to `why`. */
MUST_USE bool type_ref_follow(const struct module **module, uint32_t *token, struct writer *why);
