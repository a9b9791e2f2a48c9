#include "profiler/kinds/heap/waiting_calls.h"

#include "profiler/runtime/internals/continuations.h"
#include "profiler/shared/image/watch.h"
#include "profiler/values/frame_values.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/resolve.h"

enum {
    TASK_HAS_ENDED = TASK_STATE_FAULTED | TASK_STATE_CANCELED | TASK_STATE_RAN_TO_COMPLETION,
    PATH_BYTES = 1024,
};

static struct field_name its_machine = {.name = "StateMachine"};

struct value waiting_calls_machine(struct reading *reading, struct value call)
{
    return value_field_object(reading, call, &its_machine);
}

bool waiting_calls_holds_struct(struct value call)
{
    const struct member *stored = layout_field(call.layout, &its_machine);
    return stored && stored->type != &layout_reference;
}

static bool is_zeroed(struct reading *reading, struct value stored)
{
    uint8_t byte = 0;
    for (uint32_t i = 0; i < stored.layout->size && byte == 0; i++)
        if (!value_read(reading, stored, i, &byte, 1))
            return false;
    return byte == 0;
}

/* A machine that is a struct is zeroed as its call ends, which looks like its first `await`. */
bool waiting_calls_is_one(struct reading *reading, struct value object, int32_t *state)
{
    static struct field_name flags = {.name = "m_stateFlags"};
    static struct field_name states[] = {
        {.name = "<>1__state"}, {.name = "$State"}, {.name = "ResumptionPoint"}};
    int64_t number = 0;
    if (layout_field(object.layout, &flags) &&
        (!value_integer(reading, value_field(reading, object, &flags), &number) ||
         number & TASK_HAS_ENDED))
        return false;
    *state = 0;
    if (!layout_field(object.layout, &its_machine))
        return continuations_first(object.address - OBJECT_FIELDS_OFFSET);
    struct value machine = waiting_calls_machine(reading, object);
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (!layout_field(machine.layout, &states[i]) ||
            !value_integer(reading, value_field(reading, machine, &states[i]), &number))
            continue;
        *state = (int32_t)number;
        return number >= 0 && !(waiting_calls_holds_struct(object) && is_zeroed(reading, machine));
    }
    return false;
}

/* Of several that await one task, this follows the first. The others show as calls of their own. */
struct value waiting_calls_step(struct reading *reading, struct value from)
{
    static struct field_name promise = {.name = "<>v__promiseOfValueOrEnd"};
    static struct field_name ways[] = {
        {.name = "m_continuationObject"}, {.name = "_valueTaskSource"},
        {.name = "_continuationState"},   {.name = "m_action"},
        {.name = "_continuation"},        {.name = "_target"},
        {.name = "_stateMachine"},        {.name = "RuntimeAsyncTask"},
    };
    if (from.layout->kind == LAYOUT_LIST) {
        struct items items;
        struct value key, item = value_of(&layout_null);
        bool has_items = value_items(reading, from, &items);
        while (has_items && item.layout == &layout_null && reading_step(reading))
            has_items = items_next(reading, &items, &key, &item);
        return has_items ? item : value_of(&layout_null);
    }
    /* A task has an m_action too, which leads back to itself. */
    for (size_t i = 0; i < (layout_field(from.layout, &ways[0]) ? 1 : COUNT_OF(ways)); i++) {
        struct value next = value_field_object(reading, from, &ways[i]);
        if (!value_is_absent(next))
            return next;
    }
    return value_field_object(reading, waiting_calls_machine(reading, from), &promise);
}

/* Variables */

struct variables {
    struct heap_job *job;
    struct writer *out, path;
    bool is_whole;
};

static bool is_closure(const struct member *field, struct value value)
{
    return strstr(field->field_name, ">8__") ||
           (strcmp(field->field_name, "<>4__this") == 0 && value.layout->kind == LAYOUT_OBJECT &&
            strstr(value.layout->name, "<>c__DisplayClass"));
}

/* The agent knows which of them the source has at this `await`. */
static void write_fields(struct variables *all, struct value owner, uint32_t depth)
{
    struct heap_job *job = all->job;
    const struct value_sink sink = {all->out, job->snapshot.request.limits,
                                    .scratch = job->scratch};
    const size_t path_size = all->path.size;
    for (uint32_t i = 0; i < owner.layout->field_count; i++) {
        const struct member *field = &owner.layout->fields[i];
        const char *name = field->field_name;
        if (starts_with(name, "<>") && !starts_with(name, "<>4__") && !starts_with(name, "<>8__"))
            continue;
        struct reading reading = reading_of(&job->frame);
        struct value stored = {field->type, owner.address + field->offset, owner.trusted};
        struct value value = value_member(&reading, owner, field);
        writer_rewind(&all->path, path_size);
        writer_text(&all->path, path_size > 0 ? "/" : "");
        writer_text(&all->path, name);
        all->is_whole &= !reading.asked;
        if (is_closure(field, value)) {
            if (depth < VARIABLE_MAX_FIELDS)
                write_fields(all, value, depth + 1);
            continue;
        }
        size_t start = all->out->size;
        writer_string(all->out, writer_as_text(&all->path));
        writer_u8(all->out, is_zeroed(&reading, stored));
        size_t part = writer_block_begin(all->out);
        if (all->out->failed) {
            writer_rewind(all->out, start);
            return;
        }
        all->is_whole &= value_write_part(&job->frame, &sink, PART_THIS, 0,
                                          owner.layout->field_count - i + 1, value);
        writer_block_end(all->out, part);
    }
}

bool waiting_calls_write_variables(struct heap_job *job, struct value machine, struct writer *out)
{
    char path[PATH_BYTES];
    struct variables all = {job, out, writer_fixed(path, sizeof path), true};
    write_fields(&all, machine, 1);
    return all.is_whole;
}
