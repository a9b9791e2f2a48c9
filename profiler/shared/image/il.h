/* A method body (ECMA-335 II.25.4) as arrays, and back. Every place in the code is given as the
 * index of an instruction, so that code can be inserted without minding offsets. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"
#include "profiler/shared/image/il_opcodes.h"

enum {
    IL_MAX_CODE_BYTES = 1 << 20
};

/* A prefix counts as an instruction. */
struct il_instruction {
    uint16_t opcode;     /* enum il_opcode */
    uint32_t offset;     /* set by il_decode and il_encode */
    uint32_t case_count; /* of a switch */
    /* Its bytes, zero-extended. For a branch, the target. For a switch, the first of its `cases`.
     */
    uint64_t operand;
};

enum il_clause_kind {
    IL_CATCH = 0,
    IL_FILTER = 1,
    IL_FINALLY = 2,
    IL_FAULT = 4,
};

/* An end is the instruction after the last, and may be the body's count. */
struct il_clause {
    enum il_clause_kind kind;
    uint32_t try_start, try_end, handler_start, handler_end;
    uint32_t filter_start; /* IL_FILTER: the filter runs from here up to handler_start */
    uint32_t caught_type;  /* IL_CATCH: a token */
};

struct il_body {
    struct il_instruction *instructions;
    uint32_t *cases; /* the targets of all switches */
    struct il_clause *clauses;
    uint32_t instruction_count, case_count, clause_count;
    uint32_t locals; /* a StandAloneSig token, or 0 */
    uint16_t max_stack;
    bool init_locals;
};

/* `bytes` starts at the header, and may run past the body's end. On success there is at least one
 * instruction, and every index is in range. Free `body` either way. */
MUST_USE bool il_decode(struct reader bytes, struct il_body *body, struct error *err);
/* The same without the exception clauses, which need not be there. */
MUST_USE bool il_decode_code(struct reader bytes, struct il_body *body, struct error *err);
/* The undecoded code of a body; a failed reader if its header is malformed. */
struct reader il_code_of(struct reader bytes);
void il_free(struct il_body *body);

/* Fills the empty writer `out`, always with a fat header. Opcodes stay as they are, so it fails
 * where a short branch does not reach. */
MUST_USE bool il_encode(struct il_body *body, struct writer *out, struct error *err);
