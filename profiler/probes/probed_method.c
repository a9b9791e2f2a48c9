#include "profiler/probes/probed_method.h"

#include "profiler/image/parameters.h"
#include "profiler/probes/plan.h"
#include "profiler/probes/probes.h"
#include "profiler/probes/rejit.h"
#include "profiler/probes/tokens.h"
#include "profiler/probes/watch.h"
#include "profiler/rewrite/kept_frames.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/outbox.h"

#include <stdlib.h>

enum {
    BUCKET_COUNT = 1024
};

static const char rejected_reason[] = "the runtime could not recompile it";
static const char unawaited_reason[] = "it is async, and hooks do not follow an await; the engine "
                                       "`rejit` shows its result and duration";

static probe_function *const probe_functions[POINT_KIND_COUNT] = {
    [POINT_ENTRY] = probe_entry,           [POINT_RETURN] = probe_return,
    [POINT_THROW] = probe_throw,           [POINT_FIRST_RUN] = probe_first_run,
    [POINT_SUSPENDING] = probe_suspending, [POINT_SUSPENDED] = probe_suspended,
    [POINT_LEAVING] = probe_leaving,       [POINT_RESUMED] = probe_resumed,
    [POINT_RESULT] = probe_result,         [POINT_FAILURE] = probe_failure,
};

struct probed_method {
    struct point point;
    struct probed_method *next;
    enum engine engine;
    struct plan plan;
    const char *reason; /* why its end cannot be seen, or NULL */
    struct replacement body, move_next;
    uint32_t user_count;
    bool was_installed;
    _Atomic bool rejected;
};

static struct probed_method *buckets[BUCKET_COUNT];

static void report_refusal(uint8_t slot, uint32_t row)
{
    uint8_t storage[sizeof row + sizeof rejected_reason];
    struct writer record = writer_fixed(storage, sizeof storage);
    writer_u32(&record, row);
    writer_string(&record, rejected_reason);
    outbox_write(RING_LOSS, RECORD_METHOD_REFUSED, slot, writer_contents(&record));
}

static void on_rejected(void *owner, hresult status)
{
    (void)status;
    struct probed_method *method = owner;
    if (atomic_exchange(&method->rejected, true) || !app_thread_register())
        return;
    /* As in a probe, a slot's watch keeps the outbox open while we are inside. */
    struct app_thread *thread = app_thread_current();
    app_thread_enter(thread);
    for (uint32_t slot = 0; slot < CAPTURE_SLOT_COUNT; slot++)
        if (method->point.armed >> slot & 1 && watches[slot])
            report_refusal((uint8_t)slot, method->point.rows[slot]);
    app_thread_leave(thread);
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
    struct point *point = &method->point;
    struct parameters list;
    if (!parameters_begin(&list, md, token))
        return error_set(err, ERR_UNSUPPORTED, "its signature is malformed");
    struct token_range of_type = metadata_generic_params(md, metadata_owner(md, token));
    uint32_t type_argument_count = shape_needs_type_arguments(point->shape)
                                       ? of_type.end - of_type.first + list.signature.generic_count
                                       : 0;
    if (type_argument_count + list.signature.params.count > PROBE_MAX_SLOTS)
        return error_set(err, ERR_UNSUPPORTED, "it has too many parameters");

    point->type_argument_count = (uint8_t)type_argument_count;
    point->parameter_count = (uint8_t)list.signature.params.count;
    point->has_this = list.signature.has_this && strcmp(metadata_name(md, token), ".ctor") != 0;
    point->has_result = has_result(&list.signature, point->awaited);
    return true;
}

static struct probed_method *create(struct module *module, uint32_t token, enum engine engine,
                                    struct error *err)
{
    struct plan plan;
    if (!plan_method(module, token, &plan, err))
        return NULL;
    if (plan.style == STYLE_RUNTIME_ASYNC) {
        error_set(err, ERR_UNSUPPORTED, "it is a runtime-async method, which cannot be probed yet");
        return NULL;
    }
    if (plan.style == STYLE_HANDS_TASK)
        plan.reason = "it hands on a task that it does not await, so the result and duration "
                      "cannot be shown; capture the async method behind it for those";
    if (engine == ENGINE_ELT && plan.style == STYLE_AWAITED)
        plan = (struct plan){.style = STYLE_HANDS_TASK, .reason = unawaited_reason};
    struct probed_method *method = calloc(1, sizeof *method);
    if (!method) {
        error_out_of_memory(err);
        return NULL;
    }
    method->engine = engine;
    method->plan = plan;
    method->reason = plan.reason;
    method->body = (struct replacement){module, token, .rejected = on_rejected, .owner = method};
    method->body.hooked = engine == ENGINE_ELT ? &method->point : NULL;
    method->move_next = method->body;
    method->move_next.method = plan.move_next;
    method->point.sees_end = plan.style == STYLE_CALL || plan.style == STYLE_AWAITED;
    method->point.hands_task = plan.style == STYLE_HANDS_TASK;
    method->point.awaited = plan.style == STYLE_AWAITED;
    method->point.shape = shape_create(module, token, method->point.awaited, err);
    if (method->point.shape && describe_slots(method, err))
        return method;
    free(method);
    return NULL;
}

