#include "profiler/shared/image/state_machine.h"

#include "profiler/shared/image/makers.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/signature.h"

enum {
    MAX_CALL_LEVELS = 2,
    MAX_NESTED_PARTS = 1000, /* damaged IL may hold a cycle */
};

static const enum state_machine_kind kinds[] = {
    [MADE_ASYNC] = STATE_MACHINE_ASYNC,
    [MADE_ITERATOR] = STATE_MACHINE_ITERATOR,
    [MADE_ASYNC_ITERATOR] = STATE_MACHINE_ASYNC_ITERATOR,
    [MADE_FSHARP_TASK] = STATE_MACHINE_ASYNC,
    [MADE_FSHARP_SEQUENCE] = STATE_MACHINE_ITERATOR,
    [MADE_FSHARP_TASK_DRIVER] = STATE_MACHINE_ASYNC,
    [MADE_FSHARP_CLOSURE] = STATE_MACHINE_NONE,
};

/* By attributes */

/* `type_name` gets the attribute's argument: the state machine's name as reflection spells it. */
static enum state_machine_kind read_attribute(const struct metadata *md, uint32_t method,
                                              struct reader *type_name)
{
    static const char *const attributes[] = {
        [STATE_MACHINE_ASYNC] = "AsyncStateMachineAttribute",
        [STATE_MACHINE_ITERATOR] = "IteratorStateMachineAttribute",
        [STATE_MACHINE_ASYNC_ITERATOR] = "AsyncIteratorStateMachineAttribute",
    };
    for (size_t kind = STATE_MACHINE_ASYNC; kind < COUNT_OF(attributes); kind++) {
        struct reader arguments;
        if (metadata_find_attribute(md, method, COMPILER_SERVICES, attributes[kind], &arguments)) {
            *type_name = reader_part(&arguments, reader_compressed(&arguments));
            return kind;
        }
    }
    return STATE_MACHINE_NONE;
}

/* Whether a reflected name ends in "+" and `name`, escapes aside. */
static bool ends_with_nested(struct reader text, const char *name)
{
    size_t at = text.left;
    for (size_t i = strlen(name); i > 0; i--) {
        if (at == 0 || text.next[--at] != (uint8_t)name[i - 1])
            return false;
        if (at > 0 && text.next[at - 1] == '\\')
            at--;
    }
    return at > 0 && text.next[at - 1] == '+';
}

/* A state machine is nested in the type of its method, and so its own name identifies it there. */
static uint32_t source_by_attribute(const struct metadata *md, uint32_t type)
{
    struct token_range methods = metadata_methods(md, metadata_enclosing_type(md, type));
    for (uint32_t method = methods.first; method < methods.end; method++) {
        struct reader type_name;
        if (read_attribute(md, method, &type_name) != STATE_MACHINE_NONE &&
            ends_with_nested(type_name, metadata_name(md, type)))
            return method;
    }
    return 0;
}

/* By IL */

static bool loads_variable(const struct il_instruction *instruction)
{
    enum il_access access = il_variable_of(instruction->opcode, instruction->operand).access;
    return access != IL_NO_ACCESS && access != IL_STORE_ARGUMENT && access != IL_STORE_LOCAL;
}

static bool loads_field(const struct il_instruction *instruction)
{
    return instruction->opcode == IL_LDFLD || instruction->opcode == IL_LDFLDA;
}

/* `ValueTask(task)` has the outcome of the task. With a type parameter's value it would not. */
static bool wraps_task(const struct metadata *md, const struct il_body *code, uint32_t at)
{
    if (at >= code->instruction_count || code->instructions[at].opcode != IL_NEWOBJ)
        return false;
    uint32_t constructor = method_code_callee(md, &code->instructions[at]);
    uint32_t type = method_code_owner(md, constructor);
    struct method_signature signature;
    return (metadata_type_is(md, type, "System.Threading.Tasks", "ValueTask") ||
            metadata_type_is(md, type, "System.Threading.Tasks", "ValueTask`1")) &&
           signature_method(metadata_signature(md, constructor), &signature) &&
           signature.params.count == 1 && method_code_type(signature.params.types) != 0;
}

