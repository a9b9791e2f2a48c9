#include "profiler/chain/vendor.h"

#include "profiler/runtime/callback_slots.h"
#include "profiler/runtime/load_mode.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    DLL_PROCESS_ATTACH = 1,
    OLDEST_CALLBACK = 1, /* ICorProfilerCallback2, as a place in callback_versions */
};

struct class_factory {
    const union {
        COM_METHOD(3, CreateInstance, struct class_factory *, void *outer, const struct guid *iid,
                   void **out);
    } * vtbl;
};

static void *callback;
static uint32_t slot_count;

static bool fail(const char *what, hresult result)
{
    slot_count = 0;
    snprintf(chained.failure, sizeof chained.failure, "%s (0x%08x)", what, (unsigned)result);
    return false;
}

/* The runtime's loader does this on Linux too, and Datadog's library depends on it. */
static bool run_main(void *library, const char *path)
{
    int32_t (*dll_main)(void *, uint32_t, void *) = NULL;
    void *(*register_module)(const char *) = NULL;
    *(void **)&dll_main = dlsym(library, "DllMain");
    *(void **)&register_module = dlsym(library, "PAL_RegisterModule");
    return !dll_main ||
           dll_main(register_module ? register_module(path) : library, DLL_PROCESS_ATTACH, NULL);
}

static bool create_callback(void *library, const struct guid *clsid)
{
    hresult (*get_class)(const struct guid *, const struct guid *, void **) = NULL;
    struct class_factory *factory = NULL;
    *(void **)&get_class = dlsym(library, "DllGetClassObject");
    if (!get_class)
        return fail("it is not a .NET profiler", HR_NO_INTERFACE);
    hresult result = get_class(clsid, &iid_class_factory, (void **)&factory);
    if (!hr_succeeded(result) || !factory)
        return fail("it does not know the class id in CORECLR_PROFILER", result);
    result = factory->vtbl->CreateInstance(factory, NULL, &callback_versions[OLDEST_CALLBACK].iid,
                                           &callback);
    com_release(factory);
    if (!hr_succeeded(result) || !callback)
        return fail("it did not create its profiler", result);

    slot_count = callback_versions[OLDEST_CALLBACK].slot_count;
    for (size_t version = CALLBACK_VERSION_COUNT - 1; version > OLDEST_CALLBACK; version--) {
        void *newer = NULL;
        if (hr_succeeded(com_query(callback, &callback_versions[version].iid, &newer)) && newer) {
            callback = newer;
            slot_count = callback_versions[version].slot_count;
            break;
        }
    }
    return true;
}

/* It is never unloaded, since even one that has failed may have left threads behind. */
void vendor_load(const char *path, const struct guid *clsid)
{
    snprintf(chained.library, sizeof chained.library, "%s", path);
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        snprintf(chained.failure, sizeof chained.failure, "it could not be loaded: %s", dlerror());
    else if (!run_main(library, path))
        fail("it declined to be loaded", HR_FAIL);
    else
        create_callback(library, clsid);
}

hresult vendor_initialize(void *info)
{
    hresult result = vendor_call(&(struct com_call){CALLBACK_INITIALIZE, {(uintptr_t)info}});
    if (!hr_succeeded(result))
        fail("it declined to start", result);
    return result;
}

bool vendor_is_running(void)
{
    return slot_count > 0;
}

hresult vendor_call(const struct com_call *call)
{
    return call->slot < slot_count ? com_forward(callback, call) : HR_OK;
}
