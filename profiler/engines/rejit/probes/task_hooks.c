#include "profiler/engines/rejit/probes/task_hooks.h"

#include "profiler/calls/invocations.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/engines/rejit/probes/task_object.h"
#include "profiler/engines/rejit/reconciler/metadata_emit.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/base/glob.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"

#define TASK "System.Threading.Tasks.Task"

static const struct hook {
    const char *type, *method; /* the first that matches this pattern */
    enum task_hooks least;     /* of the users that need it */
    task_probe *completed, *scheduled, *scope_begins;
    uint32_t argument;
} hooks[] = {
    {TASK, "FinishContinuations", TASK_HOOKS_FOR_OUTCOMES, .completed = probe_task_completed},
    /* A loop that is already running may have inlined the one above. This is never inlined. */
    {TASK, "RunContinuations", TASK_HOOKS_FOR_OUTCOMES, .completed = probe_task_completed,
     .scope_begins = probe_other_work_begins},
    {TASK, "ScheduleAndStart", TASK_HOOKS_FOR_TREES, .scheduled = probe_task_scheduled},
    {TASK, "InternalRunSynchronously", TASK_HOOKS_FOR_TREES, .scheduled = probe_task_scheduled},
    {TASK, "ExecuteWithThreadLocal", TASK_HOOKS_FOR_TREES, .scope_begins = probe_task_begins},
    /* State machines resume through this, whatever they had awaited, and so do callbacks. */
    {"System.Threading.ExecutionContext", "RunInternal", TASK_HOOKS_FOR_TREES,
     .scope_begins = probe_context_begins, .argument = 2},
    /* These run callbacks and state machines that have no context. The lambda is the continuation
     * that a ValueTask's source is given. */
    {"System.Threading.CancellationTokenSource", "ExecuteCallbackHandlers", TASK_HOOKS_FOR_TREES,
     .scope_begins = probe_other_work_begins},
    {"System.Threading.ThreadPool+<>c", "<.cctor>b__*", TASK_HOOKS_FOR_TREES,
     .scope_begins = probe_other_work_begins},
    /* From .NET 11 on, runtime-async methods resume through this instead. */
    {COMPILER_SERVICES ".AsyncHelpers+RuntimeAsyncTask`1", "DispatchContinuations",
     TASK_HOOKS_FOR_TREES, .scope_begins = probe_other_work_begins},
};

static struct installed_hook {
    struct replacement replacement;
    uint32_t user_count;
} installed[COUNT_OF(hooks)];

static bool matches(const char *pattern, const char *name)
{
    return glob_matches(reader_of(pattern, strlen(pattern)), reader_of(name, strlen(name)), false);
}

/* 0 unless CoreLib has the method, in the form that its points expect. */
static uint32_t find_method(const struct hook *hook)
{
    const struct metadata *md = modules_core()->metadata;
    struct token_range methods =
        metadata_methods(md, metadata_find_reflected_type(md, hook->type, strlen(hook->type)));
    uint32_t method = methods.first;
    while (method < methods.end && !matches(hook->method, metadata_name(md, method)))
        method++;
    struct method_signature signature;
    if (method == methods.end || !signature_method(metadata_signature(md, method), &signature) ||
        signature_element(signature.result) != ELEMENT_VOID)
        return 0;
    bool gives_object =
        signature.has_this
            ? hook->argument == 0
            : signature_element(signature_type_at(signature.params, hook->argument)) ==
                  ELEMENT_OBJECT;
    return gives_object ? method : 0;
}

/* Trees have no need of a method that this version lacks, or that trimming has removed. */
static bool install(const struct hook *hook, struct replacement *replacement, struct error *err)
{
    const struct module *core = modules_core();
    *replacement = (struct replacement){.module = core, .method = find_method(hook)};
    if (replacement->method == 0)
        return hook->least == TASK_HOOKS_FOR_TREES ||
               error_set(err, ERR_UNSUPPORTED, "this runtime has no %s.%s", hook->type,
                         hook->method);
    const struct task_points_request request = {
        .metadata = core->metadata,
        .method = replacement->method,
        .body = module_method_body(core, replacement->method),
        .tokens = metadata_emit_for(core, err),
        .completed = hook->completed,
        .scheduled = hook->scheduled,
        .scope_begins = hook->scope_begins,
        .scope_ends = probe_scope_ends,
        .wait = probe_task_wait,
        .filter = invocations_waiting_counts,
        .argument = hook->argument,
    };
    if (request.tokens && task_points_rewrite(&request, &replacement->il, err) &&
        rejit_want(replacement, err))
        return true;
    rewritten_free(&replacement->il);
    err->kind = ERR_UNSUPPORTED;
    return error_wrap(err, "%s.%s cannot be probed", hook->type, hook->method);
}

static void release_first(enum task_hooks wanted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (hooks[i].least > wanted || --installed[i].user_count > 0)
            continue;
        rejit_withdraw(&installed[i].replacement);
        rewritten_free(&installed[i].replacement.il);
    }
}

bool task_hooks_acquire(enum task_hooks wanted, struct error *err)
{
    size_t count = 0;
    for (; count < COUNT_OF(hooks); count++) {
        struct installed_hook *hook = &installed[count];
        if (hooks[count].least > wanted)
            continue;
        if (hook->user_count == 0 && !install(&hooks[count], &hook->replacement, err))
            break;
        hook->user_count++;
    }
    if (count == COUNT_OF(hooks) && task_object_learn(err))
        return true;
    release_first(wanted, count);
    return false;
}

void task_hooks_release(enum task_hooks wanted)
{
    release_first(wanted, COUNT_OF(hooks));
}
