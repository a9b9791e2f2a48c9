#include "agent/conditions/emit.h"

static uint16_t variable_named(struct variables *variables, const char *name)
{
    size_t count = variables->names.count;
    for (size_t i = 0; i < count; i++)
        if (strcmp(variables->names.at[i], name) == 0)
            return (uint16_t)i;
    vector_add(&variables->names, name);
    return (uint16_t)count;
}

static void emit(struct writer *out, const struct syntax *syntax, struct variables *variables);

static void emit_number(struct writer *out, const struct number *number)
{
    writer_u8(out, number->flags);
    writer_u8(out, number->scale);
    writer_bytes(out, &number->digits, sizeof number->digits);
    writer_bytes(out, &number->real, sizeof number->real);
    writer_bytes(out, &number->single, sizeof number->single);
    writer_u64(out, (uint64_t)number->nanoseconds);
}

/* A Nullable<T> is seen through, so its Value must not be taken for a member of T. */
static bool is_left_out(const struct syntax_step *step)
{
    return step->unwraps && !step->reads;
}

static void emit_path(struct writer *out, const struct syntax *path, struct variables *variables)
{
    uint8_t count = 0;
    for (const struct syntax_step *step = path->steps; step; step = step->next)
        count += !is_left_out(step);
    writer_u8(out, (uint8_t)path->root);
    writer_u16(out, path->root == ROOT_PARAMETER ? variable_named(variables, path->parameter) : 0);
    writer_u8(out, count);
    for (const struct syntax_step *step = path->steps; step; step = step->next) {
        if (is_left_out(step))
            continue;
        writer_u8(out, (uint8_t)step->kind);
        if (step->kind == STEP_MEMBER)
            writer_string(out, step->name);
        else if (step->kind == STEP_INDEX)
            emit(out, step->index, variables);
    }
}

/* The profiler's short cuts expect a literal to come second. */
static void emit_mirrored(struct writer *out, const struct syntax *syntax,
                          struct variables *variables)
{
    static const uint8_t mirrored[] = {
        [OP_EQUAL] = OP_EQUAL,  [OP_NOT_EQUAL] = OP_NOT_EQUAL,
        [OP_LESS] = OP_GREATER, [OP_LESS_OR_EQUAL] = OP_GREATER_OR_EQUAL,
        [OP_GREATER] = OP_LESS, [OP_GREATER_OR_EQUAL] = OP_LESS_OR_EQUAL,
    };
    writer_u8(out, mirrored[syntax->opcode]);
    emit(out, syntax->first->next, variables);
    emit(out, syntax->first, variables);
}

static void emit(struct writer *out, const struct syntax *syntax, struct variables *variables)
{
    enum opcode opcode = syntax->opcode;
    if (opcode >= OP_EQUAL && opcode < OP_CONTAINS && syntax->first->opcode < OP_PATH) {
        emit_mirrored(out, syntax, variables);
        return;
    }
    uint16_t count = 0;
    for (const struct syntax *operand = syntax->first; operand; operand = operand->next)
        count++;
    writer_u8(out, (uint8_t)opcode);
    if (opcode == OP_NUMBER)
        emit_number(out, &syntax->number);
    else if (opcode == OP_TEXT)
        writer_block(out, syntax->units);
    else if (opcode == OP_PATH)
        emit_path(out, syntax, variables);
    else if (opcode == OP_AND || opcode == OP_OR)
        writer_u16(out, count);
    for (const struct syntax *operand = syntax->first; operand; operand = operand->next)
        emit(out, operand, variables);
}

void emit_program(struct writer *out, struct syntax *const *roots, size_t root_count,
                  struct variables *variables)
{
    struct writer code = {0};
    for (size_t i = 0; i < root_count; i++)
        emit(&code, roots[i], variables);
    writer_u16(out, (uint16_t)variables->names.count);
    writer_u16(out, (uint16_t)root_count);
    writer_block(out, writer_contents(&code));
    out->failed |= code.failed || variables->names.failed;
    writer_free(&code);
}
