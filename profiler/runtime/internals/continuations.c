#include "profiler/runtime/internals/continuations.h"

#include "profiler/image/rows.h"
#include "profiler/runtime/internals/core_class.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/internals/peek.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/self_checks.h"

static class_id continuation_class;
static size_t flags_offset, state_offset, next_offset, info_offset, code_offset;
static bool is_proved;

static bool has_constant(uint32_t type, const char *name, uint32_t value)
{
    const struct metadata *md = modules_core()->metadata;
    struct constant_row constant;
    return type && metadata_constant(md, metadata_find_field(md, type, name), &constant) &&
           reader_u32(&constant.value) == value;
}

static bool states_are_as_expected(void)
{
    const struct metadata *md = modules_core()->metadata;
    uint32_t options =
        metadata_find_type(md, TABLE_TYPE_DEF, 0, "System.Threading.Tasks", "InternalTaskOptions");
    return self_checks_pass(ASSUMED_TASK_STATES) && has_constant(options, "PromiseTask", 0x400) &&
           has_constant(options, "HiddenState", 0x800);
}

bool continuations_prove(void)
{
    if (is_proved)
        return true;
    struct core_class task = core_class_find("System.Threading.Tasks", "Task");
    struct core_class continuation = core_class_find(COMPILER_SERVICES, "Continuation");
    continuation_class = continuation.id;
    flags_offset = core_class_offset(task, "m_stateFlags");
    state_offset = core_class_offset(task, "m_stateObject");
    next_offset = core_class_offset(continuation, "Next");
    info_offset = core_class_offset(continuation, "ResumeInfo");
    code_offset =
        core_class_offset(core_class_find(COMPILER_SERVICES, "ResumeInfo"), "DiagnosticIP");
    is_proved = flags_offset && state_offset && next_offset && info_offset && code_offset &&
                states_are_as_expected();
    return is_proved;
}

uintptr_t continuations_task_at(uintptr_t state_place)
{
    return state_place - flags_offset;
}

static uintptr_t continuation_in(uintptr_t place)
{
    uintptr_t object = peek_word(place);
    return object && (object_model_has_parent(object, continuation_class) ||
                      peek_word(object) == continuation_class)
               ? object
               : 0;
}

uintptr_t continuations_first(uintptr_t task)
{
    uint32_t flags;
    return peek(task + flags_offset, &flags, sizeof flags) && continuations_is_waiting_state(flags)
               ? continuation_in(task + state_offset)
               : 0;
}

uintptr_t continuations_next(uintptr_t continuation)
{
    return continuation_in(continuation + next_offset);
}

uintptr_t continuations_code_of(uintptr_t continuation)
{
    return peek_word(peek_word(continuation + info_offset) + code_offset);
}
