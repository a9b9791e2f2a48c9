#include "profiler/engines/rejit/probes/probed_method.h"

#include "profiler/calls/call_capture.h"
#include "profiler/capture/outbox.h"
#include "profiler/engines/rejit/inliners/compilable.h"
#include "profiler/engines/rejit/probes/probed_method_state.h"
#include "profiler/engines/rejit/probes/probes.h"
#include "profiler/engines/rejit/probes/task_hooks.h"
#include "profiler/engines/rejit/probes/task_sources.h"
#include "profiler/engines/rejit/probes/watched_bodies.h"
#include "profiler/engines/rejit/reconciler/checked_methods.h"
#include "profiler/engines/rejit/reconciler/metadata_emit.h"
#include "profiler/engines/rejit/rewrite/kept_frames.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/image/parameters.h"
#include "profiler/values/layouts/shape.h"

#include <stdlib.h>

enum {
    BUCKET_COUNT = 1024,
    FIRST_WITH_RUNTIME_ASYNC = 11,
};

static const char rejected_reason[] = "the runtime could not recompile it";
static const char unawaited_reason[] = "it returns a task, and hooks do not follow an await; the "
                                       "engine `rejit` shows its result and duration";

static const char recursion_reason[] =
    "it recursed past a quarter of a thread's stack, and its probe was removed, since the larger "
    "frames could have overflowed the stack";
static const char inliner_recursion_reason[] =
    "it is inlined in a method that recursed past a quarter of a thread's stack, and that method "
    "got its original code back, since larger frames could have overflowed the stack";

/* Each body has one of these lists, or its start. Only a method that tags has POINT_TAG. */
#define EXIT_POINTS                                                                                \
    {POINT_RETURN, probe_return}, {POINT_AWAITING, probe_awaiting},                                \
        {POINT_AWAITED, probe_awaited}, {POINT_FILTER, probe_filter},                              \
    {                                                                                              \
        POINT_THROW, probe_throw                                                                   \
    }
static const struct probe_point call_points[] = {
    {POINT_ENTRY, probe_entry}, EXIT_POINTS, {POINT_TAG, probe_tag}};
static const struct probe_point source_points[] = {{POINT_ENTRY, probe_source_entry}, EXIT_POINTS};
static const struct probe_point move_next_points[] = {
    {POINT_FIRST_RUN, probe_first_run}, {POINT_SUSPENDING, probe_suspending},
    {POINT_SUSPENDED, probe_suspended}, {POINT_LEAVING, probe_leaving},
    {POINT_RESUMED, probe_resumed},     {POINT_RESULT, probe_result},
    {POINT_FAILURE, probe_failure},
};

static struct probed_method *buckets[BUCKET_COUNT];

static void report_refusal(uint8_t slot, uint32_t row, const char *reason)
{
    uint8_t storage[sizeof row + sizeof rejected_reason + sizeof REWRITTEN_BY_VENDOR_REASON];
    struct writer record = writer_fixed(storage, sizeof storage);
    writer_u32(&record, row);
    writer_string(&record, reason);
    outbox_write(RING_LOSS, RECORD_METHOD_REFUSED, slot, writer_contents(&record));
}

static void on_rejected(void *owner, hresult status)
{
    struct probed_method *method = owner;
    const char *reason =
        status == HR_REWRITTEN_BY_VENDOR ? REWRITTEN_BY_VENDOR_REASON : rejected_reason;
    if (atomic_exchange(&method->rejected, reason) || !app_thread_register())
        return;
    /* As in a probe, a slot's capture keeps the outbox open while we are inside. */
    struct app_thread *thread = app_thread_current();
    app_thread_enter(thread);
    for (uint32_t slot = 0; slot < CAPTURE_SLOT_COUNT; slot++)
        if (method->context.armed >> slot & 1 && call_captures[slot])
            report_refusal((uint8_t)slot, method->context.rows[slot], reason);
    app_thread_leave(thread);
}

static void on_bypassed(void *owner, bool by_inliner)
{
    struct probed_method *method = owner;
    if (!by_inliner || !method->bypass_reason)
        method->bypass_reason = by_inliner ? inliner_recursion_reason : recursion_reason;
}

/* Task<T> and ValueTask<T> are the generic ones among the types that our builders return. */
static bool has_result(const struct method_signature *signature, bool awaited)
{
    enum element element = signature_element(signature->result);
    return awaited ? element == ELEMENT_GENERICINST : element != ELEMENT_VOID;
}

