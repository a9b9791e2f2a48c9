/* Runs a method's IL on descriptions of values in place of values. */
#include "agent/locals/null_cause.h"

#include "agent/methods/resolve.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/stack_kinds.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_DEPTH = 64,
    MAX_TEMPORARIES = 256,
    MAX_TEXT_BYTES = 300,
    IL_LDSFLDA = 0x7f,
    IL_NEWARR = 0x8d,
    IL_UNBOX = 0x79,
    IL_CPOBJ = 0x70,
    IL_FIRST_STELEM = 0x9b,
    IL_LDELEM = 0xa3,
    IL_STELEM = 0xa4,
};

/* Nothing is known of a zeroed one. */
struct operand {
    const char *text;
    struct reader path; /* as in null_cause.h */
    bool is_never_null, is_number;
    int32_t number;
};

struct stack {
    uint32_t depth;
    struct operand *at;
};

struct null_finder {
    struct body *body;
    const struct watch *watch;
    uint32_t next;
    struct stack stack, *arrivals; /* by instruction; those that a branch has led to */
    struct operand temporaries[MAX_TEMPORARIES], storage[MAX_DEPTH];
    struct writer *out;
    bool is_open, is_lost;
};

struct null_finder *null_finder_open(struct body *body, const struct watch *watch)
{
    struct null_finder *f = arena_allocate(&body->arena, 1, sizeof *f);
    struct stack *arrivals =
        arena_allocate(&body->arena, body->code.instruction_count, sizeof *arrivals);
    if (!f || !arrivals)
        return NULL;
    f->body = body;
    f->watch = watch;
    f->arrivals = arrivals;
    f->stack.at = f->storage;
    return f;
}

static void push(struct null_finder *f, struct operand operand)
{
    f->is_lost |= f->stack.depth == MAX_DEPTH;
    if (!f->is_lost)
        f->stack.at[f->stack.depth++] = operand;
}

static struct operand pop(struct null_finder *f)
{
    return f->stack.depth > 0 ? f->stack.at[--f->stack.depth] : (struct operand){0};
}

