/* A capture's `when` and `select`, as the agent sends them. They hold names, which the profiler
 * binds to offsets. Numbers never change.
 *
 * A program is:
 *   u16 the number of variables, which are the parameter names that it uses
 *   u16 the number of roots: 1 in a condition, and one for each path in a selection
 *   a block with the roots, each an expression
 *   for each of the capture's methods and each variable, a u16: which declared parameter has that
 *   name, or BYTECODE_NO_PARAMETER
 *
 * An expression is a u8 enum opcode and what its comment lists. */
#pragma once

enum opcode {
    OP_NULL = 1,
    OP_FALSE,
    OP_TRUE,
    OP_NUMBER, /* u8 enum number_flag, u8 scale, u128 digits, f64, f32, i64 nanoseconds */
    OP_TEXT,   /* a block of UTF-16 units; also the name of an enum's constant or of a type */
    OP_PATH,   /* u8 enum path_root, u16 variable, u8 count, that many steps */

    OP_NOT, /* an expression */
    OP_AND, /* u16 count, that many expressions */
    OP_OR,

    /* Each of these has two expressions. */
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_OR_EQUAL,
    OP_GREATER,
    OP_GREATER_OR_EQUAL,
    OP_CONTAINS,
    OP_STARTS_WITH,
    OP_ENDS_WITH,
};

/* A literal takes the type of what it is compared with, so it comes in every form that it has:
 * `5m` is a decimal beside a price, and five minutes beside $duration. */
enum number_flag {
    NUMBER_NEGATIVE = 1,
    NUMBER_EXACT = 2, /* it is digits / 10^scale */
    NUMBER_REAL = 4,
    NUMBER_DURATION = 8,
};

enum path_root {
    ROOT_PARAMETER,
    ROOT_THIS,
    /* The rest are the call's outcome. */
    ROOT_RETURN,
    ROOT_EXCEPTION,
    ROOT_DURATION,
};

/* A step is a u8 of these and what its comment lists. */
enum path_step {
    STEP_MEMBER = 1, /* the name, as a string; Length and Count are members too */
    STEP_INDEX,      /* a literal expression */
    STEP_TYPE,       /* the runtime type */
};

enum {
    BYTECODE_NO_PARAMETER = 0xffff,
    BYTECODE_MAX_CODE_BYTES = 1 << 20,
    BYTECODE_MAX_NODES = 16384,
    BYTECODE_MAX_DEPTH = 272, /* of expressions: each of 64 levels may hold ||, &&, == and a call */
    BYTECODE_MAX_STEPS = 64,
    BYTECODE_MAX_PATHS = 100, /* in a selection */
    BYTECODE_MAX_SCALE = 38,
};
