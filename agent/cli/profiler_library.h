#pragma once

#include "profiler/shared/base/reader.h"

/* The bytes of libclrprobe.so. */
struct reader profiler_library(void);
