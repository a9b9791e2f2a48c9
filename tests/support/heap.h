/* Captures of the heap, and what dotnet-gcdump says of the same app. */
#pragma once

#include "tests/support/capture.h"

/* Runs a capture that ends by itself, which must be as `complete`. */
PRINTF_LIKE(2, 3) struct capture *heap_capture(struct sidecar *sidecar, const char *format, ...);

/* A type's entry in a `heap` report, or NULL. */
json_t *heap_find_type(json_t *report, const char *type);

/* Its report goes to its log. */
struct child *heap_start_gcdump(const struct app *app);

/* Has dotnet-gcdump count the objects of an app that stands still, and then a `heap` capture. Their
 * totals must agree within 0.1%, and so must their counts by type, with all differences summed.
 * The app needs a command "Settle" that finalizes its garbage. Returns the report. */
/* With `has_stale_words`, what the report itself marks as held only by stacks may be garbage, up to
 * 1% of all. */
json_t *heap_compare_with_gcdump(struct sidecar *sidecar, struct app *app, bool has_stale_words);

/* One of the processes that the app has started and not reaped, or 0. */
pid_t heap_find_child(const struct app *app);
