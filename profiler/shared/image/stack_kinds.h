/* The kinds of value on the evaluation stack (ECMA-335 III.1.1), and what each instruction does
 * with them. A value is described by the set of kinds that it may be: a generic parameter may be
 * any, and a value type may be an enum. */
#pragma once

#include "profiler/shared/image/il_opcodes.h"
#include "profiler/shared/image/signature.h"

enum {
    KIND_INT32 = 1 << 0,
    KIND_INT64 = 1 << 1,
    KIND_NATIVE = 1 << 2,
    KIND_FLOAT = 1 << 3,
    KIND_OBJECT = 1 << 4,
    KIND_BYREF = 1 << 5,
    KIND_STRUCT = 1 << 6,
    KIND_ANY = (1 << 7) - 1,
};

typedef uint8_t kind_set;

/* Empty for void. */
kind_set kinds_of_type(struct reader type);
/* With those that the JIT converts to one of `kinds` by itself. */
kind_set kinds_convertible_to(kind_set kinds);

struct stack_effect {
    kind_set takes[3]; /* the deepest first */
    uint8_t take_count;
    kind_set gives;        /* empty if it pushes nothing */
    bool gives_first;      /* instead: the kind of its first operand */
    bool gives_arithmetic; /* instead: kinds_of_arithmetic of its two operands */
};

/* Variables, calls, dup and ret are left to the caller: for them this is empty. A field's value is
 * of any kind here. */
struct stack_effect stack_effect_of(enum il_opcode opcode);

/* III.1.5. Empty if the operands do not go together. */
kind_set kinds_of_arithmetic(kind_set left, kind_set right);