static bool describe_slots(struct probed_method *method, struct error *err)
{
    const struct metadata *md = method->body.module->metadata;
    uint32_t token = method->body.method;
    struct method_context *context = &method->context;
    struct parameters list;
    if (!parameters_begin(&list, md, token))
        return error_set(err, ERR_UNSUPPORTED, "its signature is malformed");
    struct token_range of_type = metadata_generic_params(md, metadata_owner(md, token));
    uint32_t type_argument_count = shape_needs_type_arguments(context->shape)
                                       ? of_type.end - of_type.first + list.signature.generic_count
                                       : 0;
    if (type_argument_count + list.signature.params.count > PROBE_MAX_SLOTS)
        return error_set(err, ERR_UNSUPPORTED, "it has too many parameters");

    context->type_argument_count = (uint8_t)type_argument_count;
    context->parameter_count = (uint8_t)list.signature.params.count;
    context->has_this = list.signature.has_this && strcmp(metadata_name(md, token), ".ctor") != 0;
    context->has_result = has_result(&list.signature, context->awaited);
    return true;
}

static bool implements(const struct metadata *md, uint32_t method, const char *name)
{
    struct token_range rows = metadata_method_impls(md, metadata_owner(md, method));
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (metadata_cell(md, row, COL_METHOD_IMPL_BODY) == method &&
            strcmp(metadata_name(md, metadata_cell(md, row, COL_METHOD_IMPL_DECLARATION)), name) ==
                0)
            return true;
    return strcmp(metadata_name(md, method), name) == 0;
}

/* A struct's `this` has no identity by which its calls could be found. */
bool probed_method_gives_source_result(const struct metadata *md, uint32_t token)
{
    struct method_row row;
    struct method_signature signature;
    uint32_t parent = metadata_cell(md, metadata_owner(md, token), COL_TYPE_DEF_EXTENDS);
    return metadata_method(md, token, &row) && row.rva != 0 && row.flags & METHOD_FLAG_VIRTUAL &&
           signature_method(row.signature, &signature) && signature.has_this &&
           signature.params.count == 1 && signature_element(signature.params.types) == ELEMENT_I2 &&
           !metadata_type_is(md, parent, "System", "ValueType") &&
           implements(md, token, "GetResult");
}

static enum task_type task_type_of(const struct metadata *md, uint32_t token)
{
    struct method_signature signature;
    return signature_method(metadata_signature(md, token), &signature)
               ? rewrite_task_type(md, signature.result)
               : NO_TASK;
}

static void describe_ending(struct probed_method *method)
{
    const struct metadata *md = method->body.module->metadata;
    struct method_context *context = &method->context;
    enum probe_style style = method->plan.style;
    bool is_async = style != STYLE_CALL && style != STYLE_ENTRY_ONLY;
    context->hands_task = is_async && method->engine == ENGINE_ELT;
    context->awaited = is_async && method->engine == ENGINE_REJIT;
    context->sees_end = style == STYLE_CALL || context->awaited;
    context->has_state_machine = context->awaited && style == STYLE_AWAITED;
    context->is_runtime_async = context->awaited && style == STYLE_RUNTIME_ASYNC;
    context->may_reenter = context->has_state_machine && method->plan.may_reenter;
    if (context->awaited && (style == STYLE_HANDS_TASK || method->plan.may_return_other_task))
        context->returned_task = task_type_of(md, method->body.method);
    context->gives_source_result = style == STYLE_CALL && method->engine == ENGINE_REJIT &&
                                   probed_method_gives_source_result(md, method->body.method);
    method->reason = context->hands_task         ? unawaited_reason
                     : style == STYLE_ENTRY_ONLY ? method->plan.reason
                                                 : NULL;
}

static bool check_runtime_async(const struct module *module, uint32_t token, enum engine engine,
                                struct error *err)
{
    const char *obstacle = NULL;
    if (self_checks_major_version() < FIRST_WITH_RUNTIME_ASYNC)
        obstacle = "that can be probed only on .NET 11 and later";
    else if (task_type_of(module->metadata, token) == NO_TASK)
        obstacle = "that returns no task, as only the runtime's own do";
    else if (engine == ENGINE_ELT)
        obstacle = "that hooks cannot follow; use the engine `rejit`";
    return !obstacle ||
           error_set(err, ERR_UNSUPPORTED, "it is a runtime-async method %s", obstacle);
}

