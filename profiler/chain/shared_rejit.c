#include "profiler/chain/shared_rejit.h"

#include "profiler/chain/vendor.h"
#include "profiler/chain/vendor_answer.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/runtime/callback_slots.h"
#include "profiler/runtime/runtime.h"
#include "profiler/runtime/vendor_methods.h"

static _Atomic bool wants_inliners_parameters;

static struct vendor_method state_of(struct method_def method)
{
    const struct vendor_method *state = vendor_methods_lock(method, false);
    struct vendor_method copy = state ? *state : (struct vendor_method){0};
    vendor_methods_unlock();
    return copy;
}

static void note_request(struct rejit_request request, bool is_requested)
{
    for (uint32_t i = 0; request.modules && request.methods && i < request.count; i++) {
        struct vendor_method *state =
            vendor_methods_lock((struct method_def){request.modules[i], request.methods[i]}, true);
        if (state) {
            state->is_requested = state->is_due = is_requested;
            state->request_count++;
        }
        if (state && !is_requested) {
            state->has_answered = false;
            vendor_answer_forget(state);
        }
        vendor_methods_unlock();
    }
}

/* Without the callbacks, an inliner that we have probed would lose our IL. */
hresult shared_rejit_request(struct rejit_request request, uint32_t flags)
{
    note_request(request, true);
    if (flags == 0)
        return RUNTIME_CALL(RequestReJIT, request.count, request.modules, request.methods);
    vendor_takes_inliners_along = true;
    if (flags & REJIT_INLINING_CALLBACKS)
        wants_inliners_parameters = true;
    return RUNTIME_CALL(RequestReJITWithInliners, flags | REJIT_INLINING_CALLBACKS, request.count,
                        request.modules, request.methods);
}

/* A method's first code may hold a copy of one that we probe. So while there are probes it is
 * compiled afresh instead, and it is reverted with our own methods. They may come at any moment. */
hresult shared_rejit_revert(struct rejit_request request, hresult *statuses)
{
    note_request(request, false);
    for (uint32_t i = 0; statuses && i < request.count; i++)
        statuses[i] = HR_OK;
    if (!rejit_is_in_use()) {
        hresult result =
            RUNTIME_CALL(RequestRevert, request.count, request.modules, request.methods, statuses);
        if (!hr_succeeded(result) || !rejit_is_in_use())
            return result;
    }
    return RUNTIME_CALL(RequestReJIT, request.count, request.modules, request.methods);
}

hresult shared_rejit_set_body(const struct com_call *call)
{
    struct method_def method = {call->words[0], (uint32_t)call->words[1]};
    const uint8_t *first = NULL;
    uint32_t size = 0;
    RUNTIME_CALL(GetILFunctionBody, method.module, method.token, &first, &size);
    hresult result = com_forward(runtime_info, call);
    if (!hr_succeeded(result) || !first)
        return result;
    struct vendor_method *state = vendor_methods_lock(method, true);
    bool is_first = state && !state->first_body;
    if (is_first) {
        state->first_body = first;
        state->first_body_size = size;
    }
    vendor_methods_unlock();
    /* A version with IL of ours would hide the new body. If that is being compiled, the runtime
     * goes on to the new version before it runs either. A vendor may set the body at each
     * compilation, so a second request would make that go on for ever. */
    if (is_first && rejit_has_il(method.module, method.token))
        RUNTIME_CALL(RequestReJIT, 1, &method.module, &method.token);
    return result;
}

hresult shared_rejit_set_map(const struct com_call *call)
{
    struct method_def method;
    class_id owner;
    hresult result = com_forward(runtime_info, call);
    if (!hr_succeeded(result) || !hr_succeeded(RUNTIME_CALL(GetFunctionInfo, call->words[0], &owner,
                                                            &method.module, &method.token)))
        return result;
    struct vendor_method *state = vendor_methods_lock(method, true);
    if (state)
        state->has_map_of_first_body = true;
    vendor_methods_unlock();
    return result;
}

hresult shared_rejit_provide_il(struct method_def method, struct function_control *control)
{
    struct vendor_method state = state_of(method);
    bool is_its_inliner =
        wants_inliners_parameters && state.request_count == 0 && !state.has_answered;
    hresult result = state.is_due || is_its_inliner ? vendor_answer_ask(method) : HR_OK;
    hresult given = vendor_answer_give(method, control);
    if (vendor_methods_is_rewritten(method)) {
        rejit_report_error(method.module, method.token, HR_REWRITTEN_BY_VENDOR);
        return hr_succeeded(result) ? given : result;
    }
    given = rejit_provide_il(method.module, method.token, control);
    return state.is_due && !rejit_has_il(method.module, method.token) ? result : given;
}

/* To the vendor, a ReJIT that only we asked for is an ordinary compilation. It chooses its methods
 * at those, and would otherwise never hear of one that we probe before its first call. */
hresult shared_rejit_tell_of_compilation(const struct com_call *call)
{
    struct method_def method;
    class_id owner;
    if (!hr_succeeded(
            RUNTIME_CALL(GetFunctionInfo, call->words[0], &owner, &method.module, &method.token)))
        return HR_OK;
    struct vendor_method state = state_of(method);
    if (state.has_answered && (state.is_requested || state.body.size > 0))
        return vendor_call(call);
    /* They have the same arguments but for the second, which is the version. */
    return vendor_call(&(struct com_call){call->slot == CALLBACK_REJIT_STARTED
                                              ? CALLBACK_COMPILATION_STARTED
                                              : CALLBACK_COMPILATION_FINISHED,
                                          {call->words[0], call->words[2], call->words[3]}});
}

hresult shared_rejit_tell_of_error(const struct com_call *call)
{
    return state_of((struct method_def){call->words[0], (uint32_t)call->words[1]}).is_requested
               ? vendor_call(call)
               : HR_OK;
}
