/* An event of `stacks`: one thread in one sample. It is stored as the record that it came from. */
#pragma once

#include "agent/recording/kind.h"
#include "profiler/shared/wire/stacks.h"

/* Appends what follows the stack. */
void thread_event_append(struct writer *event, const struct thread_stack *thread, const char *name);

event_writer thread_event_write;