struct probed_method *probed_method_allocate(struct module *module, uint32_t token,
                                             uint32_t machine_count)
{
    struct probed_method *method =
        calloc(1, sizeof *method + machine_count * sizeof *method->move_nexts);
    if (method)
        method->body = (struct replacement){module, token, .rejected = on_rejected,
                                            .bypassed = on_bypassed, .owner = method};
    return method;
}

static struct probed_method *create(struct module *module, uint32_t token, enum engine engine,
                                    const struct plan *plan, struct error *err)
{
    if (plan->style == STYLE_RUNTIME_ASYNC && !check_runtime_async(module, token, engine, err))
        return NULL;
    struct probed_method *method = probed_method_allocate(module, token, plan->machine_count);
    if (!method) {
        error_out_of_memory(err);
        return NULL;
    }
    method->engine = engine;
    method->plan = *plan;
    method->body.hooked = engine == ENGINE_ELT ? &method->context : NULL;
    for (uint32_t i = 0; i < plan->machine_count; i++) {
        method->move_nexts[i] = method->body;
        method->move_nexts[i].method = plan->machines[i].move_next;
    }
    describe_ending(method);
    method->context.shape = shape_create(module, token, method->context.awaited, err);
    if (method->context.shape && describe_slots(method, err))
        return method;
    free(method);
    return NULL;
}

/* An entry probe also watches the depth of the stack, before arming and after it too. A source's
 * GetResult has work to do whenever it has a user. */
static const void *switch_of(const struct probed_method *method,
                             const struct replacement *replacement)
{
    static const uint32_t always = 1;
    if (method->context.gives_source_result)
        return &method->user_count;
    return replacement == &method->body ? (const void *)&always : &method->context.armed;
}

static bool rewrite(const struct probed_method *method, const struct replacement *replacement,
                    struct rewritten *out, struct error *err)
{
    const struct method_context *context = &method->context;
    bool is_body = replacement == &method->body;
    struct rewrite_request request = {
        .metadata = replacement->module->metadata,
        .method = replacement->method,
        .body = module_method_body(replacement->module, replacement->method),
        .tokens = metadata_emit_for(replacement->module, err),
        .armed = switch_of(method, replacement),
        .traced = &context->armed,
        .context = context,
        .points = is_body ? method->points : move_next_points,
        .point_count = is_body ? method->point_count : COUNT_OF(move_next_points),
        .wait = probe_wait,
        .pass_type_arguments = context->type_argument_count > 0,
        .pass_identity_hash = context->gives_source_result,
        .returned_task = context->returned_task,
        .watches = watched_bodies_list(replacement->module, replacement->method),
    };
    if (request.point_count == 0)
        request.stack_check = checked_methods_check_for(request.metadata, request.method);
    if (!is_body)
        request.builder = method->plan.machines[replacement - method->move_nexts].builder;
    if (!request.tokens)
        return false;
    if (request.body.failed)
        return error_set(err, ERR_UNSUPPORTED, "the runtime has no IL for it");
    return rewrite_method(&request, out, err);
}

static bool rewrite_body(struct probed_method *method, const struct probe_point *points,
                         size_t point_count, struct error *err)
{
    method->points = points;
    method->point_count = point_count;
    return rewrite(method, &method->body, &method->body.il, err);
}

/* IL with the points of calls takes over from that which has only watches. */
static bool want(const struct replacement *replacement, struct error *err)
{
    if (!replacement->hooked)
        watched_bodies_make_way(replacement->module, replacement->method);
    return rejit_want(replacement, err);
}

struct probed_method *probed_method_holding(const struct module *module, uint32_t token)
{
    const struct replacement *wanted = rejit_wanted_il(module->runtime_id, token);
    return wanted && wanted->rejected == on_rejected ? wanted->owner : NULL;
}

bool probed_method_rewrite_again(struct probed_method *method, uint32_t token, struct error *err)
{
    struct replacement *replacement = &method->body;
    for (uint32_t i = 0; i < method->plan.machine_count; i++)
        replacement = method->move_nexts[i].method == token ? &method->move_nexts[i] : replacement;
    struct rewritten il;
    if (!rewrite(method, replacement, &il, err))
        return false;
    rejit_withdraw(replacement);
    rewritten_free(&replacement->il);
    replacement->il = il;
    return rejit_want(replacement, err);
}

