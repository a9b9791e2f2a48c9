#include "profiler/engines/rejit/inliners/inliners.h"

#include "profiler/engines/rejit/inliners/inliner_requests.h"
#include "profiler/runtime/internals/inline_map.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/runtime.h"

#include <stdlib.h>

/* The bodies of one module. */
struct listing {
    const struct probed_body *bodies;
    size_t count;
    struct copies *copies;
};

static int by_method(const void *a, const void *b)
{
    const struct probed_body *left = a, *right = b;
    if (left->module != right->module)
        return left->module < right->module ? -1 : 1;
    return COMPARE(left->token, right->token);
}

/* The first of those with this token. Each watch of a method has a body in the list. */
static const struct probed_body *find_body(const struct listing *listing, uint32_t method)
{
    const struct probed_body key = {.module = listing->bodies[0].module, .token = method};
    const struct probed_body *found =
        bsearch(&key, listing->bodies, listing->count, sizeof key, by_method);
    while (found && found > listing->bodies && found[-1].token == method)
        found--;
    return found;
}

static bool wants(void *context, uint32_t method)
{
    return find_body(context, method);
}

static void add(const struct listing *listing, struct copy copy)
{
    /* With no function, nothing here recompiles it or waits for it. */
    if (inliner_requests_find((struct method_def){copy.module, copy.token})) {
        copy.obstacle = OBSTACLE_UNCOMPILABLE;
        copy.function = 0;
    }
    vector_add(listing->copies, copy);
}

static void add_for_each_row(const struct listing *listing, uint32_t method, struct copy copy)
{
    for (const struct probed_body *body = find_body(listing, method);
         body && body < listing->bodies + listing->count && body->token == method; body++) {
        copy.row = body->row;
        add(listing, copy);
    }
}

static void take(void *context, uint32_t method, function_id inliner, bool is_collectible)
{
    struct copy copy = {0};
    int32_t is_dynamic = false;
    class_id owner;
    if (is_collectible) {
        copy.obstacle = OBSTACLE_COLLECTIBLE;
        copy.module = inliner ? object_model_module_of(inliner) : 0;
    } else if (hr_succeeded(RUNTIME_CALL(IsFunctionDynamic, inliner, &is_dynamic)) && is_dynamic) {
        copy.function = inliner;
        copy.is_generated = true;
    } else if (hr_succeeded(
                   RUNTIME_CALL(GetFunctionInfo, inliner, &owner, &copy.module, &copy.token))) {
        copy.function = inliner;
    } else {
        copy = (struct copy){.obstacle = OBSTACLE_SELF_CHECK};
    }
    add_for_each_row(context, method, copy);
}

/* Precompiled code inlines only within its own assembly, unless it was built to go further. */
static void list_precompiled(const struct listing *listing, const struct probed_body *body)
{
    struct method_enum *methods = NULL;
    int32_t incomplete;
    if (!hr_succeeded(RUNTIME_CALL(EnumNgenModuleMethodsInliningThisMethod, body->module,
                                   body->module, body->token, &incomplete, &methods)) ||
        !methods)
        return;
    struct method_def inliner;
    uint32_t fetched = 0;
    while (hr_succeeded(methods->vtbl->Next(methods, 1, &inliner, &fetched)) && fetched == 1)
        add(listing,
            (struct copy){.row = body->row, .module = inliner.module, .token = inliner.token});
    com_release(methods);
}

static void list_spared(const struct listing *listing)
{
    size_t count;
    const struct spared_inliner *spared = inliner_requests_spared(&count);
    for (size_t i = 0; i < count; i++)
        if (spared[i].method.module == listing->bodies[0].module)
            add_for_each_row(listing, spared[i].method.token,
                             (struct copy){.module = spared[i].inliner.module,
                                           .token = spared[i].inliner.token});
}

static void list_module(struct listing *listing)
{
    list_spared(listing);
    bool is_known =
        object_model_prove() &&
        inline_map_visit(listing->bodies[0].module, &(struct inline_visitor){wants, take, listing});
    for (const struct probed_body *body = listing->bodies; body < listing->bodies + listing->count;
         body++) {
        if (is_known)
            list_precompiled(listing, body);
        else
            add(listing, (struct copy){.row = body->row, .obstacle = OBSTACLE_SELF_CHECK});
    }
}

void inliners_list(struct probed_body *bodies, size_t count, struct copies *copies)
{
    if (count > 0)
        qsort(bodies, count, sizeof *bodies, by_method);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && bodies[end].module == bodies[first].module)
            end++;
        list_module(&(struct listing){bodies + first, end - first, copies});
    }
}

/* The runtime lists the original version first, and then the others from the newest on. */
uintptr_t inliners_newest_version(const struct copy *copy)
{
    uintptr_t versions[2] = {0};
    uint32_t count = 0;
    RUNTIME_CALL(GetReJITIDs, copy->function, COUNT_OF(versions), &count, versions);
    return MAX_OF(versions[0], versions[1]);
}
