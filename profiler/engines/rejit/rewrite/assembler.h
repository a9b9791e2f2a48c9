/* Builds a new body around the instructions of an original one. Failure sticks, and shows in
 * assembler_finish.
 *
 * Places are labels. Label i is that of the original's instruction i, and the label after the last
 * of them is the original's end, so its branches and clauses need no translation. */
#pragma once

#include "profiler/engines/rejit/rewrite/added_rows.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/signature.h"

struct lining {
    uint32_t of; /* the index of one of the original's clauses */
    struct il_clause clause;
};

struct assembler {
    const struct il_body *original;
    struct VECTOR(struct il_instruction) instructions;
    struct VECTOR(uint32_t) labels;             /* the instruction that each stands before */
    struct writer inner_clauses, outer_clauses; /* listed before and after the original's */
    struct VECTOR(struct lining) linings;
    struct writer local_types;
    bool zeroes_locals; /* even if the original does not */
    uint32_t local_count;
    uint32_t added_stack; /* the most that new code puts on top of the original's stack */
};

void assembler_begin(struct assembler *code, const struct il_body *original,
                     struct type_list original_locals);
void assembler_free(struct assembler *code);

uint32_t assembler_label(struct assembler *code);
void assembler_place(struct assembler *code, uint32_t label);
/* A new label, placed before the next instruction. */
uint32_t assembler_here(struct assembler *code);

void assembler_op(struct assembler *code, enum il_opcode opcode);
/* The operand of a branch is a label. */
void assembler_op_with(struct assembler *code, enum il_opcode opcode, uint64_t operand);
/* Pushes it as a native integer. */
void assembler_address(struct assembler *code, uintptr_t address);
void assembler_variable(struct assembler *code, enum il_access access, uint32_t index);
/* The original's instruction, with any branch widened. The caller places its label. */
void assembler_copy(struct assembler *code, uint32_t index);
/* All of them, with their labels. */
void assembler_copy_all(struct assembler *code);

/* Each returns the index of a new local, which is not zeroed unless the original's are. */
uint32_t assembler_local(struct assembler *code, enum element element);
/* It holds a value of `type`, but names the type only if that is a struct or a generic parameter:
 * the JIT loads every type that a local names. */
uint32_t assembler_local_for(struct assembler *code, struct reader type);

/* A clause that encloses none of the original's, and one that encloses all. Add inner ones first.
 */
void assembler_inner_clause(struct assembler *code, struct il_clause labels);
void assembler_outer_clause(struct assembler *code, struct il_clause labels);
/* A clause that lies directly inside the `try` of one of the original's, with its handler at that
 * block's end. It encloses all that the block did. */
void assembler_lining_clause(struct assembler *code, uint32_t of, struct il_clause labels);

/* Encodes the body, and maps each of the original's instructions to its label. Without `added`,
 * the locals are the original's. */
MUST_USE bool assembler_finish(struct assembler *code, struct added_rows *added,
                               struct rewritten *out, struct error *err);
