/* Writes checked syntax as a program of profiler/shared/wire/bytecode.h. */
#pragma once

#include "agent/conditions/syntax.h"
#include "profiler/shared/base/vector.h"

/* The parameter names that a program uses, in order. They are borrowed from the syntax. */
struct variables {
    struct VECTOR(const char *) names;
};

/* All but the methods' table, which the caller appends for `variables`. Running out of memory
 * fails `out`. Free variables->names afterwards. */
void emit_program(struct writer *out, struct syntax *const *roots, size_t root_count,
                  struct variables *variables);
