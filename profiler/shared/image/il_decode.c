#include "profiler/shared/image/il.h"

#include "profiler/shared/base/vector.h"
#include "profiler/shared/image/il_format.h"

#include <stdlib.h>

struct cases VECTOR(uint32_t);

/* Returns the code, and leaves `bytes` after it. */
static struct reader read_header(struct reader *bytes, struct il_body *body, bool *has_section)
{
    uint32_t flags = reader_u8(bytes);
    *has_section = false;
    if ((flags & HEADER_FORMAT_MASK) == HEADER_TINY) {
        body->max_stack = TINY_MAX_STACK;
        return reader_part(bytes, flags >> 2);
    }
    flags |= (uint32_t)reader_u8(bytes) << 8;
    if ((flags & HEADER_FORMAT_MASK) != HEADER_FAT ||
        flags >> HEADER_WORDS_SHIFT != FAT_HEADER_WORDS)
        bytes->failed = true;
    *has_section = flags & HEADER_MORE_SECTIONS;
    body->init_locals = flags & HEADER_INIT_LOCALS;
    body->max_stack = reader_u16(bytes);
    uint32_t code_size = reader_u32(bytes);
    body->locals = reader_u32(bytes);
    return reader_part(bytes, code_size);
}

struct reader il_code_of(struct reader bytes)
{
    struct il_body header;
    bool has_section;
    return read_header(&bytes, &header, &has_section);
}

/* Targets are left as offsets; one outside the code stays outside, even if it wraps. */
static bool read_instruction(struct reader *code, uint32_t code_size, struct il_instruction *out,
                             struct cases *cases)
{
    *out = (struct il_instruction){.offset = code_size - code->left};
    out->opcode = reader_u8(code);
    if (out->opcode == IL_ESCAPE_BYTE)
        out->opcode = IL_TWO_BYTES + reader_u8(code);
    enum il_operand operand = il_operand_of(out->opcode);
    reader_copy(code, &out->operand, il_operand_size(operand));

    if (operand == IL_OPERAND_SWITCH) {
        out->case_count = out->operand;
        out->operand = cases->count;
        struct reader table = reader_part(code, out->case_count * sizeof(uint32_t));
        while (table.left > 0)
            vector_add(cases, (uint32_t)(code_size - code->left) + reader_u32(&table));
    } else if (operand == IL_OPERAND_TARGET) {
        out->operand = (uint32_t)(code_size - code->left + out->operand);
    } else if (operand == IL_OPERAND_SHORT_TARGET) {
        out->operand = (uint32_t)(code_size - code->left + (int8_t)out->operand);
    }
    return operand != IL_OPERAND_INVALID && !code->failed;
}

static bool read_code(struct reader code, struct il_body *body, struct error *err)
{
    struct VECTOR(struct il_instruction) instructions = {0};
    struct cases cases = {0};
    struct il_instruction instruction = {0};
    uint32_t code_size = code.left;
    bool valid = true;
    while (valid && code.left > 0) {
        valid = read_instruction(&code, code_size, &instruction, &cases);
        vector_add(&instructions, instruction);
    }
    body->instructions = instructions.at;
    body->instruction_count = instructions.count;
    body->cases = cases.at;
    body->case_count = cases.count;
    if (instructions.failed || cases.failed)
        return error_out_of_memory(err);
    return valid ||
           error_set(err, ERR_INVALID, "the instruction at IL_%04x is unknown or cut short",
                     instruction.offset);
}

static int compare_offset(const void *key, const void *element)
{
    uint64_t wanted = *(const uint64_t *)key;
    uint32_t offset = ((const struct il_instruction *)element)->offset;
    return wanted < offset ? -1 : wanted > offset;
}

/* Clears `valid` unless an instruction starts there. */
static uint32_t index_at(const struct il_body *body, uint64_t offset, bool *valid)
{
    const struct il_instruction *found = bsearch(
        &offset, body->instructions, body->instruction_count, sizeof *found, compare_offset);
    *valid &= found != NULL;
    return found ? found - body->instructions : 0;
}

static uint32_t end_index_at(const struct il_body *body, uint64_t offset, uint32_t code_size,
                             bool *valid)
{
    return offset == code_size ? body->instruction_count : index_at(body, offset, valid);
}

