#include "profiler/engines/rejit/rewrite/assembler.h"

#include <stdlib.h>

enum {
    MAX_LOCALS = 0xfffe /* II.23.2.6 */
};

static uint32_t instruction_count(const struct assembler *code)
{
    return code->instructions.count;
}

void assembler_begin(struct assembler *code, const struct il_body *original,
                     struct type_list original_locals)
{
    *code = (struct assembler){.original = original, .local_count = original_locals.count};
    writer_bytes(&code->local_types, original_locals.types.next, original_locals.types.left);
    for (uint32_t i = 0; i <= original->instruction_count; i++)
        assembler_label(code);
}

void assembler_free(struct assembler *code)
{
    vector_free(&code->instructions);
    vector_free(&code->labels);
    writer_free(&code->inner_clauses);
    writer_free(&code->outer_clauses);
    vector_free(&code->linings);
    writer_free(&code->local_types);
}

uint32_t assembler_label(struct assembler *code)
{
    uint32_t label = code->labels.count;
    /* One that is never placed comes to lie past the code's end, where the validator finds it. */
    vector_add(&code->labels, UINT32_MAX);
    return label;
}

void assembler_place(struct assembler *code, uint32_t label)
{
    if (!code->labels.failed)
        code->labels.at[label] = instruction_count(code);
}

uint32_t assembler_here(struct assembler *code)
{
    uint32_t label = assembler_label(code);
    assembler_place(code, label);
    return label;
}

void assembler_op(struct assembler *code, enum il_opcode opcode)
{
    assembler_op_with(code, opcode, 0);
}

void assembler_op_with(struct assembler *code, enum il_opcode opcode, uint64_t operand)
{
    struct il_instruction instruction = {.opcode = opcode, .operand = operand};
    vector_add(&code->instructions, instruction);
}

void assembler_address(struct assembler *code, uintptr_t address)
{
    assembler_op_with(code, IL_LDC_I8, address);
    assembler_op(code, IL_CONV_I);
}

void assembler_variable(struct assembler *code, enum il_access access, uint32_t index)
{
    assembler_op_with(code, (index <= UINT8_MAX ? IL_LDARG_S : IL_LDARG) + access, index);
}

void assembler_copy(struct assembler *code, uint32_t index)
{
    struct il_instruction instruction = code->original->instructions[index];
    instruction.opcode = il_long_form(instruction.opcode);
    vector_add(&code->instructions, instruction);
}

void assembler_copy_all(struct assembler *code)
{
    for (uint32_t i = 0; i < code->original->instruction_count; i++) {
        assembler_place(code, i);
        assembler_copy(code, i);
    }
    assembler_place(code, code->original->instruction_count);
}

uint32_t assembler_local(struct assembler *code, enum element element)
{
    writer_u8(&code->local_types, element);
    if (element == ELEMENT_BYREF)
        writer_u8(&code->local_types, ELEMENT_U1);
    return code->local_count++;
}

uint32_t assembler_local_for(struct assembler *code, struct reader type)
{
    struct signature_type decoded;
    if (!signature_decode_type(type, &decoded))
        code->local_types.failed = true;
    enum element element = decoded.element;
    if (element == ELEMENT_PTR || element == ELEMENT_FNPTR)
        return assembler_local(code, ELEMENT_I);
    if (element == ELEMENT_ARRAY || element == ELEMENT_SZARRAY ||
        (decoded.token != 0 && !decoded.value_type))
        return assembler_local(code, ELEMENT_OBJECT);
    if (element == ELEMENT_BYREF)
        return assembler_local(code, ELEMENT_BYREF);

    type = signature_strip(type);
    writer_bytes(&code->local_types, type.next, type.left);
    return code->local_count++;
}

void assembler_inner_clause(struct assembler *code, struct il_clause labels)
{
    writer_bytes(&code->inner_clauses, &labels, sizeof labels);
}

void assembler_outer_clause(struct assembler *code, struct il_clause labels)
{
    writer_bytes(&code->outer_clauses, &labels, sizeof labels);
}

void assembler_lining_clause(struct assembler *code, uint32_t of, struct il_clause labels)
{
    vector_add(&code->linings, (struct lining){of, labels});
}

