/* Start-up mode. */
#pragma once

#include "profiler/os/arch.h" /* for ARCH_HAS_HOOKS */

/* Runs `clrprobe prepare` for FOLDER/profiler, and returns its variables as an app's environment.
 */
const char *const *prepared_variables(const char *folder);
const char *const *prepared_variables_by(const char *program, const char *folder);
const char *const *prepared_variables_with(const char *folder, const char *flags);
