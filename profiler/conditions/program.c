#include "profiler/conditions/program.h"

#include "profiler/shared/base/unicode.h"

#include <stdalign.h>
#include <stdlib.h>

struct allocation {
    struct allocation *next;
    alignas(max_align_t) uint8_t bytes[];
};

struct loader {
    struct program *program;
    struct reader code; /* any fault fails it */
    uint32_t node_count;
    bool out_of_memory;
};

/* Zeroed, and freed with the program. NULL once the load has failed. */
static void *allocate(struct loader *loader, size_t size)
{
    if (loader->code.failed)
        return NULL;
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation) {
        loader->out_of_memory = loader->code.failed = true;
        return NULL;
    }
    allocation->next = loader->program->allocations;
    loader->program->allocations = allocation;
    return allocation->bytes;
}

static bool require(struct loader *loader, bool truth)
{
    loader->code.failed |= !truth;
    return !loader->code.failed;
}

static void load_number(struct loader *loader, struct number_literal *number)
{
    struct reader *code = &loader->code;
    number->flags = reader_u8(code);
    number->exact.negative = number->flags & NUMBER_NEGATIVE;
    number->exact.scale = reader_u8(code);
    reader_copy(code, &number->exact.digits, sizeof number->exact.digits);
    reader_copy(code, &number->real, sizeof number->real);
    reader_copy(code, &number->single, sizeof number->single);
    number->nanoseconds = (int64_t)reader_u64(code);
    if (require(loader, number->exact.scale <= BYTECODE_MAX_SCALE) && number->flags & NUMBER_EXACT)
        number->is_integer = exact_to_integer(number->exact, &number->integer);
}

static void load_text(struct loader *loader, struct text_literal *text)
{
    struct reader units = reader_block(&loader->code);
    size_t length = units.left / sizeof(uint16_t);
    size_t most_utf8_bytes = length * 3;
    require(loader, units.left % sizeof(uint16_t) == 0);
    text->units = allocate(loader, sizeof *text->units + units.left);
    text->utf8 = allocate(loader, most_utf8_bytes + 1);
    text->constant = allocate(loader, sizeof *text->constant);
    if (loader->code.failed)
        return;
    text->units->length = (uint32_t)length;
    memcpy(text->units->units, units.next, units.left);
    struct writer utf8 = writer_fixed(text->utf8, most_utf8_bytes);
    utf8_from_utf16(&utf8, units.next, length);
}

static enum builtin_member builtin_named(const char *name)
{
    static const struct {
        const char *name;
        enum builtin_member member;
    } builtins[] = {
        {"Length", BUILTIN_LENGTH},      {"Count", BUILTIN_LENGTH}, {"Value", BUILTIN_VALUE},
        {"HasValue", BUILTIN_HAS_VALUE}, {"Type", BUILTIN_TYPE},
    };
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (strcmp(name, builtins[i].name) == 0)
            return builtins[i].member;
    return BUILTIN_NONE;
}

static struct node *load_node(struct loader *loader, unsigned depth);

static void load_step(struct loader *loader, struct step *step, unsigned depth)
{
    step->kind = reader_u8(&loader->code);
    if (step->kind == STEP_MEMBER) {
        const char *name = reader_string(&loader->code);
        size_t size = strlen(name) + 1;
        char *copy = allocate(loader, size);
        step->member.name = copy ? memcpy(copy, name, size) : NULL;
        step->builtin = builtin_named(name);
    } else if (step->kind == STEP_INDEX) {
        step->index = load_node(loader, depth + 1);
        require(loader, step->index && node_is_literal(step->index));
    } else {
        require(loader, step->kind == STEP_TYPE);
    }
}

static void load_path(struct loader *loader, struct node *node, unsigned depth)
{
    struct path *path = &node->path;
    path->root = reader_u8(&loader->code);
    path->variable = reader_u16(&loader->code);
    path->step_count = reader_u8(&loader->code);
    node->uses_outcome = path->root >= ROOT_RETURN;
    require(loader, path->root <= ROOT_DURATION && path->step_count <= BYTECODE_MAX_STEPS);
    require(loader, path->root != ROOT_DURATION || path->step_count == 0);
    require(loader,
            path->root != ROOT_PARAMETER || path->variable < loader->program->variable_count);
    path->steps = allocate(loader, path->step_count * sizeof *path->steps);
    for (unsigned i = 0; i < path->step_count && !loader->code.failed; i++)
        load_step(loader, &path->steps[i], depth);
}

