/* Bytecode that has been validated and unpacked into a tree. Once loaded, only its caches change,
 * so probes share it. */
#pragma once

#include "profiler/conditions/number.h"
#include "profiler/shared/wire/bytecode.h"
#include "profiler/values/reading/access.h"
#include "profiler/values/reading/member_lookup.h"

struct node;

/* What a member's name means in a type that has no field by that name. */
enum builtin_member {
    BUILTIN_NONE,
    BUILTIN_LENGTH,    /* Length, Count */
    BUILTIN_VALUE,     /* of a Nullable<T>, which is seen through */
    BUILTIN_HAS_VALUE, /* likewise */
    BUILTIN_TYPE,      /* Type, of an exception */
};

struct step {
    struct member_query member;
    enum path_step kind;
    enum builtin_member builtin;
    const struct node *index;
};

struct path {
    enum path_root root;
    uint16_t variable, step_count;
    struct step *steps;
};

struct text_literal {
    struct literal *units;
    char *utf8;
    /* The constant that it names: the enum's layout id, above the constant's place plus 1. */
    _Atomic uint64_t *constant;
};

/* Marks a comparison of a path with a literal, which has a shorter way for the expected type. */
enum shortcut {
    SHORTCUT_NONE,
    SHORTCUT_INTEGER,
    SHORTCUT_TEXT,
};

struct node {
    enum opcode opcode;
    enum shortcut shortcut;
    uint16_t id;
    bool uses_outcome;
    const struct node *first, *next; /* operand; sibling */
    union {
        struct path path;
        struct number_literal number;
        struct text_literal text;
    };
};

struct program {
    const struct node *roots; /* linked by `next` */
    uint32_t root_count, variable_count, method_count;
    uint16_t *parameters; /* a row of variables for each method */
    struct allocation *allocations;
};

/* Free the program either way. */
MUST_USE bool program_load(struct program *program, struct reader bytecode, uint32_t method_count,
                           struct error *err);
void program_free(struct program *program);

static inline const uint16_t *program_parameters(const struct program *program,
                                                 uint32_t method_index)
{
    return program->parameters + (size_t)method_index * program->variable_count;
}

static inline bool node_is_literal(const struct node *node)
{
    return node->opcode < OP_PATH;
}
