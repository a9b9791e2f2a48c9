#include "profiler/chain/vendor_info.h"

#include "profiler/chain/shared_rejit.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/runtime.h"

#include <stdatomic.h>

#define HR_IMMUTABLE_FLAGS_SET ((hresult)0x80131372)
#define HR_SUSPENSION_IN_PROGRESS ((hresult)0x80131388)
#define HR_UNSUPPORTED_CALL_SEQUENCE ((hresult)0x80131363)

/* By slot in corprof.idl. */
enum info_slot {
    QUERY_INTERFACE = 0,
    GET_EVENT_MASK = 6,
    SET_EVENT_MASK = 16,
    SET_HOOKS = 17,
    SET_FUNCTION_MAPPER = 18,
    SET_IL_FUNCTION_BODY = 24,
    SET_IL_MAP = 29,
    SET_HOOKS_2 = 37,
    REQUEST_DETACH = 58,
    SET_FUNCTION_MAPPER_2 = 59,
    SET_HOOKS_3 = 61,
    SET_HOOKS_3_WITH_INFO = 62,
    REQUEST_REJIT = 73,
    REQUEST_REVERT = 74,
    GET_EVENT_MASK_2 = 81,
    SET_EVENT_MASK_2 = 82,
    REQUEST_REJIT_WITH_INLINERS = 96,
    SUSPEND_RUNTIME = 97,
    RESUME_RUNTIME = 98,
    START_EVENT_SESSION = 101,
};

static _Atomic bool has_suspended;

/* All versions of the interface are one object in the runtime. */
static hresult query(const struct com_call *call)
{
    void **out = (void **)call->words[1];
    hresult result = com_forward(runtime_info, call);
    if (hr_succeeded(result) && *out == runtime_info)
        *out = vendor_info();
    return result;
}

static hresult get_mask(uint32_t *low, uint32_t *high)
{
    if (!low || !high)
        return HR_INVALID_ARGUMENT;
    uint64_t mask = event_mask_of_vendor();
    *low = (uint32_t)mask;
    *high = (uint32_t)(mask >> 32);
    return HR_OK;
}

/* The two of us share the runtime's one flag for a profiler's suspension. */
static hresult suspend(void)
{
    if (!runtime_suspend())
        return HR_SUSPENSION_IN_PROGRESS;
    has_suspended = true;
    return HR_OK;
}

static hresult resume(void)
{
    if (!atomic_exchange(&has_suspended, false))
        return HR_UNSUPPORTED_CALL_SEQUENCE;
    runtime_resume();
    return HR_OK;
}

static struct rejit_request request_in(const uintptr_t *words)
{
    return (struct rejit_request){(uint32_t)words[0], (const runtime_module_id *)words[1],
                                  (const uint32_t *)words[2]};
}

static hresult dispatch(const struct com_call *call)
{
    const uintptr_t *words = call->words;
    uint32_t unwanted;
    switch (call->slot) {
    case QUERY_INTERFACE:
        return query(call);
    case GET_EVENT_MASK:
        return get_mask((uint32_t *)words[0], &unwanted);
    case GET_EVENT_MASK_2:
        return get_mask((uint32_t *)words[0], (uint32_t *)words[1]);
    case SET_EVENT_MASK:
        return event_mask_set_for_vendor((uint32_t)words[0]);
    case SET_EVENT_MASK_2:
        return event_mask_set_for_vendor((uint64_t)words[1] << 32 | (uint32_t)words[0]);
    case SET_HOOKS:
    case SET_HOOKS_2:
    case SET_HOOKS_3:
    case SET_HOOKS_3_WITH_INFO:
    case SET_FUNCTION_MAPPER:
    case SET_FUNCTION_MAPPER_2:
        chained.has_hooks = true;
        break;
    case START_EVENT_SESSION:
        chained.has_event_session = true;
        break;
    case SET_IL_MAP:
        return shared_rejit_set_map(call);
    case SET_IL_FUNCTION_BODY:
        return shared_rejit_set_body(call);
    case REQUEST_REJIT:
        return shared_rejit_request(request_in(words), 0);
    case REQUEST_REJIT_WITH_INLINERS:
        return shared_rejit_request(request_in(words + 1), (uint32_t)words[0]);
    case REQUEST_REVERT:
        return shared_rejit_revert(request_in(words), (hresult *)words[3]);
    case REQUEST_DETACH: /* it would unload us */
        return HR_IMMUTABLE_FLAGS_SET;
    case SUSPEND_RUNTIME:
        return suspend();
    case RESUME_RUNTIME:
        return resume();
    default:
        break;
    }
    return com_forward(runtime_info, call);
}

COM_PROXY_TABLE(info_vtbl);

void *vendor_info(void)
{
    static struct com_proxy info = {info_vtbl};
    return &info;
}
