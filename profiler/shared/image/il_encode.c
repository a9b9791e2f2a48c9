#include "profiler/shared/image/il.h"

#include "profiler/shared/image/il_format.h"

static uint32_t size_of(const struct il_instruction *instruction)
{
    return (instruction->opcode >= IL_TWO_BYTES ? 2 : 1) +
           il_operand_size(il_operand_of(instruction->opcode)) +
           instruction->case_count * sizeof(uint32_t);
}

/* Returns the size of the code. */
static uint32_t assign_offsets(struct il_body *body)
{
    uint32_t offset = 0;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        body->instructions[i].offset = offset;
        offset += size_of(&body->instructions[i]);
    }
    return offset;
}

static uint32_t offset_of(const struct il_body *body, uint32_t index)
{
    if (index < body->instruction_count)
        return body->instructions[index].offset;
    const struct il_instruction *last = &body->instructions[body->instruction_count - 1];
    return last->offset + size_of(last);
}

/* False if a short branch does not reach its target. */
static bool write_instruction(const struct il_body *body, const struct il_instruction *instruction,
                              struct writer *out)
{
    enum il_operand kind = il_operand_of(instruction->opcode);
    int64_t next = instruction->offset + size_of(instruction);
    int64_t operand = (int64_t)instruction->operand;
    if (il_is_branch(instruction->opcode))
        operand = offset_of(body, instruction->operand) - next;
    else if (kind == IL_OPERAND_SWITCH)
        operand = instruction->case_count;

    if (instruction->opcode >= IL_TWO_BYTES)
        writer_u8(out, IL_ESCAPE_BYTE);
    writer_u8(out, (uint8_t)instruction->opcode);
    writer_bytes(out, &operand, il_operand_size(kind));
    for (uint32_t i = 0; i < instruction->case_count; i++)
        writer_u32(out, offset_of(body, body->cases[instruction->operand + i]) - next);
    return kind != IL_OPERAND_SHORT_TARGET || (operand >= INT8_MIN && operand <= INT8_MAX);
}

static void write_range(const struct il_body *body, uint32_t start, uint32_t end,
                        struct writer *out)
{
    writer_u32(out, offset_of(body, start));
    writer_u32(out, offset_of(body, end) - offset_of(body, start));
}

static void write_section(const struct il_body *body, struct writer *out)
{
    writer_bytes(out, "\0\0\0", -out->size % 4);
    uint32_t size = SECTION_HEADER_BYTES + body->clause_count * FAT_CLAUSE_BYTES;
    writer_u32(out, size << 8 | SECTION_FAT | SECTION_CLAUSES);
    for (uint32_t i = 0; i < body->clause_count; i++) {
        const struct il_clause *clause = &body->clauses[i];
        writer_u32(out, clause->kind);
        write_range(body, clause->try_start, clause->try_end, out);
        write_range(body, clause->handler_start, clause->handler_end, out);
        writer_u32(out, clause->kind == IL_FILTER ? offset_of(body, clause->filter_start)
                                                  : clause->caught_type);
    }
}

bool il_encode(struct il_body *body, struct writer *out, struct error *err)
{
    if (body->clause_count > (SECTION_MAX_BYTES - SECTION_HEADER_BYTES) / FAT_CLAUSE_BYTES)
        return error_set(err, ERR_TOO_LARGE, "there are too many exception clauses");

    writer_u16(out, FAT_HEADER_WORDS << HEADER_WORDS_SHIFT | HEADER_FAT |
                        (body->init_locals ? HEADER_INIT_LOCALS : 0) |
                        (body->clause_count > 0 ? HEADER_MORE_SECTIONS : 0));
    writer_u16(out, body->max_stack);
    writer_u32(out, assign_offsets(body));
    writer_u32(out, body->locals);
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        if (!write_instruction(body, &body->instructions[i], out))
            return error_set(err, ERR_INVALID, "the short branch at IL_%04x does not reach",
                             body->instructions[i].offset);
    }
    if (body->clause_count > 0)
        write_section(body, out);
    return !out->failed || error_out_of_memory(err);
}
