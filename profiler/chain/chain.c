#include "profiler/chain/chain.h"

#include "profiler/chain/shared_rejit.h"
#include "profiler/chain/vendor.h"
#include "profiler/chain/vendor_info.h"
#include "profiler/runtime/callback_slots.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/runtime.h"
#include "profiler/runtime/vendor_methods.h"

#define BIT(place) (UINT64_C(1) << (place))

enum {
    QUERY_INTERFACE = 0
};

/* The callbacks that a bit of ours can switch on, with all the bits that do. Any other comes
 * because the vendor wants it, or to every profiler. See the runtime's inc/profilepriv.inl. */
static const struct {
    uint8_t first_slot, last_slot;
    uint64_t bits;
} switches[] = {
    {13, 17, BIT(MASK_MODULE_LOADS)},
    {23, 24, BIT(MASK_JIT_COMPILATION)},
    {27, 28, BIT(MASK_JIT_COMPILATION)},
    {29, 31, BIT(MASK_THREADS)},
    {42, 48, BIT(MASK_SUSPENDS)},
    {54, 67, BIT(MASK_EXCEPTIONS)},
    {72, 72, BIT(MASK_THREADS)},
    {73, 73, BIT(MASK_BASIC_GC) | BIT(MASK_FULL_GC)},
    {75, 75, BIT(MASK_BASIC_GC) | BIT(MASK_FULL_GC)},
    {83, 83, BIT(MASK_JIT_COMPILATION)},
    {85, 85, BIT(MASK_JIT_COMPILATION)},
    {92, 93, BIT(MASK_JIT_COMPILATION)},
    {94, 94, BIT(MASK_DYNAMIC_METHOD_UNLOADS)},
    {95, 96, BIT(MASK_EVENT_PIPE)},
};

static uint64_t bits_by_slot[CALLBACK_SLOT_COUNT];
static struct com_proxy proxy;
static void *own_callback;
static bool is_own_running;

static bool wants(uint64_t mask, uint32_t slot)
{
    return bits_by_slot[slot] == 0 || mask & bits_by_slot[slot];
}

/* Until this returns, the runtime takes no new mask once either of us has set hooks. So the vendor
 * goes first, and the one bit that we cannot do without is set before that. It stays, since the
 * vendor's methods must be forgotten as their module goes. */
static hresult initialize(const struct com_call *call)
{
    void *info = (void *)call->words[0];
    struct error ignored;
    if (!runtime_adopt(info) || !event_mask_acquire(MASK_MODULE_LOADS, &ignored)) {
        runtime_info = NULL;
        return vendor_is_running() ? vendor_initialize(info) : HR_NO_INTERFACE;
    }
    hresult vendors = vendor_initialize(vendor_info());
    /* Only the failure of both takes away the hooks of a vendor that has failed. */
    if (!hr_succeeded(vendors) && !hr_succeeded(event_mask_set_for_vendor(0)))
        return vendors;
    chained.has_hooks |= event_mask_vendor_has(MASK_ENTER_LEAVE);
    hresult result = com_forward(own_callback, call);
    is_own_running = hr_succeeded(result);
    return vendor_is_running() ? HR_OK : result;
}

static hresult tell_vendor(const struct com_call *call)
{
    /* The events of a profiler's own session come whatever its mask. */
    if (!wants(event_mask_of_vendor(), call->slot) &&
        !(call->slot == CALLBACK_EVENT_DELIVERED && chained.has_event_session))
        return HR_OK;
    switch (call->slot) {
    case CALLBACK_REJIT_STARTED:
    case CALLBACK_REJIT_FINISHED:
        return shared_rejit_tell_of_compilation(call);
    case CALLBACK_REJIT_ERROR:
        return shared_rejit_tell_of_error(call);
    default:
        return vendor_call(call);
    }
}

static hresult tell_both(const struct com_call *call)
{
    hresult result = tell_vendor(call);
    if (is_own_running && wants(event_mask_own(), call->slot))
        com_forward(own_callback, call);
    return result;
}

/* The runtime takes a failure for consent. */
static hresult ask_both_about_inlining(const struct com_call *call)
{
    int32_t *may_inline = (int32_t *)call->words[2];
    *may_inline = true;
    if (!hr_succeeded(tell_vendor(call)))
        *may_inline = true;
    return *may_inline && is_own_running && wants(event_mask_own(), call->slot)
               ? com_forward(own_callback, call)
               : HR_OK;
}

static hresult query(const struct com_call *call)
{
    hresult result = com_forward(own_callback, call);
    if (hr_succeeded(result))
        *(void **)call->words[1] = &proxy;
    return result;
}

static hresult dispatch(const struct com_call *call)
{
    if (call->slot == QUERY_INTERFACE)
        return query(call);
    if (call->slot < CALLBACK_INITIALIZE || call->slot == CALLBACK_LOAD_AS_NOTIFICATION_ONLY)
        return com_forward(own_callback, call);
    if (call->slot == CALLBACK_INITIALIZE)
        return initialize(call);
    if (!runtime_info) /* it is too old for us */
        return vendor_call(call);

    switch (call->slot) {
    case CALLBACK_GET_REJIT_PARAMETERS:
        return shared_rejit_provide_il(
            (struct method_def){call->words[0], (uint32_t)call->words[1]},
            (struct function_control *)call->words[2]);
    case CALLBACK_INLINING:
        return ask_both_about_inlining(call);
    case CALLBACK_MODULE_UNLOAD_FINISHED:
        vendor_methods_forget(call->words[0]);
        break;
    default:
        break;
    }
    return tell_both(call);
}

COM_PROXY_TABLE(callback_vtbl);

void *chain_create(const char *path, const struct guid *clsid, void *own)
{
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        for (uint32_t slot = switches[i].first_slot; slot <= switches[i].last_slot; slot++)
            bits_by_slot[slot] = switches[i].bits;
    own_callback = own;
    proxy.vtbl = callback_vtbl;
    vendor_load(path, clsid);
    return &proxy;
}
