/* Chooses the instructions before which a watch reads a method's variables. */
#pragma once

#include "agent/locals/body.h"
#include "profiler/shared/base/vector.h"

/* The indexes of instructions, in order. */
struct instruction_list VECTOR(uint32_t);

/* The statements at which control comes to the line from another, and those that a loop within the
 * line comes back to. So `if (a) b();` has one, and the head of a `for` loop two. */
void sites_of_line(const struct body *body, uint32_t document, uint32_t line,
                   struct instruction_list *out);

/* Where each `return` leaves its statement, before any `finally` has run. */
void sites_of_returns(const struct body *body, struct instruction_list *out);

/* The starts of the stretches that a throw is told apart by. Each has no way in but its start, and
 * no call but its last instruction. */
void sites_of_throws(const struct body *body, struct instruction_list *out);

/* C# moves a `return` or a throw behind a `finally` that awaits. These are the instructions that
 * then do it, by when the locals are no longer those of that moment. */
void sites_behind_awaiting_finally(const struct body *body, struct instruction_list *out);
