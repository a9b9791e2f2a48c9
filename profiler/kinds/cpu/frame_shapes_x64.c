#include "profiler/kinds/cpu/frame_shapes_x64.h"

enum {
    WORD_BYTES = 8,
    PUSH = 0x50, /* these two hold a register in their low three bits */
    POP = 0x58,
    ENCODED_RBP = 5,
    REX_B = 0x41,
};

#define TAKE(code, bytes) take_bytes(code, bytes, sizeof(bytes) - 1)
/* An instruction in its two forms: with a number of 8 bits, and of 32. */
#define TAKE_WITH_NUMBER(code, short_form, long_form, number)                                      \
    ((TAKE(code, short_form) && take_number(code, 1, number)) ||                                   \
     (TAKE(code, long_form) && take_number(code, 4, number)))

static bool take_bytes(struct reader *code, const char *bytes, size_t size)
{
    return code->left >= size && memcmp(code->next, bytes, size) == 0 && reader_bytes(code, size);
}

static bool take_number(struct reader *code, size_t size, int64_t *number)
{
    *number = size == 1 ? (int8_t)reader_u8(code) : (int32_t)reader_u32(code);
    return !code->failed;
}

/* A push or a pop. */
static bool take_stack_move(struct reader *code, uint8_t opcode, bool *is_rbp)
{
    struct reader rest = *code;
    uint8_t byte = reader_u8(&rest);
    *is_rbp = byte == opcode + ENCODED_RBP;
    if (byte == REX_B)
        byte = reader_u8(&rest);
    if ((byte & ~7) != opcode)
        return false;
    *code = rest;
    return true;
}

/* The return address lies `depth` bytes above `base`. */
static struct frame_rule returning_from(uint8_t base, int64_t depth)
{
    return (struct frame_rule){
        .cfa = {LOCATION_VALUE, base, (int32_t)(depth + WORD_BYTES)},
        .registers[REGISTER_PC] = {LOCATION_IN_MEMORY, BASE_CFA, -WORD_BYTES}};
}

static struct frame_rule with_rbp_pushed_first(struct frame_rule rule)
{
    rule.registers[REGISTER_FP] = (struct location){LOCATION_IN_MEMORY, BASE_CFA, -2 * WORD_BYTES};
    return rule;
}

struct frame_rule frame_shape_linked(void)
{
    return with_rbp_pushed_first(returning_from(REGISTER_FP, WORD_BYTES));
}

struct frame_rule frame_shape_bare(void)
{
    return returning_from(REGISTER_SP, 0);
}

struct progress {
    int64_t depth, probed_depth;
    bool has_pushed_rbp, has_set_rbp, is_osr;
};

/* mov [rsp+N], reg: how an OSR method saves registers. */
static bool take_register_save(struct reader *code)
{
    struct reader rest = *code;
    uint8_t rex = reader_u8(&rest), opcode = reader_u8(&rest), form = reader_u8(&rest) & 0xc7;
    if ((rex != 0x48 && rex != 0x4c) || opcode != 0x89 || (form != 0x44 && form != 0x84) ||
        reader_u8(&rest) != 0x24 || !reader_bytes(&rest, form == 0x44 ? 1 : 4))
        return false;
    *code = rest;
    return true;
}

static bool take_padding(struct reader *code)
{
    return TAKE(code, "\xc5\xf8\x77") /* vzeroupper */ || TAKE(code, "\x90") ||
           TAKE(code, "\x66\x90") || TAKE(code, "\x0f\x1f\x00") || TAKE(code, "\x0f\x1f\x40\x00") ||
           TAKE(code, "\x0f\x1f\x44\x00\x00");
}

/* A large frame is made by: lea r11, [rsp-N]; call the stack probe; mov rsp, r11. */
static bool take_probe_step(struct reader *code, struct progress *progress)
{
    int64_t number;
    if (TAKE(code, "\x4c\x8d\x9c\x24") && take_number(code, 4, &number)) {
        progress->probed_depth = progress->depth - number;
        return true;
    }
    if (progress->probed_depth == 0)
        return false;
    if (!TAKE(code, "\x49\x8b\xe3"))
        return (TAKE(code, "\xe8") || TAKE(code, "\xff\x15")) && take_number(code, 4, &number);
    progress->depth = progress->probed_depth;
    return true;
}

