#include "profiler/kinds/cpu/call_frame_program.h"

/* DWARF 5, sections 7.24 and 7.7.1. The first three hold an operand in their low six bits. */
enum {
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    /* Tells where return addresses are signed. Signatures are taken off everywhere. */
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,

    EXPRESSION_DEREF = 0x06,
    EXPRESSION_BREG0 = 0x70,
};

enum {
    MAX_REMEMBERED = 4
};

struct machine {
    const struct call_frame_program *program;
    uintptr_t address;
    struct frame_rule rule, initial, remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

static uint64_t read_groups(struct reader *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
        uint8_t byte = reader_u8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        if (!(byte & 0x80))
            return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    in->failed = true;
    return 0;
}

uint64_t leb128_read(struct reader *in)
{
    return read_groups(in, false);
}

int64_t leb128_read_signed(struct reader *in)
{
    return (int64_t)read_groups(in, true);
}

static struct location relative_to(uint64_t base, uint64_t offset)
{
    return base < REGISTER_COUNT ? (struct location){LOCATION_VALUE, (uint8_t)base, (int32_t)offset}
                                 : (struct location){.kind = LOCATION_NONE};
}

/* A register plus an offset, and perhaps a load: all that signal frames and realigned ones use. */
static struct location read_expression(struct reader *in)
{
    struct reader code = reader_part(in, leb128_read(in));
    uint8_t base = (uint8_t)(reader_u8(&code) - EXPRESSION_BREG0);
    struct location location = relative_to(base, read_groups(&code, true));
    if (location.kind == LOCATION_VALUE && code.left == 1 && *code.next == EXPRESSION_DEREF)
        location.kind = LOCATION_IN_MEMORY;
    else if (code.left > 0 || code.failed)
        location.kind = LOCATION_NONE;
    return location;
}

static uint64_t read_factored(const struct machine *machine, struct reader *in, bool is_signed)
{
    return read_groups(in, is_signed) * (uint64_t)machine->program->data_factor;
}

static struct location read_location(const struct machine *machine, uint8_t code, uint64_t number,
                                     struct reader *in)
{
    switch (code) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        return (struct location){
            LOCATION_IN_MEMORY, BASE_CFA,
            (int32_t)read_factored(machine, in, code == CFA_OFFSET_EXTENDED_SF)};
    case CFA_RESTORE_EXTENDED:
        return machine->initial.registers[number < REGISTER_COUNT ? number : 0];
    case CFA_UNDEFINED:
        return (struct location){.kind = LOCATION_NONE};
    case CFA_SAME_VALUE:
        return (struct location){.kind = LOCATION_UNCHANGED};
    case CFA_REGISTER:
        return relative_to(leb128_read(in), 0);
    case CFA_EXPRESSION: {
        struct location address = read_expression(in);
        address.kind = address.kind == LOCATION_VALUE ? LOCATION_IN_MEMORY : LOCATION_NONE;
        return address;
    }
    default:
        in->failed = true;
        return (struct location){0};
    }
}

static void set_register(struct machine *machine, uint8_t code, uint64_t number, struct reader *in)
{
    struct location location = read_location(machine, code, number, in);
    if (number < REGISTER_COUNT)
        machine->rule.registers[number] = location;
}

/* False for any other instruction. */
static bool define_cfa(struct machine *machine, uint8_t code, struct reader *in)
{
    struct location *cfa = &machine->rule.cfa;
    if (code == CFA_DEF_CFA || code == CFA_DEF_CFA_SF || code == CFA_DEF_CFA_REGISTER)
        *cfa = relative_to(leb128_read(in), (uint64_t)cfa->offset);
    if (code == CFA_DEF_CFA || code == CFA_DEF_CFA_OFFSET)
        cfa->offset = (int32_t)leb128_read(in);
    else if (code == CFA_DEF_CFA_SF || code == CFA_DEF_CFA_OFFSET_SF)
        cfa->offset = (int32_t)read_factored(machine, in, true);
    else if (code == CFA_DEF_CFA_EXPRESSION)
        *cfa = read_expression(in);
    else
        return code == CFA_DEF_CFA_REGISTER;
    return true;
}

static void step(struct machine *machine, struct reader *in)
{
    uint8_t code = reader_u8(in), operand = code & 0x3f;
    uint64_t advance = 0;
    if (code >= CFA_RESTORE)
        set_register(machine, CFA_RESTORE_EXTENDED, operand, in);
    else if (code >= CFA_OFFSET)
        set_register(machine, CFA_OFFSET_EXTENDED, operand, in);
    else if (code >= CFA_ADVANCE_LOC)
        advance = operand;
    else if (code == CFA_ADVANCE_LOC1)
        advance = reader_u8(in);
    else if (code == CFA_ADVANCE_LOC2)
        advance = reader_u16(in);
    else if (code == CFA_ADVANCE_LOC4)
        advance = reader_u32(in);
    else if (code == CFA_REMEMBER_STATE && machine->remembered_count < MAX_REMEMBERED)
        machine->remembered[machine->remembered_count++] = machine->rule;
    else if (code == CFA_RESTORE_STATE && machine->remembered_count > 0)
        machine->rule = machine->remembered[--machine->remembered_count];
    else if (code == CFA_GNU_ARGS_SIZE)
        leb128_read(in);
    else if (code != CFA_NOP && code != CFA_AARCH64_NEGATE_RA_STATE &&
             !define_cfa(machine, code, in))
        set_register(machine, code, leb128_read(in), in);
    machine->address += advance * machine->program->code_factor;
}

static bool run_until(struct machine *machine, struct reader in, uintptr_t instruction)
{
    while (in.left > 0 && !in.failed && machine->address <= instruction)
        step(machine, &in);
    return !in.failed;
}

bool call_frame_program_run(const struct call_frame_program *program, uintptr_t instruction,
                            struct frame_rule *rule)
{
    struct machine machine = {.program = program, .address = program->function_start};
    if (!run_until(&machine, program->common, instruction))
        return false;
    machine.initial = machine.rule;
    if (!run_until(&machine, program->own, instruction))
        return false;
    *rule = machine.rule;
    return rule->cfa.kind == LOCATION_VALUE || rule->cfa.kind == LOCATION_IN_MEMORY;
}
