/* Reads the unwind tables of loaded ELF files. The format is in the Linux Standard Base Core
 * Specification, "Exception Frames". */
#pragma once

#include "profiler/kinds/cpu/frame_rule.h"
#include "profiler/shared/base/macros.h"

/* False if no table covers the instruction, or it says what a rule cannot. It takes the loader's
 * lock, so it is not for a signal handler. */
MUST_USE bool eh_frame_find_rule(uintptr_t instruction, struct frame_rule *rule);
