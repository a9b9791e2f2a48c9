/* An event of `tasks` is stored as the i64 time, a stack, and for each of its frames a block with
 * the parts of its variables. */
#pragma once

#include "agent/recording/kind.h"

event_writer task_event_write;