static void discard(struct replacement *replacement)
{
    rejit_withdraw(replacement);
    watched_bodies_note_change(replacement->module, replacement->method);
    rewritten_free(&replacement->il);
    replacement->il = (struct rewritten){0};
}

static void discard_il(struct probed_method *method)
{
    discard(&method->body);
    for (uint32_t i = 0; i < method->plan.machine_count; i++)
        discard(&method->move_nexts[i]);
    if (method->has_task_sources)
        task_sources_release();
    if (method->has_task_hooks)
        task_hooks_release(TASK_HOOKS_FOR_OUTCOMES);
    method->has_task_hooks = method->has_task_sources = false;
}

static bool follow_returned_tasks(struct probed_method *method, struct error *err)
{
    enum task_type type = method->context.returned_task;
    if (type == NO_TASK)
        return true;
    method->has_task_hooks = task_hooks_acquire(TASK_HOOKS_FOR_OUTCOMES, err);
    if (!method->has_task_hooks)
        return error_wrap(err, "the end of the task that it returns cannot be seen");
    method->has_task_sources = type == TASK_STRUCT && task_sources_acquire(err);
    return type != TASK_STRUCT || method->has_task_sources;
}

static uint32_t followed_machine_count(const struct probed_method *method)
{
    return method->context.has_state_machine ? method->plan.machine_count : 0;
}

static bool build_il_with_end(struct probed_method *method, struct error *err)
{
    const struct probe_point *points =
        method->context.gives_source_result ? source_points : call_points;
    bool built = rewrite_body(method, points, COUNT_OF(source_points) + method->can_tag, err);
    for (uint32_t i = 0; built && i < followed_machine_count(method); i++)
        built = rewrite(method, &method->move_nexts[i], &method->move_nexts[i].il, err);
    return built && follow_returned_tasks(method, err);
}

/* A method may not change its style once code that relies on it may be running. */
static bool build_il(struct probed_method *method, struct error *err)
{
    struct method_context *context = &method->context;
    while (context->sees_end) {
        if (build_il_with_end(method, err))
            return true;
        if (err->kind != ERR_UNSUPPORTED || method->was_installed)
            return false;
        discard_il(method);
        /* A state machine that cannot be probed still has the outcome of its task. */
        context->returned_task =
            context->has_state_machine
                ? task_type_of(method->body.module->metadata, method->body.method)
                : NO_TASK;
        context->sees_end = context->awaited = context->returned_task != NO_TASK;
        context->has_state_machine = context->gives_source_result = false;
        method->reason = context->sees_end ? NULL : strdup(err->detail);
    }
    return rewrite_body(method, call_points, 1, err);
}

/* Even IL that is unchanged is handed over, or the runtime would inline the method without hooks.
 */
static bool build_hooked_il(struct replacement *replacement, struct error *err)
{
    struct reader body = module_method_body(replacement->module, replacement->method);
    if (body.failed)
        return error_set(err, ERR_UNSUPPORTED, "the runtime has no IL for it");
    return kept_frames_rewrite(replacement->module->metadata, replacement->method, body,
                               &replacement->il, err);
}

static bool want_il(struct probed_method *method, struct error *err)
{
    bool wanted = want(&method->body, err);
    for (uint32_t i = 0; wanted && i < followed_machine_count(method); i++)
        wanted = want(&method->move_nexts[i], err);
    return wanted;
}

/* Both halves of an async method go in, or neither. */
static bool install(struct probed_method *method, struct error *err)
{
    method->rejected = NULL;
    method->bypass_reason = NULL;
    if ((method->body.hooked ? build_hooked_il(&method->body, err) : build_il(method, err)) &&
        want_il(method, err)) {
        method->was_installed = true;
        return true;
    }
    discard_il(method);
    return false;
}

static struct probed_method *acquire(struct module *module, uint32_t token, enum engine engine,
                                     const struct plan *plan, struct error *err)
{
    struct probed_method **link = &buckets[(module->id * 31 + token) % BUCKET_COUNT];
    while (*link && ((*link)->body.module != module || (*link)->body.method != token ||
                     (*link)->engine != engine))
        link = &(*link)->next;
    if (!*link)
        *link = create(module, token, engine, plan, err);
    struct probed_method *method = *link;
    if (!method || (method->user_count == 0 && !install(method, err)))
        return NULL;
    method->user_count++;
    return method;
}

