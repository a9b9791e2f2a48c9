#include "profiler/engines/rejit/inliners/vendor_inliners.h"

#include "profiler/engines/rejit/inliners/inliner_requests.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/vendor_methods.h"

/* A request may name a module that has gone, or none at all. */
static bool is_permanent(runtime_module_id runtime_id)
{
    modules_lock();
    const struct module *module = modules_known(runtime_id);
    bool is_permanent = module && !module->collectible;
    modules_unlock();
    return is_permanent;
}

void vendor_inliners_list(struct method_defs *inliners)
{
    if (!vendor_takes_inliners_along)
        return;
    struct method_defs requested = {0}, permanent = {0};
    struct copies copies = {0};
    vendor_methods_list(&requested);
    modules_lock();
    modules_refresh();
    modules_unlock();
    FOR_EACH (method, &requested)
        if (is_permanent(method->module))
            vector_add(&permanent, *method);
    inliner_requests_list_copies(permanent.at, permanent.count, &copies);
    FOR_EACH (copy, &copies)
        vector_add(inliners, (struct method_def){copy->module, copy->token});
    inliners->failed |= requested.failed || permanent.failed || copies.failed;
    vector_free(&requested);
    vector_free(&permanent);
    vector_free(&copies);
}

bool vendor_inliners_need(const struct method_defs *inliners, struct method_def method)
{
    FOR_EACH (inliner, inliners)
        if (inliner->module == method.module && inliner->token == method.token)
            return true;
    return inliners->failed || vendor_methods_is_recompiled(method);
}
