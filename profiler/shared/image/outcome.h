/* Where the result, the exception and the end of a method's calls are to be found. The profiler
 * plans its probes by this, and the agent checks conditions against it. */
#pragma once

#include "profiler/shared/image/state_machine.h"

enum outcome_moment {
    OUTCOME_AT_RETURN,
    OUTCOME_AT_COMPLETION, /* of the task that it returns, or of its `async void` body */
    OUTCOME_NOWHERE,
};

struct outcome {
    enum outcome_moment moment;
    const char *reason; /* for OUTCOME_NOWHERE: static text for users, which starts with "it" */
};

/* `machine` is what state_machine_of gives for the method. */
struct outcome outcome_of(const struct metadata *md, uint32_t method,
                          const struct state_machine *machine);

/* Whether its declared result is a Task or a ValueTask, with or without a type argument. */
bool outcome_is_task(const struct metadata *md, uint32_t method);
/* Whether it is one of the interfaces that an iterator or an async iterator may return. */
bool outcome_is_sequence(const struct metadata *md, uint32_t method);