static bool rewrite(struct probed_method *method, struct replacement *replacement,
                    enum point_kind first, enum point_kind last, struct error *err)
{
    struct rewrite_request request = {
        .metadata = replacement->module->metadata,
        .method = replacement->method,
        .body = module_method_body(replacement->module, replacement->method),
        .tokens = tokens_of_module(replacement->module, err),
        .armed = &method->point.armed,
        .traced = &method->point.traced,
        .wait = progress_wait,
        .pass_type_arguments = method->point.type_argument_count > 0,
        .builder = method->plan.builder,
    };
    if (!request.tokens)
        return false;
    if (request.body.failed)
        return error_set(err, ERR_UNSUPPORTED, "the runtime has no IL for it");
    for (enum point_kind kind = first; kind <= last; kind++)
        request.sites[kind] = (struct probe_site){&method->point, probe_functions[kind]};
    return rewrite_method(&request, &replacement->il, err);
}

static void discard_il(struct probed_method *method)
{
    rejit_withdraw(&method->body);
    rejit_withdraw(&method->move_next);
    rewritten_free(&method->body.il);
    rewritten_free(&method->move_next.il);
    method->body.il = method->move_next.il = (struct rewritten){0};
}

static bool build_il_with_end(struct probed_method *method, struct error *err)
{
    return rewrite(method, &method->body, POINT_ENTRY, POINT_THROW, err) &&
           (!method->point.awaited ||
            rewrite(method, &method->move_next, POINT_FIRST_RUN, POINT_FAILURE, err));
}

/* A point may not change its style once code that relies on it may be running. */
static bool build_il(struct probed_method *method, struct error *err)
{
    if (method->point.sees_end || method->point.hands_task) {
        if (build_il_with_end(method, err))
            return true;
        if (err->kind != ERR_UNSUPPORTED || method->was_installed)
            return false;
        discard_il(method);
        method->reason = strdup(err->detail);
        method->point.sees_end = method->point.awaited = method->point.hands_task = false;
    }
    return rewrite(method, &method->body, POINT_ENTRY, POINT_ENTRY, err);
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

/* Both halves of an async method go in, or neither. */
static bool install(struct probed_method *method, struct error *err)
{
    method->rejected = false;
    if ((method->body.hooked ? build_hooked_il(&method->body, err) : build_il(method, err)) &&
        rejit_want(&method->body, err) &&
        (!method->point.awaited || rejit_want(&method->move_next, err))) {
        method->was_installed = true;
        return true;
    }
    discard_il(method);
    return false;
}

struct probed_method *probed_method_acquire(struct module *module, uint32_t token,
                                            enum engine engine, struct error *err)
{
    struct probed_method **link = &buckets[(module->id * 31 + token) % BUCKET_COUNT];
    while (*link && ((*link)->body.module != module || (*link)->body.method != token ||
                     (*link)->engine != engine))
        link = &(*link)->next;
    if (!*link)
        *link = create(module, token, engine, err);
    struct probed_method *method = *link;
    if (!method || (method->user_count == 0 && !install(method, err)))
        return NULL;
    method->user_count++;
    return method;
}

void probed_method_release(struct probed_method *method)
{
    if (--method->user_count == 0)
        discard_il(method);
}

const struct point *probed_method_point(const struct probed_method *method)
{
    return &method->point;
}

struct method_status probed_method_status(const struct probed_method *method)
{
    if (method->rejected)
        return (struct method_status){METHOD_REFUSED, rejected_reason};
    return (struct method_status){method->point.sees_end ? METHOD_ARMED : METHOD_ENTRY_ONLY,
                                  method->reason ? method->reason : ""};
}

void probed_method_arm(struct probed_method *method, uint8_t slot, uint16_t row,
                       enum tree_role role)
{
    method->point.rows[slot] = row;
    method->point.callees |= (uint32_t)(role == IN_TREES_AS_CALLEE) << slot;
    method->point.traced |= (uint32_t)(role != IN_NO_TREE) << slot;
    method->point.armed |= UINT32_C(1) << slot;
    method->point.gate = watches_gate(&method->point);
}

void probed_method_disarm(struct probed_method *method, uint8_t slot)
{
    method->point.armed &= ~(UINT32_C(1) << slot);
    method->point.traced &= ~(UINT32_C(1) << slot);
    method->point.callees &= ~(UINT32_C(1) << slot);
    method->point.gate = watches_gate(&method->point);
}
