/* A parsed condition or path. Its shape is that of the bytecode. */
#pragma once

#include "agent/conditions/literals.h"
#include "profiler/shared/base/arena.h"
#include "profiler/shared/wire/bytecode.h"

enum {
    SYNTAX_MAX_CHARACTERS = 4096,
    SYNTAX_MAX_LEVELS = 64, /* of parentheses and `!` */
};

struct syntax;

struct syntax_step {
    enum path_step kind;
    struct source_span span;
    const char *name;
    struct syntax *index;
    struct syntax_step *next;
    /* Set by the checker: whether in some method it is the Value of a Nullable<T>, and whether in
     * some method it is anything else. */
    bool unwraps, reads;
};

struct syntax {
    enum opcode opcode;
    struct source_span span;
    struct syntax *first, *next; /* operand; sibling */

    struct number number;

    struct reader units; /* of OP_TEXT */
    const char *text;    /* the same, as UTF-8 */

    enum path_root root;
    struct source_span root_span;
    const char *parameter;
    struct syntax_step *steps;
    uint32_t step_count;
};

/* These give NULL on failure. The result lives in `arena`. */
struct syntax *syntax_parse_condition(const struct source *source, struct arena *arena,
                                      struct error *err);
struct syntax *syntax_parse_path(const struct source *source, struct arena *arena,
                                 struct error *err);

/* Whether it is only names and dots, as in `Status.Shipped`. */
bool syntax_is_name(const struct syntax *syntax);
/* Turns such a path into text: all of it, or its last name. False when out of memory. */
MUST_USE bool syntax_make_text(struct syntax *name, bool whole, struct arena *arena);
