/* Numbers, Guids, dates and times. access.h declares value_scalar, which reads them. */
#pragma once

#include "profiler/values/reading/access.h"
#include "profiler/values/reading/view.h"

/* As profiler/shared/wire/values.h says. In a probe. */
void scalar_encode(struct writer *out, const struct layout *layout, const struct scalar *scalar);

extern const struct view scalar_views[];
