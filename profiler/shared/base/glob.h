/* Matches names against globs, in which "*" stands for any text. */
#pragma once

#include "profiler/shared/base/reader.h"

/* `any_case` is that of ASCII letters. */
bool glob_matches(struct reader glob, struct reader name, bool any_case);
/* The same, where the glob may leave out leading parts of a name that has dots. */
bool glob_matches_end(struct reader glob, struct reader name, bool any_case);