/* A handler that ended with a lined block now ends before the lining's own code. */
static void write_original_clauses(const struct assembler *code, struct writer *out)
{
    const struct il_clause *originals = code->original->clauses;
    for (uint32_t i = 0; i < code->original->clause_count; i++) {
        struct il_clause clause = originals[i];
        for (size_t at = 0; at < code->linings.count; at++) {
            const struct lining *lining = &code->linings.at[at];
            if (lining->of == i)
                writer_bytes(out, &lining->clause, sizeof lining->clause);
            if (lining->of > i && originals[lining->of].try_end == originals[i].handler_end)
                clause.handler_end = lining->clause.try_end;
        }
        writer_bytes(out, &clause, sizeof clause);
    }
    out->failed |= code->linings.failed;
}

static uint32_t locals_token(const struct assembler *code, struct added_rows *added)
{
    struct writer blob = {.failed = code->local_types.failed};
    writer_u8(&blob, SIGNATURE_LOCALS);
    writer_compressed(&blob, code->local_count);
    writer_bytes(&blob, code->local_types.data, code->local_types.size);
    uint32_t token = added_signature(added, writer_contents(&blob));
    writer_free(&blob);
    return token;
}

/* Moves the instructions into `body`. Its places are still labels. */
static bool gather(struct assembler *code, struct il_body *body)
{
    const struct il_body *original = code->original;
    struct writer cases = {0}, clauses = {0};
    writer_bytes(&cases, original->cases, original->case_count * sizeof *original->cases);
    writer_bytes(&clauses, code->inner_clauses.data, code->inner_clauses.size);
    write_original_clauses(code, &clauses);
    writer_bytes(&clauses, code->outer_clauses.data, code->outer_clauses.size);
    bool failed = cases.failed || clauses.failed || code->instructions.failed ||
                  code->labels.failed || code->inner_clauses.failed || code->outer_clauses.failed;

    *body = (struct il_body){
        .instructions = code->instructions.at,
        .instruction_count = instruction_count(code),
        .cases = (uint32_t *)cases.data,
        .case_count = cases.size / sizeof *body->cases,
        .clauses = (struct il_clause *)clauses.data,
        .clause_count = clauses.size / sizeof *body->clauses,
        .max_stack = MIN_OF(original->max_stack + code->added_stack, UINT16_MAX),
        .init_locals = original->init_locals || code->zeroes_locals,
    };
    memset(&code->instructions, 0, sizeof code->instructions);
    return !failed;
}

static void resolve_labels(struct il_body *body, const uint32_t *labels)
{
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        if (il_is_branch(body->instructions[i].opcode))
            body->instructions[i].operand = labels[body->instructions[i].operand];
    }
    for (uint32_t i = 0; i < body->case_count; i++)
        body->cases[i] = labels[body->cases[i]];
    for (uint32_t i = 0; i < body->clause_count; i++) {
        struct il_clause *clause = &body->clauses[i];
        clause->try_start = labels[clause->try_start];
        clause->try_end = labels[clause->try_end];
        clause->handler_start = labels[clause->handler_start];
        clause->handler_end = labels[clause->handler_end];
        if (clause->kind == IL_FILTER)
            clause->filter_start = labels[clause->filter_start];
    }
}

/* The runtime gives an offset the last entry at or before it. The first starts at 0, so that the
 * entry probe counts as part of the first line. */
static bool write_map(const struct il_body *original, const struct il_body *body,
                      const uint32_t *labels, struct rewritten *out, struct error *err)
{
    out->map = calloc(original->instruction_count, sizeof *out->map);
    if (!out->map)
        return error_out_of_memory(err);
    out->map_count = original->instruction_count;
    for (uint32_t i = 0; i < original->instruction_count; i++) {
        out->map[i] = (struct il_map_entry){
            .old_offset = original->instructions[i].offset,
            .new_offset = i == 0 ? 0 : body->instructions[labels[i]].offset,
            .accurate = true,
        };
    }
    return true;
}

bool assembler_finish(struct assembler *code, struct added_rows *added, struct rewritten *out,
                      struct error *err)
{
    if (code->local_count > MAX_LOCALS)
        return error_set(err, ERR_UNSUPPORTED, "it has too many locals to add the probe's");
    uint32_t locals = added ? locals_token(code, added) : code->original->locals;
    if (added && added->failed) {
        *err = added->error;
        return false;
    }

    const uint32_t *labels = code->labels.at;
    struct il_body body;
    bool done = gather(code, &body) || error_out_of_memory(err);
    if (done) {
        body.locals = locals;
        resolve_labels(&body, labels);
        done =
            il_encode(&body, &out->body, err) && write_map(code->original, &body, labels, out, err);
    }
    il_free(&body);
    return done;
}
