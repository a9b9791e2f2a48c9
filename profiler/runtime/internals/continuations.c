#include "profiler/runtime/internals/continuations.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/core_class.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/image/rows.h"

#include <string.h>

/* MethodTable::m_dwFlags2 has the row of the class's TypeDef above its low byte (vm/methodtable.h).
 */
enum {
    TYPE_ROW_OFFSET = 8,
    TYPE_ROW_SHIFT = 8,
};

static class_id continuation_class;
static uint32_t task_type, dispatchers[2];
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

static bool is_made_from(class_id type, uint32_t definition)
{
    return (uint32_t)peek_word(type + TYPE_ROW_OFFSET) >> TYPE_ROW_SHIFT == token_row(definition);
}

static bool find_dispatchers(void)
{
    static const char name[] = COMPILER_SERVICES ".AsyncHelpers+RuntimeAsyncTask`1";
    const struct metadata *md = modules_core()->metadata;
    task_type = metadata_find_reflected_type(md, name, strlen(name));
    dispatchers[0] = metadata_find_method(md, task_type, "DispatchContinuations");
    dispatchers[1] = metadata_find_method(md, task_type, "InstrumentedDispatchContinuations");
    return dispatchers[0] != 0;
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
                states_are_as_expected() && find_dispatchers() && is_made_from(task.id, task.token);
    return is_proved;
}

uintptr_t continuations_task_at(uintptr_t state_place)
{
    return state_place - flags_offset;
}

bool continuations_is_dispatcher(uint32_t core_method)
{
    return core_method && (core_method == dispatchers[0] || core_method == dispatchers[1]);
}

bool continuations_is_one(uintptr_t object)
{
    return object && (object_model_has_parent(object, continuation_class) ||
                      peek_word(object) == continuation_class);
}

static uintptr_t continuation_in(uintptr_t place)
{
    uintptr_t object = peek_word(place);
    return continuations_is_one(object) ? object : 0;
}

static bool is_pending(uintptr_t task)
{
    uint32_t flags;
    return peek(task + flags_offset, &flags, sizeof flags) && continuations_is_waiting_state(flags);
}

uintptr_t continuations_first(uintptr_t task)
{
    return is_pending(task) ? continuation_in(task + state_offset) : 0;
}

bool continuations_is_root(uintptr_t task)
{
    return is_made_from(peek_word(task), task_type) && is_pending(task);
}

uintptr_t continuations_next(uintptr_t continuation)
{
    return continuation_in(continuation + next_offset);
}

uintptr_t continuations_code_of(uintptr_t continuation)
{
    return peek_word(peek_word(continuation + info_offset) + code_offset);
}
