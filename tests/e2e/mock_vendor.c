/* Stands for an APM agent that counts calls by rewriting IL. It is as strict as one may be: it
 * gives the IL for a request only once, and it counts every callback that it did not ask for.
 * tests/apps/chained calls the functions named mock_*, each with the token of a method.
 * MOCK_VENDOR may be "declines", "hooks" or "events", or "http", with which it takes the methods of
 * System.Net.Http in place of the app's, and gives back their own IL. */
#include "profiler/runtime/callback_slots.h"
#include "profiler/runtime/corprof.h"
#include "profiler/shared/base/macros.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef void any_function(void);

/* Module loads, compilations and ReJIT, and a bit that can be set only at start-up. */
#define MASK UINT32_C(0x40040024)

enum {
    CALLBACK4_SLOT_COUNT = 89,
    MAX_METHODS = 256,
    BODY_BYTES = 512,
};

struct info {
    const union {
        COM_METHOD(6, GetEventMask, struct info *, uint32_t *);
        COM_METHOD(16, SetEventMask, struct info *, uint32_t);
        COM_METHOD(23, GetILFunctionBodyAllocator, struct info *, runtime_module_id, void **);
        COM_METHOD(24, SetILFunctionBody, struct info *, runtime_module_id, uint32_t, const void *);
        COM_METHOD(61, SetEnterLeaveFunctionHooks3, struct info *, any_function *, any_function *,
                   any_function *);
    } * vtbl;
};

struct allocator {
    const struct {
        any_function *unknown[3];
        void *(*Alloc)(struct allocator *, uint32_t size);
    } * vtbl;
};

static struct profiler_info *runtime;
static struct info *older;
static runtime_module_id app;
static bool has_run_main;
static _Atomic int32_t surprises;
static struct method {
    int32_t calls;
    _Atomic bool is_due, is_requested, waits_for_compilation;
} methods[MAX_METHODS];

#define CALL(method, ...) runtime->vtbl->method(runtime, __VA_ARGS__)

static struct method *method_of(runtime_module_id module, uint32_t token)
{
    return module == app ? &methods[token % MAX_METHODS] : &methods[0];
}

/* Puts `calls++` before a body that has a tiny header. */
static uint32_t rewrite(uint32_t token, uint8_t *out)
{
    const uint8_t *body;
    uint32_t size;
    if (!hr_succeeded(CALL(GetILFunctionBody, app, token, &body, &size)) || (body[0] & 3) != 2)
        abort();
    const int32_t *counter = &method_of(app, token)->calls;
    /* ldc.i8 counter; conv.i; dup; ldind.i4; ldc.i4.1; add; stind.i4 */
    uint8_t prefix[] = {0x21, 0, 0, 0, 0, 0, 0, 0, 0, 0xd3, 0x25, 0x4a, 0x17, 0x58, 0x54};
    memcpy(prefix + 1, &counter, sizeof counter);
    const uint32_t fat_header[] = {0x00083003, (uint32_t)sizeof prefix + size - 1, 0};
    memcpy(out, fat_header, sizeof fat_header);
    memcpy(out + sizeof fat_header, prefix, sizeof prefix);
    memcpy(out + sizeof fat_header + sizeof prefix, body + 1, size - 1);
    return (uint32_t)sizeof fat_header + fat_header[1];
}

static bool is_in_mode(const char *mode)
{
    const char *chosen = getenv("MOCK_VENDOR");
    return chosen && strcmp(chosen, mode) == 0;
}

static void never_called(void)
{
    abort();
}

static hresult on_initialize(void *self, void *unknown)
{
    static const struct guid info14 = {
        0xf460e352, 0xd76d, 0x4fe9, {0x83, 0x5f, 0xf6, 0xaf, 0x9d, 0x6e, 0x86, 0x2d}};
    const uint32_t event_pipe = 0x80;
    (void)self;
    hresult result = com_query(unknown, &info14, (void **)&runtime);
    older = (struct info *)runtime;
    if (hr_succeeded(result))
        result = CALL(SetEventMask2, MASK, is_in_mode("events") ? event_pipe : 0);
    if (hr_succeeded(result) && is_in_mode("hooks"))
        result = older->vtbl->SetEnterLeaveFunctionHooks3(older, never_called, never_called,
                                                          never_called);
    return is_in_mode("declines") ? (hresult)0x80131375 : result;
}

