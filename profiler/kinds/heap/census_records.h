/* Gives a census its names, and writes it as profiler/shared/wire/heap.h says. Running out of
 * memory fails job->records. */
#pragma once

#include "profiler/kinds/heap/heap_job.h"
#include "profiler/runtime/types/class_names.h"

void census_records_add_all(struct heap_job *job);

/* Appends to job->records the items of the way to one node of objects. */
void census_records_write_path(struct heap_job *job, struct class_names *names, uint32_t node);