static bool resolve_targets(struct il_body *body, struct error *err)
{
    bool valid = true;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        struct il_instruction *instruction = &body->instructions[i];
        if (il_is_branch(instruction->opcode))
            instruction->operand = index_at(body, instruction->operand, &valid);
    }
    for (uint32_t i = 0; i < body->case_count; i++)
        body->cases[i] = index_at(body, body->cases[i], &valid);
    return valid || error_set(err, ERR_INVALID, "a branch does not lead to an instruction");
}

static bool read_clause(struct reader *r, bool fat, const struct il_body *body, uint32_t code_size,
                        struct il_clause *out)
{
    bool valid = true;
    uint32_t kind = fat ? reader_u32(r) : reader_u16(r);
    uint64_t try_offset = fat ? reader_u32(r) : reader_u16(r);
    uint64_t try_size = fat ? reader_u32(r) : reader_u8(r);
    uint64_t handler_offset = fat ? reader_u32(r) : reader_u16(r);
    uint64_t handler_size = fat ? reader_u32(r) : reader_u8(r);
    uint32_t type_or_filter = reader_u32(r);

    out->kind = kind;
    out->try_start = index_at(body, try_offset, &valid);
    out->try_end = end_index_at(body, try_offset + try_size, code_size, &valid);
    out->handler_start = index_at(body, handler_offset, &valid);
    out->handler_end = end_index_at(body, handler_offset + handler_size, code_size, &valid);
    out->filter_start = kind == IL_FILTER ? index_at(body, type_or_filter, &valid) : 0;
    out->caught_type = kind == IL_CATCH ? type_or_filter : 0;
    return valid && !r->failed && (kind <= IL_FINALLY || kind == IL_FAULT);
}

/* II.25.4.5. Compilers write one section at most, that of the exception clauses. */
static bool read_section(struct reader r, struct il_body *body, uint32_t code_size,
                         struct error *err)
{
    reader_bytes(&r, -code_size % 4);
    uint32_t header = reader_u32(&r);
    bool fat = header & SECTION_FAT;
    /* As in the runtime, the size may leave out the section's header. */
    uint32_t count =
        fat ? (header >> 8) / FAT_CLAUSE_BYTES : (uint8_t)(header >> 8) / SMALL_CLAUSE_BYTES;
    r = reader_part(&r, count * (fat ? FAT_CLAUSE_BYTES : SMALL_CLAUSE_BYTES));
    if (r.failed || (uint8_t)(header & ~SECTION_FAT) != SECTION_CLAUSES)
        return error_set(err, ERR_INVALID, "the section after the code is unknown or cut short");

    body->clauses = calloc(count + 1, sizeof *body->clauses);
    if (!body->clauses)
        return error_out_of_memory(err);
    body->clause_count = count;
    for (uint32_t i = 0; i < count; i++) {
        if (!read_clause(&r, fat, body, code_size, &body->clauses[i]))
            return error_set(err, ERR_INVALID, "exception clause %u is malformed", i);
    }
    return true;
}

static bool decode(struct reader bytes, bool with_clauses, struct il_body *body, struct error *err)
{
    *body = (struct il_body){0};
    bool has_section;
    struct reader code = read_header(&bytes, body, &has_section);
    if (code.left == 0)
        return error_set(err, ERR_INVALID, "the header is malformed, or the code is missing");
    if (code.left > IL_MAX_CODE_BYTES)
        return error_set(err, ERR_TOO_LARGE, "the code has %zu bytes, and the limit is %d",
                         code.left, IL_MAX_CODE_BYTES);
    return read_code(code, body, err) && resolve_targets(body, err) &&
           (!has_section || !with_clauses || read_section(bytes, body, code.left, err));
}

bool il_decode(struct reader bytes, struct il_body *body, struct error *err)
{
    return decode(bytes, true, body, err);
}

bool il_decode_code(struct reader bytes, struct il_body *body, struct error *err)
{
    return decode(bytes, false, body, err);
}

void il_free(struct il_body *body)
{
    free(body->instructions);
    free(body->cases);
    free(body->clauses);
    *body = (struct il_body){0};
}