struct probed_method *probed_method_acquire(struct module *module, uint32_t token,
                                            enum engine engine, struct error *err)
{
    struct plan plan;
    return plan_method(module, token, &plan, err) ? acquire(module, token, engine, &plan, err)
                                                  : NULL;
}

/* The plan would refuse the pooling builder's, for being in CoreLib's System.Runtime. */
struct probed_method *probed_method_acquire_source(struct module *module, uint32_t token,
                                                   struct error *err)
{
    if (!compilable_check_with_inliners((struct method_def){module->runtime_id, token})) {
        error_set(err, ERR_UNSUPPORTED, "it might throw if it were compiled again");
        return NULL;
    }
    return acquire(module, token, ENGINE_REJIT, &(struct plan){.style = STYLE_CALL}, err);
}

/* The IL is the same but for that point, so calls that are under way in the old code lose nothing.
 */
bool probed_method_add_tag_point(struct probed_method *method, struct error *err)
{
    if (method->can_tag)
        return true;
    if (method->plan.style != STYLE_CALL || !method->context.sees_end ||
        method->context.gives_source_result || method->engine != ENGINE_REJIT)
        return error_set(err, ERR_UNSUPPORTED, "it is not a plain method");
    discard_il(method);
    method->can_tag = true;
    if (install(method, err))
        return true;
    struct error ignored;
    method->can_tag = false;
    if (!install(method, &ignored))
        on_rejected(method, 0);
    return false;
}

void probed_method_release(struct probed_method *method)
{
    if (--method->user_count > 0)
        return;
    if (method->watched_body)
        watched_bodies_note_change(method->body.module, method->body.method);
    else
        discard_il(method);
}

size_t probed_method_body_count(const struct probed_method *method)
{
    return 1 + (size_t)followed_machine_count(method);
}

struct method_def probed_method_body(const struct probed_method *method, size_t index)
{
    const struct replacement *body = index == 0 ? &method->body : &method->move_nexts[index - 1];
    return (struct method_def){body->module->runtime_id, body->method};
}

bool probed_method_is_line(const struct probed_method *method)
{
    return method->watched_body && method->watch.watch->purpose == WATCH_LINE;
}

const struct method_context *probed_method_context(const struct probed_method *method)
{
    return &method->context;
}

struct method_status probed_method_status(const struct probed_method *method)
{
    if (method->watched_body)
        return (struct method_status){method->reason ? METHOD_REFUSED : METHOD_ARMED,
                                      method->reason ? method->reason : ""};
    if (method->rejected)
        return (struct method_status){METHOD_REFUSED, method->rejected};
    return (struct method_status){method->context.sees_end ? METHOD_ARMED : METHOD_ENTRY_ONLY,
                                  method->reason ? method->reason : ""};
}

const char *probed_method_bypass_reason(const struct probed_method *method)
{
    const struct probed_method *holder =
        method->watched_body ? probed_method_holding(method->body.module, method->body.method)
                             : NULL;
    if (holder)
        return holder->rejected ? holder->rejected : holder->bypass_reason;
    return method->bypass_reason;
}

void probed_method_arm(struct probed_method *method, uint8_t slot, uint16_t row,
                       enum tree_role role)
{
    method->context.rows[slot] = row;
    method->context.callees |= (uint32_t)(role == IN_TREES_AS_CALLEE) << slot;
    method->context.traced |= (uint32_t)(role != IN_NO_TREE) << slot;
    method->context.armed |= UINT32_C(1) << slot;
    method->context.fast_reject = call_captures_fast_reject(&method->context);
}

void probed_method_start_tagging(struct probed_method *method, uint8_t slot)
{
    method->context.tagging |= UINT32_C(1) << slot;
}

void probed_method_disarm(struct probed_method *method, uint8_t slot)
{
    method->context.tagging &= ~(UINT32_C(1) << slot);
    method->context.armed &= ~(UINT32_C(1) << slot);
    method->context.traced &= ~(UINT32_C(1) << slot);
    method->context.callees &= ~(UINT32_C(1) << slot);
    method->context.fast_reject = call_captures_fast_reject(&method->context);
}
