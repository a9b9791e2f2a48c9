#include "profiler/chain/vendor_answer.h"

#include "profiler/chain/vendor.h"
#include "profiler/runtime/callback_slots.h"

#include <stdatomic.h>

#define HR_OUT_OF_MEMORY ((hresult)0x8007000e)

enum {
    MAP_ENTRY_BYTES = 12 /* COR_IL_MAP */
};

/* An ICorProfilerFunctionControl. The vendor may keep a reference past its call. */
struct answer {
    const struct answer_methods *vtbl;
    _Atomic uint32_t references;
    struct vendor_method set;
};

static uint32_t add_reference(struct answer *self)
{
    return ++self->references;
}

static uint32_t release(struct answer *self)
{
    uint32_t left = --self->references;
    if (left == 0) {
        vendor_answer_forget(&self->set);
        free(self);
    }
    return left;
}

static hresult query(struct answer *self, const struct guid *iid, void **out)
{
    const uint32_t unknown = 0, function_control = 0xf0963021;
    *out = iid->first == unknown || iid->first == function_control ? self : NULL;
    return *out && add_reference(self) ? HR_OK : HR_NO_INTERFACE;
}

static hresult set_flags(struct answer *self, uint32_t flags)
{
    self->set.code_flags = flags;
    return HR_OK;
}

static hresult copy(struct writer *to, const void *from, size_t size)
{
    writer_free(to);
    writer_bytes(to, from, size);
    return to->failed ? HR_OUT_OF_MEMORY : HR_OK;
}

static hresult set_body(struct answer *self, uint32_t size, const uint8_t *body)
{
    return size > 0 && body ? copy(&self->set.body, body, size) : HR_INVALID_ARGUMENT;
}

static hresult set_map(struct answer *self, uint32_t count, const void *entries)
{
    return count == 0 || entries ? copy(&self->set.map, entries, (size_t)count * MAP_ENTRY_BYTES)
                                 : HR_INVALID_ARGUMENT;
}

static const struct answer_methods {
    hresult (*QueryInterface)(struct answer *, const struct guid *, void **);
    uint32_t (*AddRef)(struct answer *);
    uint32_t (*Release)(struct answer *);
    hresult (*SetCodegenFlags)(struct answer *, uint32_t);
    hresult (*SetILFunctionBody)(struct answer *, uint32_t, const uint8_t *);
    hresult (*SetILInstrumentedCodeMap)(struct answer *, uint32_t, const void *);
} answer_methods = {query, add_reference, release, set_flags, set_body, set_map};

void vendor_answer_forget(struct vendor_method *state)
{
    writer_free(&state->body);
    writer_free(&state->map);
    state->code_flags = 0;
}

/* While it answers it may ask for the method again, which makes another answer due, or revert it.
 */
hresult vendor_answer_ask(struct method_def method)
{
    struct answer *answer = malloc(sizeof *answer);
    if (!answer)
        return HR_OUT_OF_MEMORY;
    *answer = (struct answer){&answer_methods, .references = 1};
    struct vendor_method *state = vendor_methods_lock(method, true);
    uint32_t request_count = state ? state->request_count : 0;
    vendor_methods_unlock();

    hresult result = vendor_call(&(struct com_call){
        CALLBACK_GET_REJIT_PARAMETERS, {method.module, method.token, (uintptr_t)answer}});
    if (!hr_succeeded(result))
        vendor_answer_forget(&answer->set);

    state = vendor_methods_lock(method, false);
    if (state && (state->request_count == request_count || state->is_requested)) {
        vendor_answer_forget(state);
        state->is_due = state->request_count != request_count;
        state->has_answered = true;
        state->body = answer->set.body;
        state->map = answer->set.map;
        state->code_flags = answer->set.code_flags;
        answer->set = (struct vendor_method){0};
    }
    vendor_methods_unlock();
    release(answer);
    return result;
}

/* The runtime only copies what it is given, so the table can stay locked. */
hresult vendor_answer_give(struct method_def method, struct function_control *control)
{
    const struct vendor_method *state = vendor_methods_lock(method, false);
    hresult result = HR_OK;
    if (state && state->code_flags)
        result = control->vtbl->SetCodegenFlags(control, state->code_flags);
    if (state && state->body.size > 0 && hr_succeeded(result))
        result =
            control->vtbl->SetILFunctionBody(control, (uint32_t)state->body.size, state->body.data);
    if (state && state->body.size > 0 && state->map.size > 0 && hr_succeeded(result))
        result = control->vtbl->SetILInstrumentedCodeMap(
            control, (uint32_t)(state->map.size / MAP_ENTRY_BYTES), (const void *)state->map.data);
    vendor_methods_unlock();
    return result;
}