/* Whether the call of Start at `start` is followed by `return machine.builder.Task`, or by a plain
 * return. */
static bool returns_what_it_starts(const struct metadata *md, const struct il_body *code,
                                   uint32_t start)
{
    uint32_t at = start + 1;
    while (at < code->instruction_count && code->instructions[at].opcode == IL_NOP)
        at++;
    if (at < code->instruction_count && code->instructions[at].opcode == IL_RET)
        return true;
    while (at < code->instruction_count &&
           (loads_variable(&code->instructions[at]) || loads_field(&code->instructions[at])))
        at++;
    uint32_t builder = method_code_owner(md, method_code_callee(md, &code->instructions[start]));
    return at < code->instruction_count &&
           method_code_owner(md, method_code_callee(md, &code->instructions[at])) == builder &&
           method_code_returns_at(code, at + 1 + wraps_task(md, code, at + 1));
}

/* Roslyn constructs an iterator with its first state, a constant. */
static bool is_made_as_iterator(const struct il_body *code, uint32_t at, enum made_kind kind)
{
    uint16_t before = at > 0 ? code->instructions[at - 1].opcode : IL_NOP;
    return kind == MADE_FSHARP_SEQUENCE || (before > IL_LDNULL && before <= IL_LDC_I4);
}

/* An iterator's method only copies its arguments into the new object. */
static bool returns_what_it_makes(const struct il_body *code, uint32_t made)
{
    for (uint32_t at = made + 1; at < code->instruction_count; at++) {
        const struct il_instruction *instruction = &code->instructions[at];
        uint16_t opcode = il_long_form(instruction->opcode);
        if (opcode != IL_DUP && opcode != IL_STFLD && opcode != IL_LDOBJ && opcode != IL_NOP &&
            opcode != IL_BR &&
            il_variable_of(instruction->opcode, instruction->operand).access == IL_NO_ACCESS)
            return opcode == IL_RET;
    }
    return false;
}

static bool is_own_parameter(struct reader type, uint32_t index, uint32_t count_of_type)
{
    struct signature_type decoded;
    bool of_type = index < count_of_type;
    return signature_decode_type(type, &decoded) &&
           decoded.element == (of_type ? ELEMENT_VAR : ELEMENT_MVAR) &&
           decoded.number == (of_type ? index : index - count_of_type);
}

static bool passes_own_parameters(const struct metadata *md, uint32_t method, struct reader type)
{
    struct token_range of_type = metadata_generic_params(md, metadata_owner(md, method));
    struct token_range of_method = metadata_generic_params(md, method);
    uint32_t count_of_type = of_type.end - of_type.first;
    struct signature_type decoded = {0};
    if (!type.failed && !signature_decode_type(type, &decoded))
        return false;
    for (uint32_t i = 0; i < decoded.arguments.count; i++)
        if (!is_own_parameter(signature_next_type(&decoded.arguments.types), i, count_of_type))
            return false;
    return decoded.arguments.count == count_of_type + of_method.end - of_method.first;
}

/* The builder's address is pushed, by one field or two, just before the machine's. */
static uint32_t builder_field_before(const struct metadata *md, const struct il_body *code,
                                     uint32_t start)
{
    uint32_t field = 0;
    for (uint32_t at = start - 1; start > 0 && at > 0 && loads_field(&code->instructions[at - 1]);)
        field = (uint32_t)code->instructions[--at].operand;
    return method_code_field(md, field);
}

static bool branches_before(const struct il_body *code, uint32_t end)
{
    for (uint32_t at = 0; at < end; at++)
        if (il_is_branch(code->instructions[at].opcode) ||
            code->instructions[at].opcode == IL_SWITCH)
            return true;
    return false;
}

/* It is one of .NET's or F#'s own, and is given no object that it could call back. */
static bool is_closed_library_call(const struct metadata *md, uint32_t callee)
{
    struct method_signature signature;
    if (!method_code_is_in_library(md, callee) ||
        starts_with(metadata_name(md, callee), "Invoke") ||
        !signature_method(metadata_signature(md, callee), &signature))
        return false;
    for (uint32_t i = 0; i < signature.params.count; i++) {
        struct signature_type type;
        if (!signature_decode_type(signature_next_type(&signature.params.types), &type) ||
            (type.token && !type.value_type))
            return false;
    }
    return true;
}