static hresult on_module_loaded(void *self, runtime_module_id module)
{
    static const uint16_t own[] = u"/chained.dll", http[] = u"Net.Http.dll";
    const uint16_t *wanted = is_in_mode("http") ? http : own;
    uint16_t path[1024];
    uint32_t length = 0, flags;
    const uint8_t *base;
    uintptr_t assembly;
    (void)self;
    CALL(GetModuleInfo2, module, &base, COUNT_OF(path), &length, path, &assembly, &flags);
    _Static_assert(sizeof own == sizeof http, "both are compared alike");
    if (length >= COUNT_OF(own) && memcmp(path + length - COUNT_OF(own), wanted, sizeof own) == 0)
        app = module;
    return HR_OK;
}

static struct method *method_of_function(function_id function, uint32_t *token)
{
    class_id owner;
    runtime_module_id module = 0;
    CALL(GetFunctionInfo, function, &owner, &module, token);
    return method_of(module, *token);
}

static hresult on_compilation(void *self, function_id function)
{
    uint32_t token = 0;
    struct allocator *allocator;
    (void)self;
    if (!atomic_exchange(&method_of_function(function, &token)->waits_for_compilation, false))
        return HR_OK;
    older->vtbl->GetILFunctionBodyAllocator(older, app, (void **)&allocator);
    uint8_t *body = allocator->vtbl->Alloc(allocator, BODY_BYTES);
    rewrite(token, body);
    return older->vtbl->SetILFunctionBody(older, app, token, body);
}

static hresult on_rejit(void *self, function_id function)
{
    uint32_t token = 0;
    (void)self;
    surprises += !method_of_function(function, &token)->is_requested;
    return HR_OK;
}

static hresult on_parameters(void *self, runtime_module_id module, uint32_t token,
                             struct function_control *control)
{
    uint8_t body[BODY_BYTES];
    (void)self;
    if (!atomic_exchange(&method_of(module, token)->is_due, false))
        return HR_OK;
    const uint8_t *own;
    uint32_t size;
    if (is_in_mode("http") && hr_succeeded(CALL(GetILFunctionBody, app, token, &own, &size)))
        return control->vtbl->SetILFunctionBody(control, size, own);
    return control->vtbl->SetILFunctionBody(control, rewrite(token, body), body);
}

static hresult succeed(void)
{
    return HR_OK;
}

static hresult be_surprised(void)
{
    surprises++;
    return HR_OK;
}

/* IClassFactory, and ICorProfilerCallback to ICorProfilerCallback4, by their first numbers. */
static hresult query(void *self, const struct guid *iid, void **out)
{
    bool known = iid->first <= 1 || iid->first == 0x176fbed1 || iid->first == 0x8a8cc829 ||
                 iid->first == 0x4fd2ed52 || iid->first == 0x7b63b2e3;
    *out = known ? self : NULL;
    return known ? HR_OK : HR_NO_INTERFACE;
}

static hresult create(void *self, void *outer, const struct guid *iid, void **out)
{
    static const uint8_t expected[] = {1, 2, 4, 13, 15, 16, 17, 24, 28};
    static any_function *vtbl[CALLBACK_SLOT_COUNT] = {
        [0] = (any_function *)query,
        [CALLBACK_INITIALIZE] = (any_function *)on_initialize,
        [14] = (any_function *)on_module_loaded,
        [CALLBACK_COMPILATION_STARTED] = (any_function *)on_compilation,
        [CALLBACK_REJIT_STARTED] = (any_function *)on_rejit,
        [CALLBACK_GET_REJIT_PARAMETERS] = (any_function *)on_parameters,
        [CALLBACK_REJIT_FINISHED] = (any_function *)on_rejit,
    };
    static any_function **profiler = vtbl;
    (void)self, (void)outer;
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        vtbl[expected[i]] = (any_function *)succeed;
    for (size_t slot = 0; slot < COUNT_OF(vtbl); slot++)
        if (!vtbl[slot])
            vtbl[slot] = slot < CALLBACK4_SLOT_COUNT ? (any_function *)be_surprised : never_called;
    return query(&profiler, iid, out);
}

