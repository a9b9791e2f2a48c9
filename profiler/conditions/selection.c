#include "profiler/conditions/selection.h"

#include "profiler/conditions/operand.h"
#include "profiler/conditions/path.h"
#include "profiler/shared/wire/records.h"
#include "profiler/values/frame_values.h"

#include <stdlib.h>

struct selection {
    struct program program;
    uint32_t entry_count, exit_count; /* of paths */
};

static bool count_paths(struct selection *selection, struct error *err)
{
    if (selection->program.root_count > BYTECODE_MAX_PATHS)
        return error_set(err, ERR_INVALID, "`select` takes at most %d paths", BYTECODE_MAX_PATHS);
    for (const struct node *node = selection->program.roots; node; node = node->next) {
        if (node->opcode != OP_PATH)
            return error_set(err, ERR_INVALID, "`select` takes only paths");
        ++*(node->uses_outcome ? &selection->exit_count : &selection->entry_count);
    }
    return true;
}

struct selection *selection_load(struct reader paths, uint32_t method_count, struct error *err)
{
    struct selection *selection = calloc(1, sizeof *selection);
    if (!selection) {
        error_out_of_memory(err);
        return NULL;
    }
    if (program_load(&selection->program, paths, method_count, err) && count_paths(selection, err))
        return selection;
    selection_free(selection);
    return NULL;
}

void selection_free(struct selection *selection)
{
    if (selection)
        program_free(&selection->program);
    free(selection);
}

/* Laid out as a struct literal. */
struct type_name {
    uint32_t length;
    struct text_room room;
};

static struct value name_of_type(const struct layout *type, struct type_name *name)
{
    struct text text;
    if (!operand_text(&(struct operand){.kind = OPERAND_TYPE, .type = type}, &name->room, &text))
        return value_of(&layout_too_costly);
    name->length = text.length;
    return value_of_literal((const struct literal *)name);
}

/* The paths of the outcome, or the others. `parts_left` counts them and any part that follows. */
static bool write_paths(const struct selection *selection, struct scope *scope, bool of_outcome,
                        uint32_t parts_left, const struct value_sink *sink)
{
    bool whole = true;
    uint16_t index = 0;
    for (const struct node *node = selection->program.roots; node; node = node->next, index++) {
        if (node->uses_outcome != of_outcome)
            continue;
        scope->reading = reading_of(scope->frame);
        struct type_name name;
        struct value end = path_follow(scope, &node->path);
        if (end.layout == &path_layout_type)
            end = name_of_type(scope->made.type, &name);
        /* Going on asks for all the missing layouts at once. */
        whole &= value_write_part(scope->frame, sink, PART_SELECTED, index, parts_left--, end);
    }
    return whole;
}

bool selection_write_entry(const struct selection *selection, uint32_t method_index,
                           const struct frame *frame, bool with_this, const struct value_sink *sink)
{
    struct scope scope = {.frame = frame,
                          .parameters = program_parameters(&selection->program, method_index)};
    with_this &= frame->self != NULL;
    bool whole = write_paths(selection, &scope, false, selection->entry_count + with_this, sink);
    if (!with_this)
        return whole;
    struct reading reading = reading_of(frame);
    return value_write_part(frame, sink, PART_THIS, 0, 1, value_of_this(&reading, frame)) && whole;
}

bool selection_write_exit(const struct selection *selection, uint32_t method_index,
                          const struct frame *frame, int64_t duration_ns,
                          const struct value_sink *sink)
{
    struct scope scope = {.frame = frame,
                          .parameters = program_parameters(&selection->program, method_index),
                          .duration_ns = duration_ns};
    bool threw = frame->exception != NULL;
    bool whole = write_paths(selection, &scope, true, selection->exit_count + threw, sink);
    return (!threw || values_write_exit(frame, sink)) && whole;
}