static bool calls_unknown_code(const struct metadata *md, const struct il_body *code, uint32_t end,
                               int levels_left)
{
    bool calls = false;
    for (uint32_t at = 0; at < end && !calls; at++) {
        uint32_t callee = method_code_callee(md, &code->instructions[at]);
        if (!callee || code->instructions[at].opcode == IL_NEWOBJ ||
            is_closed_library_call(md, callee))
            continue;
        if (levels_left == 0 || token_table(callee) != TABLE_METHOD_DEF ||
            metadata_cell(md, callee, COL_METHOD_FLAGS) & METHOD_FLAG_VIRTUAL)
            return true;
        struct il_body inner = method_code_read(md, callee);
        calls = calls_unknown_code(md, &inner, inner.instruction_count, levels_left - 1);
        il_free(&inner);
    }
    return calls;
}

static void describe_start(const struct metadata *md, const struct il_body *code, uint32_t start,
                           struct state_machine *out)
{
    out->start_index = start;
    out->builder_field = builder_field_before(md, code, start);
    out->builder_type = method_code_owner(md, method_code_callee(md, &code->instructions[start]));
}

static void take_type(uint32_t type, struct made_type made, struct state_machine *out)
{
    *out = (struct state_machine){.kind = kinds[made.kind], .type = type, .move_next = made.body};
}

/* The driver of F#'s closures is a class that a machine of its library is given. */
static uint32_t driver_made_before(const struct metadata *md, const struct il_body *code,
                                   uint32_t start, struct reader *type)
{
    for (uint32_t at = 0; at < start; at++) {
        uint32_t product = makers_product(md, &code->instructions[at]);
        if (made_type_of(md, product).kind != MADE_FSHARP_TASK_DRIVER)
            continue;
        uint32_t named = metadata_owner(md, (uint32_t)code->instructions[at].operand);
        *type = token_table(named) == TABLE_TYPE_SPEC ? metadata_signature(md, named)
                                                      : (struct reader){.failed = true};
        return product;
    }
    return 0;
}

/* `out` has the type already if an attribute names it. */
static bool try_start(const struct metadata *md, uint32_t method, const struct il_body *code,
                      uint32_t start, struct state_machine *out)
{
    struct reader started = makers_started_type(md, &code->instructions[start]);
    uint32_t type = method_code_type(started);
    if (metadata_type_is(md, type, FSHARP_SERVICES, "ResumableStateMachine`1"))
        type = driver_made_before(md, code, start, &started);
    if (type == 0 || (out->type && type != out->type))
        return false;
    if (!out->type) {
        struct made_type made = made_type_of(md, type);
        if (kinds[made.kind] != STATE_MACHINE_ASYNC ||
            (out->kind == STATE_MACHINE_NONE && !returns_what_it_starts(md, code, start)) ||
            makers_find(md, type) != method)
            return false;
        take_type(type, made, out);
        out->is_conditional = branches_before(code, start);
        out->may_reenter =
            made.kind == MADE_FSHARP_TASK && calls_unknown_code(md, code, start, MAX_CALL_LEVELS);
    }
    describe_start(md, code, start, out);
    out->has_same_type_arguments = passes_own_parameters(md, method, started);
    return true;
}

static bool try_iterator(const struct metadata *md, uint32_t method, const struct il_body *code,
                         uint32_t at, struct state_machine *out)
{
    uint32_t type = makers_product(md, &code->instructions[at]);
    struct made_type made = made_type_of(md, type);
    enum state_machine_kind kind = kinds[made.kind];
    if ((kind != STATE_MACHINE_ITERATOR && kind != STATE_MACHINE_ASYNC_ITERATOR) ||
        !is_made_as_iterator(code, at, made.kind) || !returns_what_it_makes(code, at) ||
        makers_find(md, type) != method)
        return false;
    take_type(type, made, out);
    return true;
}

