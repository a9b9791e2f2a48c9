/* The folder that holds results, the token and the certificate. */
#pragma once

#include "profiler/shared/base/error.h"

#include <limits.h>

/* Gives its path, and touches nothing. `given` is NULL for the default. */
MUST_USE bool data_folder_find(const char *given, char path[PATH_MAX], struct error *err);

/* Makes the folder if need be, checks that we can write to it, and gives its absolute path. */
MUST_USE bool data_folder_prepare(const char *given, char path[PATH_MAX], struct error *err);

/* As data_folder_prepare. For a user who has no home to write to, as is usual for a service's, the
 * default is a private folder among the temporary files. */
MUST_USE bool data_folder_prepare_for_command(const char *given, char path[PATH_MAX],
                                              struct error *err);
