#include "agent/rules/rule_capture.h"

#include "agent/sources/profiler/slots.h"
#include "agent/support/log.h"
#include "profiler/shared/base/clock.h"

enum {
    MAX_RUNNING = CAPTURE_SLOT_COUNT - SLOTS_KEPT_FOR_PEOPLE,
    /* An `always` capture runs on until the next is armed, for this long at most. */
    HANDOVER_MS = 15000,
};

/* Only kinds with probes have `max_overhead`, and a successor shares those of the capture before
 * it. `exceptions` has them only with `values`, and then always adds its own. */
static bool recompiles(const json_t *values, bool is_successor)
{
    if (json_object_get(values, "values"))
        return fields_number(values, "values");
    return json_object_get(values, "max_overhead") && !is_successor;
}

static bool check_limits(const struct rule_process *process, const struct rule_start *start,
                         const struct capture_request *request, struct error *err)
{
    if (process->running >= MAX_RUNNING && !start->is_successor)
        return error_set(err, ERR_BUSY,
                         "rules run %d captures in this process, which is the most; use fewer "
                         "rules, or shorter captures",
                         MAX_RUNNING);
    return !recompiles(request->values, start->is_successor) ||
           rule_set_check_recompiling(process->services.set, &process->process, err);
}

static void mark(struct capture_request *request, const struct rule_process *process,
                 const struct rule_start *start)
{
    struct capture_owner *owner = &request->owner;
    *owner = (struct capture_owner){start->role, .request = start->index};
    memcpy(owner->process, process->process.id, sizeof owner->process);
    request->trigger = json_incref(start->trigger);
    request->is_successor = start->is_successor;
    if (!start->rule)
        return;
    memcpy(owner->rule, start->rule->name, sizeof owner->rule);
    owner->max_age_ms = start->rule->max_age_ms;
    request->duration_ms += start->rule->on == ON_ALWAYS ? HANDOVER_MS : 0;
}

/* A profiler that was loaded by an earlier clrprobe captures what is loaded now. */
static void imply_pending(struct capture_request *request, const struct target *target)
{
    if (!request->kind->pending || json_is_boolean(json_object_get(request->given, "pending")) ||
        !(target->capabilities & CAPABILITY_OF_KIND(CAPTURE_LOADS)))
        return;
    json_object_set_new(request->given, "pending", json_true());
    json_object_set_new(request->values, "pending", json_integer(true));
}

static struct live_capture *start_live(struct rule_process *process,
                                       struct capture_request *request, struct error *err)
{
    const struct rule_services *services = &process->services;
    struct target *target =
        request->kind->source->reach(services->targets, process->process.id, err);
    if (target)
        imply_pending(request, target);
    struct live_capture *live =
        target ? registry_start_held(services->registry, request, target, err) : NULL;
    target_release(target);
    struct dotnet_process found;
    struct error absence;
    if (!live && !targets_find(services->targets, process->process.id, &found, &absence)) {
        process->has_exited = true;
        error_set(err, ERR_NOT_FOUND, "the process has exited, or does not answer");
    }
    return live;
}

bool rule_capture_start(struct rule_capture *capture, struct rule_process *process,
                        const struct rule_start *start, struct error *err)
{
    struct capture_request request;
    *capture = (struct rule_capture){0};
    if (capture_request_parse(&request, start->request, err) &&
        check_limits(process, start, &request, err)) {
        capture->duration_ns = request.duration_ms * NS_PER_MS;
        mark(&request, process, start);
        capture->live = start_live(process, &request, err);
    }
    capture_request_free(&request);
    if (!capture->live)
        return false;
    process->running++;
    capture->started_ns = clock_monotonic_ns();
    capture->charged = start->is_successor ? live_capture_recompiled(capture->live) : 0;
    return true;
}

static void charge(struct rule_capture *capture, const struct rule_process *process)
{
    uint64_t recompiled = live_capture_recompiled(capture->live);
    if (recompiled > capture->charged)
        rule_set_note_recompiles(process->services.set, &process->process,
                                 recompiled - capture->charged);
    capture->charged = recompiled;
}

bool rule_capture_check_matched(const struct rule_capture *capture, struct error *err)
{
    return !live_capture_is_waiting(capture->live) ||
           error_set(
               err, ERR_NOT_FOUND,
               "a capture matched nothing that the app loaded; its warnings give near matches");
}

enum end_reason rule_capture_tend(struct rule_capture *capture, struct rule_process *process,
                                  struct error *err)
{
    charge(capture, process);
    enum end_reason reason = live_capture_outcome(capture->live, err);
    const char *id = live_capture_id(capture->live)->text;
    process->has_exited |= reason == END_PROCESS_EXITED;
    if (reason == END_ERROR || reason == END_STORE_FULL)
        error_wrap(err, "capture %s ended early", id);
    else if (reason == END_OVERHEAD)
        error_set(err, ERR_UNSUPPORTED,
                  "capture %s ended early, as its probes cost more than max_overhead", id);
    else if (reason != END_DURATION || rule_capture_check_matched(capture, err))
        *err->detail = '\0';
    return reason;
}

void rule_capture_release(struct rule_capture *capture, struct rule_process *process)
{
    if (!capture->live)
        return;
    charge(capture, process);
    live_capture_release(capture->live);
    capture->live = NULL;
    process->running--;
}

void rule_capture_discard(struct rule_capture *capture, struct rule_process *process)
{
    struct error err;
    if (capture->live &&
        !registry_delete(process->services.registry, live_capture_id(capture->live)->text, &err) &&
        err.kind != ERR_NOT_FOUND)
        log_line("%s", err.detail);
    rule_capture_release(capture, process);
}