static bool take_prolog_step(struct reader *code, struct progress *progress)
{
    int64_t number;
    bool is_rbp;
    if (take_stack_move(code, PUSH, &is_rbp)) {
        /* An OSR method pushes a copy of what the tier-0 version had pushed. */
        progress->has_pushed_rbp |= progress->depth == 0 && (is_rbp || progress->is_osr);
        progress->depth += WORD_BYTES;
    } else if (TAKE_WITH_NUMBER(code, "\x48\x83\xec", "\x48\x81\xec", &number)) { /* sub rsp */
        progress->depth += number;
    } else if (TAKE(code, "\x48\x8b\xec") || TAKE(code, "\x48\x8d\x2c\x24") ||
               TAKE_WITH_NUMBER(code, "\x48\x8d\x6c\x24", "\x48\x8d\xac\x24", &number)) {
        progress->has_set_rbp = true; /* mov rbp, rsp or lea rbp, [rsp+N] */
    } else if (progress->depth == 0 && TAKE(code, "\x48\x8b\x45\x00")) { /* mov rax, [rbp] */
        progress->is_osr = true;
    } else {
        return take_padding(code) || take_probe_step(code, progress) ||
               (progress->is_osr && take_register_save(code));
    }
    return true;
}

/* push rax; mov rax, [rbp]. The push only aligns the stack as a call would have. */
bool frame_shape_is_osr_entered_by_jump(struct reader code)
{
    return TAKE(&code, "\x50\x48\x8b\x45\x00");
}

bool frame_shape_has_set_osr_frame_pointer(struct reader code, bool ends_at_instruction)
{
    bool is_rbp;
    struct progress progress = {0};
    take_stack_move(&code, PUSH, &is_rbp);
    while (!progress.has_set_rbp && take_prolog_step(&code, &progress)) {
    }
    return progress.has_set_rbp || code.left > 0 || !ends_at_instruction;
}

struct prolog frame_shape_after_prolog(struct reader code, bool ends_at_instruction)
{
    struct progress progress = {0};
    while (!progress.has_set_rbp && take_prolog_step(&code, &progress)) {
    }
    struct frame_rule by_depth = returning_from(REGISTER_SP, progress.depth);
    if (!progress.has_pushed_rbp)
        return (struct prolog){by_depth, by_depth, progress.is_osr};
    /* The JIT uses rbp for nothing else, so a method that saves it goes on to link its frame. */
    by_depth = with_rbp_pushed_first(by_depth);
    bool is_linked = progress.has_set_rbp || code.left > 0 || !ends_at_instruction;
    return (struct prolog){is_linked ? frame_shape_linked() : by_depth, by_depth, progress.is_osr};
}

/* A return, or the jump of a tail call. That of a switch has no REX.W prefix, to tell them apart.
 */
static bool leaves_method(struct reader code, int64_t offset, uint32_t method_size)
{
    int64_t distance;
    if (TAKE(&code, "\xc3") || TAKE(&code, "\xff\x25"))
        return true;
    if (TAKE(&code, "\xe9"))
        return take_number(&code, 4, &distance) &&
               (offset + 5 + distance <= 0 || offset + 5 + distance >= method_size);
    return (reader_u8(&code) & 0xf8) == 0x48 && reader_u8(&code) == 0xff &&
           (reader_u8(&code) >> 3 & 7) == 4;
}

bool frame_shape_in_epilog(struct reader code, uint32_t offset, uint32_t method_size,
                           struct frame_rule *rule)
{
    size_t size = code.left;
    int64_t depth = 0;
    bool has_popped = TAKE_WITH_NUMBER(&code, "\x48\x83\xc4", "\x48\x81\xc4", &depth); /* add rsp */
    struct location rbp = {.kind = LOCATION_UNCHANGED};
    for (bool is_rbp; take_stack_move(&code, POP, &is_rbp); depth += WORD_BYTES) {
        has_popped = true;
        if (is_rbp)
            rbp = (struct location){LOCATION_IN_MEMORY, REGISTER_SP, (int32_t)depth};
    }
    struct reader jump = code;
    if (!leaves_method(code, offset + (int64_t)(size - code.left), method_size) &&
        !(has_popped && TAKE(&jump, "\xff")))
        return false;
    *rule = returning_from(REGISTER_SP, depth);
    rule->registers[REGISTER_FP] = rbp;
    return true;
}
