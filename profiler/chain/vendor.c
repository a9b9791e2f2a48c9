#include "profiler/chain/vendor.h"

#include "profiler/runtime/callback_slots.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/unicode.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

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

static const char *const path_variables[] = {
    "CORECLR_PROFILER_PATH", "CORECLR_PROFILER_PATH_64", "CORECLR_PROFILER_PATH_ARM64",
    "DOTNET_PROFILER_PATH",  "DOTNET_PROFILER_PATH_64",  "DOTNET_PROFILER_PATH_ARM64"};

/* The runtime has read them by now. A vendor may look for its own library there, and OpenTelemetry
 * gives up if it finds ours. Replacing a variable moves no other, so other threads may read. */
static void restore_native_variables(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(path_variables); i++)
        if (getenv(path_variables[i]))
            setenv(path_variables[i], path, true);
}

static const uint16_t *to_utf16(struct writer *out, const char *text)
{
    utf16_from_utf8(out, text);
    writer_u16(out, 0);
    return out->failed ? NULL : (const uint16_t *)out->data;
}

/* Managed code reads the runtime's own copy of the environment. */
static void restore_managed_variables(void)
{
    for (size_t i = 0; runtime_info && i < COUNT_OF(path_variables); i++) {
        const char *path = getenv(path_variables[i]);
        struct writer name = {0}, value = {0};
        if (path && to_utf16(&name, path_variables[i]) && to_utf16(&value, path))
            RUNTIME_CALL(SetEnvironmentVariable, (const uint16_t *)name.data,
                         (const uint16_t *)value.data);
        writer_free(&name);
        writer_free(&value);
    }
}

/* It is never unloaded, since even one that has failed may have left threads behind. */
void vendor_load(const char *path, const struct guid *clsid)
{
    snprintf(chained.library, sizeof chained.library, "%s", path);
    restore_native_variables(path);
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
    restore_managed_variables();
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