PRINTF_LIKE(2, 3) static const char *text_of(struct null_finder *f, const char *format, ...)
{
    char text[MAX_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return size < 0 || size >= MAX_TEXT_BYTES ? NULL : arena_copy_text(&f->body->arena, text);
}

static struct reader longer(struct null_finder *f, struct reader path, enum path_step step,
                            const void *bytes, size_t size)
{
    uint8_t *copy = path.left > 0 ? arena_allocate(&f->body->arena, path.left + 1 + size, 1) : NULL;
    if (!copy)
        return (struct reader){0};
    memcpy(copy, path.next, path.left);
    copy[path.left] = (uint8_t)step;
    memcpy(copy + path.left + 1, bytes, size);
    return reader_of(copy, path.left + 1 + size);
}

static struct operand of_variable(struct null_finder *f, uint32_t index)
{
    const struct variable *variable = &f->watch->variables[index];
    uint8_t number = (uint8_t)index;
    const char *path = arena_copy(&f->body->arena, &number, 1);
    return (struct operand){variable->name, reader_of(path, path ? 1 : 0),
                            .is_never_null = variable->flags & VARIABLE_IS_THIS};
}

/* The count of variables if the instruction accesses none. */
static uint32_t variable_at(const struct null_finder *f, uint32_t index)
{
    struct il_variable used = body_variable_at(f->body, index);
    uint32_t field = f->body->facts[index].field, i = 0;
    for (; i < f->watch->variable_count; i++) {
        const struct variable *variable = &f->watch->variables[i];
        if (variable->field_count > 0
                ? variable->fields[variable->field_count - 1] == field
                : used.access != IL_NO_ACCESS && used.index == variable->root &&
                      (used.access >= IL_LOAD_LOCAL) ==
                          !!(variable->flags & VARIABLE_STARTS_AT_LOCAL))
            break;
    }
    return i;
}

/* What was loaded through a variable is no longer what its recorded value leads to. */
static void forget_paths(struct null_finder *f)
{
    for (uint32_t i = 0; i < f->stack.depth; i++)
        f->stack.at[i].path = (struct reader){0};
    for (uint32_t i = 0; i < MAX_TEMPORARIES; i++)
        if (!f->temporaries[i].is_never_null)
            f->temporaries[i] = (struct operand){0};
}

static void dereference(struct null_finder *f, struct operand object)
{
    if (object.is_never_null)
        return;
    writer_string(f->out, object.text ? object.text : "");
    writer_block(f->out, object.path);
}

/* `name` is as in the metadata. */
static struct operand member_of(struct null_finder *f, struct operand owner, const char *name)
{
    const char *end = *name == '<' ? strchr(name, '>') : NULL;
    name = end ? text_of(f, "%.*s", (int)(end - name - 1), name + 1) : name;
    if (!owner.text || !name || !*name)
        return (struct operand){0};
    return (struct operand){strcmp(owner.text, "this") == 0 ? name
                                                            : text_of(f, "%s.%s", owner.text, name),
                            .path = longer(f, owner.path, PATH_MEMBER, name, strlen(name) + 1)};
}

static struct operand item_of(struct null_finder *f, struct operand list, struct operand index)
{
    if (!list.text)
        return (struct operand){0};
    if (index.is_number)
        return (struct operand){
            text_of(f, "%s[%d]", list.text, index.number),
            .path = longer(f, list.path, PATH_INDEX, &index.number, sizeof index.number)};
    return (struct operand){
        text_of(f, "%s[%s]", list.text, index.text ? index.text : "..."),
        .path = index.path.left == 1 ? longer(f, list.path, PATH_INDEX_VARIABLE, index.path.next, 1)
                                     : (struct reader){0}};
}

static struct operand of_type(struct null_finder *f, uint32_t member)
{
    struct writer name = {0};
    names_type_token(&name, f->body->md, method_code_owner(f->body->md, member), NAME_SHORT);
    return (struct operand){.text = arena_take_text(&f->body->arena, &name)};
}

/* The compiler's own locals and fields hold no null that the source could name, but what passes
 * through such a local keeps its description. */
static void run_variable(struct null_finder *f, uint32_t index, struct il_variable used)
{
    uint32_t variable = variable_at(f, index);
    bool is_known = variable < f->watch->variable_count;
    struct operand *temporary = used.access >= IL_LOAD_LOCAL && used.index < MAX_TEMPORARIES
                                    ? &f->temporaries[used.index]
                                    : NULL;
    if (used.access == IL_STORE_LOCAL || used.access == IL_STORE_ARGUMENT) {
        struct operand value = pop(f);
        if (is_known)
            forget_paths(f);
        else if (temporary)
            *temporary = value;
        return;
    }
    struct operand value = is_known    ? of_variable(f, variable)
                           : temporary ? *temporary
                                       : (struct operand){0};
    value.is_never_null |= used.access == IL_LOCAL_ADDRESS || used.access == IL_ARGUMENT_ADDRESS;
    push(f, value);
}

static void run_field(struct null_finder *f, uint32_t index, enum il_opcode opcode, uint32_t token)
{
    const struct metadata *md = f->body->md;
    uint32_t variable = variable_at(f, index);
    if (opcode == IL_STFLD)
        pop(f);
    struct operand owner = pop(f);
    bool is_compilers = starts_with(metadata_name(md, method_code_owner(md, token)), "<") &&
                        f->body->facts[index].field &&
                        !starts_with(metadata_name(md, method_code_owner(md, token)), "<>f__");
    if (!is_compilers)
        dereference(f, owner);
    if (opcode == IL_STFLD) {
        forget_paths(f);
        return;
    }
    struct operand value = variable < f->watch->variable_count ? of_variable(f, variable)
                           : is_compilers                      ? (struct operand){0}
                                          : member_of(f, owner, metadata_name(md, token));
    value.is_never_null |= opcode == IL_LDFLDA;
    push(f, value);
}

/* Such a callee cannot throw, even where the JIT has left it no frame of its own. */
static bool only_reads_a_field(const struct body *body, uint32_t callee)
{
    struct method_ref ref;
    const struct metadata *md = resolve_method(body->catalog, body->module, callee, &ref)
                                    ? catalog_metadata_of(body->catalog, ref)
                                    : NULL;
    if (!md)
        return false;
    uint32_t flags = metadata_cell(md, ref.token, COL_METHOD_FLAGS);
    struct il_body code = method_code_read(md, ref.token);
    bool is_plain = (!(flags & METHOD_FLAG_VIRTUAL) || flags & METHOD_FLAG_FINAL) &&
                    code.instruction_count == 3 && code.instructions[0].opcode == IL_LDARG_0 &&
                    code.instructions[1].opcode == IL_LDFLD;
    il_free(&code);
    return is_plain;
}

static struct operand result_of(struct null_finder *f, uint32_t callee, struct operand owner,
                                const struct method_signature *signature, struct operand last)
{
    const char *name = metadata_name(f->body->md, callee);
    uint32_t count = signature->params.count;
    if (!signature->has_this)
        owner = of_type(f, callee);
    if (strcmp(name, "get_Item") == 0 && count == 1)
        return item_of(f, owner, last);
    if (starts_with(name, "get_") && count == 0)
        return member_of(f, owner, name + strlen("get_"));
    if (!owner.text || strchr(name, '<') || strcmp(name, "GetResult") == 0)
        return (struct operand){0};
    bool is_own = strcmp(owner.text, "this") == 0;
    return (struct operand){.text = text_of(f, "%s%s%s(%s)", is_own ? "" : owner.text,
                                            is_own ? "" : ".", name, count > 0 ? "..." : "")};
}

static void run_call(struct null_finder *f, uint32_t index)
{
    const struct metadata *md = f->body->md;
    const struct il_instruction *instruction = &f->body->code.instructions[index];
    bool is_new = instruction->opcode == IL_NEWOBJ, is_indirect = instruction->opcode == IL_CALLI;
    uint32_t callee =
        is_indirect ? (uint32_t)instruction->operand : method_code_callee(md, instruction);
    struct method_signature signature;
    struct signature_type result = {0};
    f->is_lost |= !signature_method(metadata_signature(md, callee), &signature) ||
                  !signature_decode_type(signature.result, &result);
    if (f->is_lost)
        return;
    struct operand last = {0}, owner = {0};
    for (uint32_t i = 0; i < MIN_OF(signature.params.count + is_indirect, MAX_DEPTH); i++)
        last = pop(f);
    if (signature.has_this && !is_new)
        owner = pop(f);
    if (instruction->opcode == IL_CALLVIRT)
        dereference(f, owner);
    f->is_open |= is_new || is_indirect || !only_reads_a_field(f->body, callee);
    if (!is_new && result.element == ELEMENT_VOID)
        return;
    struct operand value =
        is_new || is_indirect ? (struct operand){0} : result_of(f, callee, owner, &signature, last);
    value.is_never_null = is_new || result.value_type || result.element == ELEMENT_BYREF;
    push(f, value);
}

static void run_element(struct null_finder *f, unsigned opcode)
{
    bool stores = opcode == IL_STELEM || (opcode >= IL_FIRST_STELEM && opcode < IL_LDELEM);
    if (stores)
        pop(f);
    struct operand index = pop(f), list = pop(f), item = item_of(f, list, index);
    dereference(f, list);
    item.is_never_null = opcode == IL_LDELEMA;
    if (stores)
        forget_paths(f);
    else
        push(f, item);
}

/* What goes through a pointer or a box can throw the same exception. */
static bool may_meet_other_null(unsigned opcode)
{
    return (opcode >= IL_LDIND_I1 && opcode <= IL_STIND_R8) || opcode == IL_STIND_I ||
           opcode == IL_LDOBJ || opcode == IL_STOBJ || opcode == IL_UNBOX ||
           opcode == IL_UNBOX_ANY || opcode == IL_INITOBJ || opcode == IL_CPBLK ||
           opcode == IL_INITBLK || opcode == IL_THROW || opcode == IL_RETHROW ||
           opcode == IL_LDVIRTFTN || opcode == IL_CPOBJ;
}

static void run_other(struct null_finder *f, uint32_t index, unsigned opcode)
{
    struct stack_effect effect = stack_effect_of(opcode);
    struct operand taken = {0}, value = {0};
    for (uint32_t i = 0; i < effect.take_count; i++)
        taken = pop(f);
    bool is_ref_variable = opcode == IL_LDIND_REF && taken.path.left == 1;
    if (may_meet_other_null(opcode) && !is_ref_variable)
        dereference(f, (struct operand){.is_never_null = taken.is_never_null});
    if (opcode == IL_LDLEN)
        dereference(f, taken);
    if (opcode == IL_CASTCLASS || opcode == IL_LDIND_REF)
        value = (struct operand){taken.text, .path = taken.path};
    if (opcode == IL_LDSFLD || opcode == IL_LDSFLDA) {
        uint32_t field = (uint32_t)f->body->code.instructions[index].operand;
        value = member_of(f, of_type(f, field), metadata_name(f->body->md, field));
    }
    value.is_number = body_constant_at(f->body, index, &value.number);
    value.is_never_null = opcode == IL_LDSTR || opcode == IL_NEWARR || opcode == IL_LDSFLDA;
    if (effect.gives || effect.gives_first || effect.gives_arithmetic)
        push(f, value);
}

static void run(struct null_finder *f, uint32_t index)
{
    const struct il_instruction *instruction = &f->body->code.instructions[index];
    unsigned opcode = il_long_form(instruction->opcode);
    struct il_variable used = body_variable_at(f->body, index);
    if (used.access != IL_NO_ACCESS) {
        run_variable(f, index, used);
    } else if (opcode >= IL_LDFLD && opcode <= IL_STFLD) {
        run_field(f, index, opcode, (uint32_t)instruction->operand);
    } else if (opcode == IL_CALL || opcode == IL_CALLVIRT || opcode == IL_CALLI ||
               opcode == IL_NEWOBJ) {
        run_call(f, index);
    } else if (opcode >= IL_LDELEMA && opcode <= IL_STELEM) {
        run_element(f, opcode);
    } else if (opcode == IL_DUP) {
        struct operand top = pop(f);
        push(f, top);
        push(f, top);
    } else {
        run_other(f, index, opcode);
    }
}

/* Of a value that differs between the ways to an instruction, nothing is known there. */
static void arrive(struct null_finder *f, uint32_t index)
{
    struct stack *arrival = &f->arrivals[index];
    if (!arrival->at) {
        arrival->at = arena_allocate(&f->body->arena, f->stack.depth + 1, sizeof *arrival->at);
        arrival->depth = arrival->at ? f->stack.depth : 0;
        for (uint32_t i = 0; i < arrival->depth; i++)
            arrival->at[i] = f->stack.at[i];
    }
    for (uint32_t i = 0; i < arrival->depth; i++)
        if (i >= f->stack.depth || arrival->at[i].text != f->stack.at[i].text ||
            arrival->at[i].path.next != f->stack.at[i].path.next || f->stack.at[i].is_number)
            arrival->at[i] = (struct operand){0};
}

/* A temporary that holds `this` is set once, at the start of a MoveNext. */
static void begin_at_target(struct null_finder *f, uint32_t index)
{
    if (index > 0 && il_falls_through(f->body->code.instructions[index - 1].opcode))
        arrive(f, index);
    const struct stack *arrival = &f->arrivals[index];
    f->stack.depth = 0;
    for (uint32_t i = 0; i < arrival->depth; i++)
        push(f, arrival->at[i]);
    for (uint32_t i = 0; i < MAX_TEMPORARIES; i++)
        if (!f->temporaries[i].text || strcmp(f->temporaries[i].text, "this") != 0)
            f->temporaries[i] = (struct operand){0};
}

void null_finder_write(struct null_finder *f, struct writer *out, uint32_t end)
{
    const struct body *body = f->body;
    f->out = out;
    f->is_open = false;
    writer_u8(out, 0);
    for (; f->next < end && !f->is_lost; f->next++) {
        if (body->facts[f->next].is_target)
            begin_at_target(f, f->next);
        run(f, f->next);
        if (il_long_form(body->code.instructions[f->next].opcode) == IL_LEAVE)
            f->stack.depth = 0;
        for (uint32_t i = 0; i < body_successor_count(body, f->next, VIEW_IL); i++) {
            uint32_t target = body_successor(body, f->next, VIEW_IL, i);
            if (target > f->next && body->facts[target].is_target)
                arrive(f, target);
        }
        if (!il_falls_through(body->code.instructions[f->next].opcode))
            f->stack.depth = 0;
    }
    if (f->is_lost)
        writer_rewind(out, 0);
    else if (!out->failed)
        out->data[0] = f->is_open;
}
