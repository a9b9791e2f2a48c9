/* Reads a stretch of the app's memory in chunks, while the app runs. */
#pragma once

#include "profiler/os/mappings.h"

/* False stops the scan. */
typedef bool scan_function(void *context, uintptr_t address, const uintptr_t *words, size_t count);

/* Pages that have gone are left out. False if it was stopped, or had no memory. */
bool memory_scan_span(struct span span, scan_function *take, void *context);
/* The same for each of `spans`. */
bool memory_scan_spans(const struct spans *spans, scan_function *take, void *context);
