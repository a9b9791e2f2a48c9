/* The kinds of capture. Adding one takes a folder beside this file and a row in kinds.c. */
#pragma once

#include "profiler/capture/capture.h"

/* NULL if `number` is no enum capture_kind that we know. */
const struct kind *kinds_find(uint8_t number);
uint64_t kinds_capabilities(void);
