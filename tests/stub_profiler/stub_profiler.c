#include "tests/stub_profiler/stub_profiler.h"

#include "profiler/shared/base/macros.h"

typedef void any_function(void);

enum {
    CALLBACK3_SLOT_COUNT = 83
};

static hresult succeed(void)
{
    return HR_OK;
}

/* IClassFactory, and ICorProfilerCallback to ICorProfilerCallback3, by their first numbers. */
static hresult query(void *self, const struct guid *iid, void **out)
{
    bool known = iid->first <= 1 || iid->first == 0x176fbed1 || iid->first == 0x8a8cc829 ||
                 iid->first == 0x4fd2ed52;
    *out = known ? self : NULL;
    return known ? HR_OK : HR_NO_INTERFACE;
}

static hresult create(void *self, void *outer, const struct guid *iid, void **out)
{
    static any_function *vtbl[CALLBACK3_SLOT_COUNT] = {
        [0] = (any_function *)query, [3] = (any_function *)stub_profiler_initialize};
    static any_function **profiler = vtbl;
    (void)self, (void)outer;
    for (size_t slot = 0; slot < COUNT_OF(vtbl); slot++)
        vtbl[slot] = vtbl[slot] ? vtbl[slot] : (any_function *)succeed;
    return query(&profiler, iid, out);
}

hresult DllGetClassObject(const struct guid *clsid, const struct guid *iid, void **out);

hresult DllGetClassObject(const struct guid *clsid, const struct guid *iid, void **out)
{
    static any_function *vtbl[] = {(any_function *)query, (any_function *)succeed,
                                   (any_function *)succeed, (any_function *)create,
                                   (any_function *)succeed};
    static any_function **factory = vtbl;
    (void)clsid;
    return query(&factory, iid, out);
}
