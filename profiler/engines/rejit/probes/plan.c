#include "profiler/engines/rejit/probes/plan.h"

#include "profiler/engines/rejit/rewrite/async_points.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/image/outcome.h"

static struct type_row outermost_type(const struct metadata *md, uint32_t type)
{
    struct type_row row;
    metadata_type(md, type, &row);
    for (int depth = 0; row.enclosing && depth < METADATA_MAX_NESTING; depth++)
        metadata_type(md, row.enclosing, &row);
    return row;
}

/* Compiled code calls into these as JIT helpers, and so does the IL that we add. A probe in one
 * would call itself until the stack overflows. */
static bool is_runtime_plumbing(const struct metadata *md, uint32_t method)
{
    static const char *const namespaces[] = {"System.Runtime", "Internal.", "System.StubHelpers"};
    static const char *const types[] = {
        "RuntimeTypeHandle",
        "RuntimeMethodHandle",
        "RuntimeFieldHandle",
        "ModuleHandle",
        "RuntimeType",
        "Type",
        "Object",
        "ValueType",
        "Array",
        "SZArrayHelper",
        "Delegate",
        "MulticastDelegate",
        "GC",
        "Buffer",
        "SpanHelpers",
        "Math",
        "MathF",
        "IntPtr",
        "UIntPtr",
        "Thread",
        "Monitor",
        "Lock",
        "ObjectHeader",
        "Interlocked",
        "Volatile",
        "StackFrameHelper",
    };
    struct type_row type = outermost_type(md, metadata_owner(md, method));
    for (size_t i = 0; i < COUNT_OF(namespaces); i++)
        if (starts_with(type.namespace_name, namespaces[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(type.name, types[i]) == 0)
            return true;
    const char *name = metadata_name(md, method);
    return strcmp(type.name, "Task") == 0 &&
           (strcmp(name, "get_Id") == 0 || strcmp(name, "NewId") == 0);
}

/* The JIT replaces these, so that their IL may never run, or may only call itself. */
static bool is_intrinsic(const struct metadata *md, uint32_t method)
{
    return metadata_find_attribute(md, method, COMPILER_SERVICES, "IntrinsicAttribute", NULL) ||
           metadata_find_attribute(md, metadata_owner(md, method), COMPILER_SERVICES,
                                   "IntrinsicAttribute", NULL);
}

static const char *reason_to_refuse(const struct module *module, uint32_t method)
{
    const struct metadata *md = module->metadata;
    struct method_row row;
    if (!metadata_method(md, method, &row))
        return "its assembly has no such method";
    if (row.rva == 0 || row.impl_flags & (METHOD_IMPL_CODE_TYPE_MASK | METHOD_IMPL_INTERNAL_CALL))
        return "it has no IL body; capture its caller instead";
    /* Such a flag may change what the IL means, as that of runtime-async methods did. */
    if (row.impl_flags & METHOD_IMPL_UNDEFINED_MASK)
        return "it has an implementation flag that this clrprobe does not know; use a newer one";
    if (module == modules_core() && is_runtime_plumbing(md, method))
        return "the runtime or the probes themselves depend on it; capture its caller instead";
    if (module == modules_core() && is_intrinsic(md, method))
        return "the JIT compiler replaces it with code of its own; capture its caller instead";
    return NULL;
}

/* An app may define a type with the name of one of the framework's, and another layout. */
static bool is_framework_type(const struct module *module, uint32_t type)
{
    struct type_row row;
    if (!metadata_type(module->metadata, type, &row))
        return false;
    if (token_table(type) == TABLE_TYPE_DEF)
        return module == modules_core();
    const char *assembly = metadata_name(module->metadata, row.scope);
    return starts_with(assembly, "System.") || strcmp(assembly, "netstandard") == 0 ||
           strcmp(assembly, "mscorlib") == 0;
}

/* Whether the builder's instance fields are exactly these, each followed by a space. */
static bool builder_has_fields(const char *builder, const char *expected)
{
    const struct metadata *core = modules_core()->metadata;
    struct token_range fields = metadata_fields(
        core, metadata_find_type(core, TABLE_TYPE_DEF, 0, COMPILER_SERVICES, builder));
    for (uint32_t field = fields.first; field < fields.end; field++) {
        struct field_row row;
        if (!metadata_field(core, field, &row) || row.flags & MEMBER_FLAG_STATIC)
            continue;
        if (!starts_with(expected, row.name) || expected[strlen(row.name)] != ' ')
            return false;
        expected += strlen(row.name) + 1;
    }
    return *expected == '\0';
}

static bool describe_builder(const struct module *module, const struct state_machine *machine,
                             struct async_builder *out)
{
    static const struct {
        const char *name, *fields;
        uint32_t box_offset;
        bool pooled;
    } builders[] = {
        {"AsyncTaskMethodBuilder", "m_task ", 0, false},
        {"AsyncTaskMethodBuilder`1", "m_task ", 0, false},
        {"AsyncValueTaskMethodBuilder", "m_task ", 0, false},
        /* The runtime lays out references first, whatever the result's type. */
        {"AsyncValueTaskMethodBuilder`1", "m_task _result ", 0, false},
        {"PoolingAsyncValueTaskMethodBuilder", "m_task ", 0, true},
        {"PoolingAsyncValueTaskMethodBuilder`1", "m_task _result ", 0, true},
        {"AsyncVoidMethodBuilder", "_synchronizationContext _builder ", sizeof(void *), false},
        {"AsyncIteratorMethodBuilder", "m_task ", 0, false},
    };
    if (!machine->builder_field || !is_framework_type(module, machine->builder_type))
        return false;
    for (size_t i = 0; i < COUNT_OF(builders); i++) {
        if (metadata_type_is(module->metadata, machine->builder_type, COMPILER_SERVICES,
                             builders[i].name)) {
            *out = (struct async_builder){machine->builder_field, builders[i].box_offset,
                                          builders[i].pooled};
            return builder_has_fields(builders[i].name, builders[i].fields);
        }
    }
    return false;
}

static bool is_planned(const struct plan *plan, uint32_t move_next)
{
    for (uint32_t i = 0; i < plan->machine_count; i++)
        if (plan->machines[i].move_next == move_next)
            return true;
    return false;
}

/* The points in MoveNext pass its type arguments for the method's. */
static void add_machine(const struct module *module, const struct state_machine *machine,
                        struct plan *plan)
{
    struct async_builder builder;
    if (machine->kind != STATE_MACHINE_ASYNC || !machine->has_same_type_arguments ||
        is_planned(plan, machine->move_next) || !describe_builder(module, machine, &builder) ||
        !async_points_fit(module->metadata, machine->move_next, builder.field))
        return;
    plan->machines[plan->machine_count++] = (struct planned_machine){machine->move_next, builder};
    plan->may_return_other_task |= machine->is_conditional || machine->may_reenter;
    plan->may_reenter |= machine->may_reenter;
}

static struct plan plan_completion(const struct module *module, uint32_t method,
                                   struct state_machine machine)
{
    if (machine.kind == STATE_MACHINE_RUNTIME_ASYNC)
        return (struct plan){.style = STYLE_RUNTIME_ASYNC};
    struct plan plan = {.style = STYLE_AWAITED};
    do
        add_machine(module, &machine, &plan);
    while (plan.machine_count < PLAN_MAX_MACHINES &&
           state_machine_next(module->metadata, method, &machine));
    if (plan.machine_count > 0)
        return plan;
    if (outcome_is_task(module->metadata, method))
        return (struct plan){.style = STYLE_HANDS_TASK};
    return (struct plan){.style = STYLE_ENTRY_ONLY,
                         .reason = "it returns no task, and its async state machine is not of a "
                                   "form that a probe can follow"};
}

bool plan_method(const struct module *module, uint32_t method, struct plan *plan, struct error *err)
{
    const char *refusal = reason_to_refuse(module, method);
    if (refusal)
        return error_set(err, ERR_UNSUPPORTED, "%s", refusal);

    struct state_machine machine;
    state_machine_of(module->metadata, method, &machine);
    struct outcome outcome = outcome_of(module->metadata, method, &machine);
    if (outcome.moment == OUTCOME_AT_COMPLETION)
        *plan = plan_completion(module, method, machine);
    else if (outcome.moment == OUTCOME_AT_RETURN)
        *plan = (struct plan){.style = STYLE_CALL};
    else
        *plan = (struct plan){.style = STYLE_ENTRY_ONLY, .reason = outcome.reason};
    return true;
}
