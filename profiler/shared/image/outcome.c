#include "profiler/shared/image/outcome.h"

#include "profiler/shared/image/makers.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/signature.h"

static const char iterator_reason[] = "it is an iterator: its body runs as its caller enumerates "
                                      "it, so the items and the duration cannot be shown";
static const char computation_reason[] =
    "it only builds an F# computation, which runs when its caller starts it, so the result and the "
    "duration cannot be shown";
static const char builder_reason[] =
    "it uses a custom async builder, so its result and duration cannot be shown";

static bool returns(const struct metadata *md, uint32_t method, const char *namespace_name,
                    const char *name)
{
    struct method_signature signature;
    struct signature_type result;
    return signature_method(metadata_signature(md, method), &signature) &&
           signature_decode_type(signature.result, &result) &&
           metadata_type_is(md, result.token, namespace_name, name);
}

bool outcome_is_task(const struct metadata *md, uint32_t method)
{
    static const char *const names[] = {"Task", "Task`1", "ValueTask", "ValueTask`1"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (returns(md, method, "System.Threading.Tasks", names[i]))
            return true;
    return false;
}

bool outcome_is_sequence(const struct metadata *md, uint32_t method)
{
    static const char *const names[] = {"IEnumerable`1", "IEnumerator`1", "IAsyncEnumerable`1",
                                        "IAsyncEnumerator`1"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (returns(md, method, "System.Collections.Generic", names[i]))
            return true;
    return returns(md, method, "System.Collections", "IEnumerable") ||
           returns(md, method, "System.Collections", "IEnumerator");
}

static bool returns_nothing(const struct metadata *md, uint32_t method)
{
    struct method_signature signature;
    return signature_method(metadata_signature(md, method), &signature) &&
           signature_element(signature.result) == ELEMENT_VOID;
}

/* What F# calls for a `seq {}` that it makes no class of. */
static bool defers_sequence(const struct metadata *md, uint32_t callee)
{
    static const struct {
        const char *namespace_name, *type, *method;
    } functions[] = {
        {"Microsoft.FSharp.Collections", "SeqModule", "Delay"},
        {"Microsoft.FSharp.Core", "Operators", "CreateSequence"},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(metadata_name(md, callee), functions[i].method) == 0 &&
            metadata_type_is(md, method_code_owner(md, callee), functions[i].namespace_name,
                             functions[i].type))
            return true;
    return false;
}

/* A library's `taskSeq {}` wraps the machine of a task in an object of its own. */
static bool builds_sequence(const struct metadata *md, uint32_t method)
{
    bool is_async = returns(md, method, "System.Collections.Generic", "IAsyncEnumerable`1");
    if (!is_async && !returns(md, method, "System.Collections.Generic", "IEnumerable`1"))
        return false;
    struct il_body code = method_code_read(md, method);
    bool builds = false;
    for (uint32_t at = 0; at < code.instruction_count && !builds; at++) {
        const struct il_instruction *instruction = &code.instructions[at];
        builds = is_async
                     ? made_type_of(md, makers_product(md, instruction)).kind == MADE_FSHARP_TASK
                     : defers_sequence(md, method_code_callee(md, instruction)) &&
                           method_code_returns_at(&code, at + 1);
    }
    il_free(&code);
    return builds;
}

/* F# can return the task of the standard builder as an object, or as an interface. */
static bool has_custom_builder(const struct metadata *md, const struct state_machine *machine)
{
    return machine->kind == STATE_MACHINE_ASYNC &&
           !metadata_type_is(md, machine->builder_type, COMPILER_SERVICES,
                             "AsyncTaskMethodBuilder`1");
}

struct outcome outcome_of(const struct metadata *md, uint32_t method,
                          const struct state_machine *machine)
{
    if (machine->kind == STATE_MACHINE_ITERATOR || machine->kind == STATE_MACHINE_ASYNC_ITERATOR ||
        builds_sequence(md, method))
        return (struct outcome){OUTCOME_NOWHERE, iterator_reason};
    if (outcome_is_task(md, method) || machine->kind == STATE_MACHINE_RUNTIME_ASYNC ||
        (machine->kind == STATE_MACHINE_ASYNC && returns_nothing(md, method)))
        return (struct outcome){.moment = OUTCOME_AT_COMPLETION};
    if (has_custom_builder(md, machine))
        return (struct outcome){OUTCOME_NOWHERE, builder_reason};
    if (returns(md, method, FSHARP_CONTROL, "FSharpAsync`1"))
        return (struct outcome){OUTCOME_NOWHERE, computation_reason};
    return (struct outcome){.moment = OUTCOME_AT_RETURN};
}