int32_t DllMain(void *library, uint32_t reason, void *reserved);
hresult DllGetClassObject(const struct guid *clsid, const struct guid *iid, void **out);
int32_t mock_rewrite(uint32_t token), mock_rewrite_with_inliners(uint32_t token),
    mock_rewrite_as_compiled(uint32_t token), mock_revert(uint32_t token),
    mock_calls(uint32_t token), mock_surprises(void), mock_set_mask(void);

int32_t DllMain(void *library, uint32_t reason, void *reserved)
{
    (void)library, (void)reserved;
    has_run_main |= reason == 1;
    return true;
}

hresult DllGetClassObject(const struct guid *clsid, const struct guid *iid, void **out)
{
    static any_function *vtbl[] = {(any_function *)query, (any_function *)succeed,
                                   (any_function *)succeed, (any_function *)create,
                                   (any_function *)succeed};
    static any_function **factory = vtbl;
    return has_run_main && clsid->first == 0x11111111 ? query(&factory, iid, out)
                                                      : HR_CLASS_NOT_AVAILABLE;
}

static struct order {
    enum {
        REJIT,
        REJIT_WITH_INLINERS,
        REVERT,
        SET_MASK
    } what;
    uint32_t token;
    hresult result;
} order;

static void *carry_out(void *unused)
{
    uint32_t mask = 0;
    if (order.what == SET_MASK)
        order.result = hr_succeeded(older->vtbl->GetEventMask(older, &mask)) && mask == MASK
                           ? older->vtbl->SetEventMask(older, mask)
                           : HR_FAIL;
    else if (order.what == REVERT)
        order.result = CALL(RequestRevert, 1, &app, &order.token, NULL);
    else if (order.what == REJIT)
        order.result = CALL(RequestReJIT, 1, &app, &order.token);
    else
        order.result = CALL(RequestReJITWithInliners, REJIT_BLOCK_INLINING, 1, &app, &order.token);
    return unused;
}

/* The runtime refuses these calls on a thread of the app. */
static hresult on_own_thread(struct order given)
{
    pthread_t thread;
    order = given;
    if (order.what != SET_MASK) {
        struct method *method = method_of(app, order.token);
        method->is_due = method->is_requested = order.what != REVERT;
    }
    if (pthread_create(&thread, NULL, carry_out, NULL) != 0 || pthread_join(thread, NULL) != 0)
        return HR_FAIL;
    return order.result;
}

int32_t mock_rewrite(uint32_t token)
{
    return on_own_thread((struct order){REJIT, .token = token});
}

int32_t mock_rewrite_with_inliners(uint32_t token)
{
    return on_own_thread((struct order){REJIT_WITH_INLINERS, .token = token});
}

int32_t mock_revert(uint32_t token)
{
    return on_own_thread((struct order){REVERT, .token = token});
}

/* Fails unless it reads back its own mask. */
int32_t mock_set_mask(void)
{
    return on_own_thread((struct order){.what = SET_MASK});
}

int32_t mock_rewrite_as_compiled(uint32_t token)
{
    method_of(app, token)->waits_for_compilation = true;
    return HR_OK;
}

/* Since it was last asked. */
int32_t mock_calls(uint32_t token)
{
    int32_t calls = method_of(app, token)->calls;
    method_of(app, token)->calls = 0;
    return calls;
}

int32_t mock_surprises(void)
{
    return surprises;
}
