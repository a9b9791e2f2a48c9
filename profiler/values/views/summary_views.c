/* Types whose innards would tell nothing: tasks, delegates, cancellation tokens and Type. */
#include "profiler/values/views/views.h"

DEFINE_LITERAL(completed, u"RanToCompletion");
DEFINE_LITERAL(faulted, u"Faulted");
DEFINE_LITERAL(canceled, u"Canceled");
DEFINE_LITERAL(pending, u"Pending");

static struct value task_status(struct reading *reading, struct value task)
{
    int64_t flags;
    if (!value_integer(reading, view_stored(task, 0), &flags))
        return value_of(reading->failure);
    return value_of_literal(flags & TASK_STATE_FAULTED             ? &faulted
                            : flags & TASK_STATE_CANCELED          ? &canceled
                            : flags & TASK_STATE_RAN_TO_COMPLETION ? &completed
                                                                   : &pending);
}

static struct value task_result(struct reading *reading, struct value task)
{
    struct value result = view_stored(task, 1);
    bool is_void = strcmp(result.layout->name, "System.Threading.Tasks.VoidTaskResult") == 0;
    return !is_void && task_status(reading, task).address == (uintptr_t)&completed
               ? result
               : value_of(&layout_null);
}

static const struct member task_summary[] = {
    {"Status", .compute = task_status},
    {"Result", .compute = task_result, .optional = true},
};

/* A ValueTask holds its result, or a task, or a source that only its own code could ask. */
static struct value value_task_member(struct reading *reading, struct value holder, uint32_t index)
{
    DEFINE_LITERAL(unknown, u"Unknown");
    if (value_is_absent(holder))
        return holder;
    if (!holder.layout->view || holder.layout->view->summary != task_summary)
        return index == 0 ? value_of_literal(&unknown) : value_of(&layout_null);
    return index < holder.layout->member_count ? task_summary[index].compute(reading, holder)
                                               : value_of(&layout_null);
}

static struct value value_task_status(struct reading *reading, struct value value_task)
{
    struct value holder = view_part(reading, value_task, 0);
    return holder.layout == &layout_null ? value_of_literal(&completed)
                                         : value_task_member(reading, holder, 0);
}

static struct value value_task_result(struct reading *reading, struct value value_task)
{
    struct value holder = view_part(reading, value_task, 0);
    return holder.layout == &layout_null ? view_stored(value_task, 1)
                                         : value_task_member(reading, holder, 1);
}

static const struct member value_task_summary[] = {
    {"Status", .compute = value_task_status},
    {"Result", .compute = value_task_result, .optional = true},
};

static struct value token_is_cancelled(struct reading *reading, struct value token)
{
    static struct field_name its_state = {.name = "_state"};
    struct value source = view_part(reading, token, 0);
    int64_t state = 0;
    if (source.layout != &layout_null &&
        !value_integer(reading, value_field(reading, source, &its_state), &state))
        return value_of(reading->failure);
    return value_of_bool(state != 0);
}

static struct value token_can_be_cancelled(struct reading *reading, struct value token)
{
    uintptr_t source;
    if (!value_read(reading, view_stored(token, 0), 0, &source, sizeof source))
        return value_of(reading->failure);
    return value_of_bool(source != 0);
}

static const struct member token_summary[] = {
    {"IsCancellationRequested", .compute = token_is_cancelled},
    {"CanBeCanceled", .compute = token_can_be_cancelled},
};

/* A delegate of a static method, or of several methods, has itself as its target. */
static struct value delegate_target(struct reading *reading, struct value delegate)
{
    uintptr_t target, table;
    if (!value_read(reading, view_stored(delegate, 0), 0, &target, sizeof target))
        return value_of(reading->failure);
    if (target == 0 || target + OBJECT_FIELDS_OFFSET == delegate.address)
        return value_of(&layout_null);
    if (!value_read(reading, (struct value){NULL, target, delegate.trusted}, 0, &table,
                    sizeof table))
        return value_of(reading->failure);
    return resolve_type_name(reading, table, delegate.trusted);
}

/* Null unless the app has asked the delegate for its Method. */
static struct value delegate_method(struct reading *reading, struct value delegate)
{
    static struct field_name before_11 = {.name = "_methodBase"}, since = {.name = "_helperObject"};
    return value_field(reading, delegate,
                       layout_field(delegate.layout, &before_11) ? &before_11 : &since);
}

/* Reflection keeps a method's name only once it is asked for that too. */
static struct value delegate_method_row(struct reading *reading, struct value delegate)
{
    static struct field_name handle = {.name = "m_handle"};
    struct value address = value_field(reading, delegate_method(reading, delegate), &handle);
    uint64_t bits;
    uint16_t first_word;
    if (value_is_absent(address))
        return address;
    if (!value_bits(reading, address, &bits) ||
        !value_read(reading, value_untrusted(NULL, bits), 0, &first_word, sizeof first_word))
        return value_of(reading->failure);
    reading->length = first_word & METHOD_DESC_ROW_MASK;
    return (struct value){&layout_long, (uintptr_t)&reading->length, true};
}

static const struct member delegate_summary[] = {
    {"Target", .compute = delegate_target, .optional = true},
    {"CachedMethod", .compute = delegate_method},
    {"MethodRowBits", .compute = delegate_method_row},
};

static struct value resolve_runtime_type(struct reading *reading, struct value type)
{
    uint64_t handle;
    if (!value_bits(reading, view_stored(type, 0), &handle))
        return value_of(reading->failure);
    return resolve_type_name(reading, handle, type.trusted);
}

#define TASKS "System.Threading.Tasks"

const struct view summary_views[] = {
    {TASKS, "Task", LAYOUT_OBJECT, .parts = {{"m_stateFlags", FIELD_INT32}},
     .summary = task_summary, .summary_count = 1},
    {TASKS, "Task`1", LAYOUT_OBJECT,
     .parts = {{"m_stateFlags", FIELD_INT32}, {"m_result", FIELD_ANY}}, VIEW_SUMMARY(task_summary)},
    {TASKS, "ValueTask", LAYOUT_OBJECT, .parts = {{"_obj", FIELD_REFERENCE}},
     .summary = value_task_summary, .summary_count = 1},
    {TASKS, "ValueTask`1", LAYOUT_OBJECT,
     .parts = {{"_obj", FIELD_REFERENCE}, {"_result", FIELD_ANY}},
     VIEW_SUMMARY(value_task_summary)},
    {"System.Threading", "CancellationToken", LAYOUT_OBJECT,
     .parts = {{"_source", FIELD_REFERENCE}}, VIEW_SUMMARY(token_summary)},
    {"System", "Delegate", LAYOUT_OBJECT, .parts = {{"_target", FIELD_REFERENCE}},
     VIEW_SUMMARY(delegate_summary), .unshown_count = 2},
    {"System", "RuntimeType", LAYOUT_WRAPPER, .parts = {{"m_handle", FIELD_INT64}},
     .resolve = resolve_runtime_type},
    {0},
};