static void read_kickoff(const struct metadata *md, uint32_t method, uint32_t first_index,
                         struct state_machine *out)
{
    struct il_body code = method_code_read(md, method);
    for (uint32_t at = first_index; at < code.instruction_count; at++)
        if (code.instructions[at].opcode == IL_NEWOBJ
                ? !out->type && try_iterator(md, method, &code, at, out)
                : try_start(md, method, &code, at, out))
            break;
    il_free(&code);
}

/* MoveNextAsync resets the promise, and then has the builder run the machine. */
static void read_step(const struct metadata *md, uint32_t method, struct state_machine *out)
{
    uint32_t type = metadata_owner(md, method);
    *out = (struct state_machine){.kind = STATE_MACHINE_ASYNC,
                                  .type = type,
                                  .move_next = made_type_of(md, type).body,
                                  .has_same_type_arguments = true};
    struct il_body code = method_code_read(md, method);
    for (uint32_t at = 0; at < code.instruction_count && !out->builder_type; at++) {
        const struct il_instruction *instruction = &code.instructions[at];
        if (instruction->opcode == IL_LDFLDA && !out->promise_field)
            out->promise_field = method_code_field(md, (uint32_t)instruction->operand);
        if (method_code_type(makers_started_type(md, instruction)) == type)
            describe_start(md, &code, at, out);
    }
    il_free(&code);
}

uint32_t state_machine_step(const struct metadata *md, uint32_t type)
{
    return made_type_of(md, type).kind == MADE_ASYNC_ITERATOR
               ? made_type_override(md, type, "MoveNextAsync")
               : 0;
}

enum state_machine_kind state_machine_of(const struct metadata *md, uint32_t method,
                                         struct state_machine *out)
{
    *out = (struct state_machine){0};
    struct method_row row;
    if (!metadata_method(md, method, &row))
        return out->kind;
    if (row.impl_flags & METHOD_IMPL_ASYNC)
        return out->kind = STATE_MACHINE_RUNTIME_ASYNC;
    if (method == state_machine_step(md, metadata_owner(md, method))) {
        read_step(md, method, out);
        return out->kind;
    }

    struct reader name = {0};
    out->kind = read_attribute(md, method, &name);
    if (out->kind != STATE_MACHINE_NONE) {
        /* An obfuscator may have renamed the type, and left the attribute as it was. */
        uint32_t type = metadata_find_reflected_type(md, (const char *)name.next, name.left);
        out->move_next = made_type_override(md, type, "MoveNext");
        out->type = out->move_next ? type : 0;
    }
    if (out->kind == STATE_MACHINE_ASYNC || !out->type)
        read_kickoff(md, method, 0, out);
    return out->kind;
}

bool state_machine_next(const struct metadata *md, uint32_t method, struct state_machine *machine)
{
    if (!machine->is_conditional)
        return false;
    uint32_t first_index = machine->start_index + 1;
    *machine = (struct state_machine){0};
    read_kickoff(md, method, first_index, machine);
    return machine->kind == STATE_MACHINE_ASYNC;
}

static bool is_part_of_a_method(struct made_type made)
{
    return made.kind != MADE_NONE && made.kind != MADE_FSHARP_CLOSURE;
}

/* F# nests them: a `task {}` may hold another, and each of its parts makes the next. */
uint32_t state_machine_source(const struct metadata *md, uint32_t type)
{
    struct made_type made = made_type_of(md, type);
    if (!is_part_of_a_method(made))
        return 0;
    uint32_t source = source_by_attribute(md, type);
    if (source)
        return source;
    source = makers_find(md, type);
    struct state_machine machine;
    if (made.kind == MADE_ITERATOR)
        return state_machine_of(md, source, &machine) && machine.type == type ? source : 0;
    for (int depth = 0; source && depth < MAX_NESTED_PARTS; depth++) {
        uint32_t owner = metadata_owner(md, source);
        if (made_type_is_task_glue(md, source))
            source = makers_find(md, source);
        else if (is_part_of_a_method(made_type_of(md, owner)))
            source = makers_find(md, owner);
        else
            return source;
    }
    return 0;
}
