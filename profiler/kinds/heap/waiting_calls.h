/* Reads the objects that stand for async calls which wait at an `await`: the box of a state
 * machine, or the task of a chain of runtime-async calls. It runs where the marker does, and the
 * rules of access.h hold. The sources are AsyncTaskMethodBuilderT.cs and TaskContinuation.cs in
 * CoreLib. */
#pragma once

#include "profiler/kinds/heap/heap_job.h"

/* Whether this is one, and it waits now. `*state` is that of its machine, or 0. */
bool waiting_calls_is_one(struct reading *reading, struct value object, int32_t *state);

/* Its state machine; absent for a runtime-async one. */
struct value waiting_calls_machine(struct reading *reading, struct value call);
/* Whether that lies in the box itself, as it does in an optimized build. */
bool waiting_calls_holds_struct(struct value call);

/* The first step from a call, or the next from a step, towards the call that awaits it. They lead
 * through delegates and tasks such as that of WhenAll, and are absent at the end. */
struct value waiting_calls_step(struct reading *reading, struct value from);

/* Appends the variables of a machine, as profiler/shared/wire/heap.h says. False if layouts are
 * lacking. */
bool waiting_calls_write_variables(struct heap_job *job, struct value machine, struct writer *out);
