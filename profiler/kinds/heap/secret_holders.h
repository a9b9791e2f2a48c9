/* Hides the objects that the value reader would redact where they are held: in a secret field,
 * under a secret key or beside a secret label.
 *
 * To search every dictionary of the heap would take long, and to have every type's layout would
 * take much of the app's memory. So only the wanted types are searched, and those that an earlier
 * census found to hold them. */
#pragma once

#include "profiler/kinds/heap/heap_job.h"

/* Runs where the marker does. At a type's first object it sets `is_searched` and `is_judged`, after
 * `is_wanted` has been set. */
void secret_holders_search(struct heap_job *job, const struct live_object *holder);
/* After a census: the types that it marked `is_holder` are searched in the next. */
void secret_holders_learn(const struct heap_snapshot *snapshot);
