/* Checks that the methods have the $duration, $return or $exception that a condition asks about. */
#pragma once

#include "agent/conditions/checker.h"

/* It is an error if none of them has, which names a method to use instead, and a warning if some
 * have not. */
MUST_USE bool outcomes_check(struct checker *checker, const struct syntax *condition,
                             enum engine engine);
