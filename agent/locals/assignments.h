/* Works out where a variable holds a value that the source has given it. Elsewhere it holds zeros,
 * or what an earlier pass of its loop has left, and showing that would be a wrong answer. */
#pragma once

#include "agent/locals/variables.h"

/* Gives the variable its `states`, in the body's arena. False when out of memory. */
MUST_USE bool assignments_follow(struct body *body, struct source_variable *variable);

/* What holds before each of the instructions from `first` up to `end`. */
enum presence assignments_presence(const struct source_variable *variable, uint32_t first,
                                   uint32_t end);