/* Returns the first. */
static const struct node *load_list(struct loader *loader, uint32_t count, unsigned depth)
{
    const struct node *first = NULL, **link = &first;
    require(loader, count > 0);
    for (uint32_t i = 0; i < count; i++) {
        struct node *node = load_node(loader, depth);
        if (!node)
            return NULL;
        *link = node;
        link = &node->next;
    }
    return first;
}

static enum shortcut choose_shortcut(const struct node *node)
{
    if (node->opcode < OP_EQUAL || node->opcode > OP_GREATER_OR_EQUAL || node->uses_outcome)
        return SHORTCUT_NONE;
    const struct node *left = node->first, *right = left->next;
    if (left->opcode != OP_PATH)
        return SHORTCUT_NONE;
    if (right->opcode == OP_NUMBER && right->number.is_integer)
        return SHORTCUT_INTEGER;
    if (right->opcode == OP_TEXT && node->opcode <= OP_NOT_EQUAL)
        return SHORTCUT_TEXT;
    return SHORTCUT_NONE;
}

static void load_operands(struct loader *loader, struct node *node, uint32_t count, unsigned depth)
{
    node->first = load_list(loader, count, depth + 1);
    for (const struct node *operand = node->first; operand; operand = operand->next)
        node->uses_outcome |= operand->uses_outcome;
    if (node->first)
        node->shortcut = choose_shortcut(node);
}

/* NULL on failure. */
static struct node *load_node(struct loader *loader, unsigned depth)
{
    require(loader, depth < BYTECODE_MAX_DEPTH && loader->node_count < BYTECODE_MAX_NODES);
    struct node *node = allocate(loader, sizeof *node);
    if (!node)
        return NULL;
    node->id = (uint16_t)loader->node_count++;
    node->opcode = reader_u8(&loader->code);
    if (node->opcode == OP_NUMBER)
        load_number(loader, &node->number);
    else if (node->opcode == OP_TEXT)
        load_text(loader, &node->text);
    else if (node->opcode == OP_PATH)
        load_path(loader, node, depth);
    else if (node->opcode == OP_NOT)
        load_operands(loader, node, 1, depth);
    else if (node->opcode == OP_AND || node->opcode == OP_OR)
        load_operands(loader, node, reader_u16(&loader->code), depth);
    else if (node->opcode >= OP_EQUAL && node->opcode <= OP_ENDS_WITH)
        load_operands(loader, node, 2, depth);
    else
        require(loader, node->opcode >= OP_NULL && node->opcode <= OP_TRUE);
    return loader->code.failed ? NULL : node;
}

bool program_load(struct program *program, struct reader bytecode, uint32_t method_count,
                  struct error *err)
{
    *program = (struct program){.method_count = method_count};
    program->variable_count = reader_u16(&bytecode);
    program->root_count = reader_u16(&bytecode);
    struct loader loader = {.program = program, .code = reader_block(&bytecode)};
    size_t table_bytes = (size_t)method_count * program->variable_count * sizeof(uint16_t);

    require(&loader, loader.code.left <= BYTECODE_MAX_CODE_BYTES && bytecode.left == table_bytes);
    program->parameters = allocate(&loader, table_bytes);
    if (program->parameters && table_bytes > 0)
        reader_copy(&bytecode, program->parameters, table_bytes);
    program->roots = load_list(&loader, program->root_count, 0);

    if (loader.out_of_memory)
        return error_out_of_memory(err);
    if (!require(&loader, loader.code.left == 0))
        return error_set(err, ERR_UNSUPPORTED,
                         "the profiler in the app does not understand this condition or path; if "
                         "the agent is newer, restart the app to load its profiler");
    return true;
}

void program_free(struct program *program)
{
    while (program->allocations) {
        struct allocation *allocation = program->allocations;
        program->allocations = allocation->next;
        free(allocation);
    }
}
