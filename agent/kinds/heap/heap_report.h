/* The report of a `heap` capture. */
#pragma once

#include "agent/kinds/heap/heap_paths.h"
#include "agent/recording/kind.h"
#include "agent/stacks/weight.h"

extern const struct weight heap_weights[];

/* `earlier` is the report to compare with, or NULL. NULL when out of memory. */
json_t *heap_report_json(const struct heap_paths *paths, const json_t *earlier,
                         struct recording *recording);
report_writer heap_report_write_text;
/* Continues the line with a path's root, and gives each further step a line. */
void heap_report_write_path(struct writer *out, const json_t *steps, int indent);
