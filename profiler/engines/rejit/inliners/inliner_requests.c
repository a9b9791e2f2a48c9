#include "profiler/engines/rejit/inliners/inliner_requests.h"

#include "profiler/engines/rejit/binding/assemblies.h"
#include "profiler/engines/rejit/inliners/compilable.h"
#include "profiler/engines/rejit/inliners/inliners.h"
#include "profiler/engines/rejit/inliners/inlining_race.h"
#include "profiler/engines/rejit/inliners/precompiled_inliners.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/vector.h"

#include <stdlib.h>

struct batch {
    uint32_t count;
    runtime_module_id *modules;
    uint32_t *methods;
    bool *spares_inliner; /* for each of them */
};

uint32_t inliner_requests_count;

static struct VECTOR(struct spared_inliner) spared;

const struct spared_inliner *inliner_requests_spared(size_t *count)
{
    *count = spared.count;
    return spared.at;
}

const struct spared_inliner *inliner_requests_find(struct method_def inliner)
{
    size_t count;
    const struct spared_inliner *all = inliner_requests_spared(&count);
    for (size_t i = 0; i < count; i++)
        if (all[i].inliner.module == inliner.module && all[i].inliner.token == inliner.token)
            return &all[i];
    return NULL;
}

static bool is_in_batch(const struct batch *batch, struct method_def method)
{
    for (uint32_t i = 0; i < batch->count; i++)
        if (batch->modules[i] == method.module && batch->methods[i] == method.token)
            return true;
    return false;
}

static void forget_spared(const struct batch *batch)
{
    struct spared_inliner *all = spared.at;
    size_t kept = 0;
    for (size_t i = 0; i < spared.count; i++) {
        if (is_in_batch(batch, all[i].method))
            free(all[i].why);
        else
            all[kept++] = all[i];
    }
    vector_cut(&spared, kept);
}

void inliner_requests_list_copies(const struct method_def *methods, size_t count,
                                  struct copies *copies)
{
    struct probed_body *bodies = calloc(count + 1, sizeof *bodies);
    struct method_defs precompiled = {0};
    for (uint32_t row = 0; bodies && row < count; row++) {
        bodies[row] = (struct probed_body){methods[row].module, methods[row].token, row};
        copies->failed |= !precompiled_inliners_list(methods[row], &precompiled);
        for (size_t i = 0; i < precompiled.count; i++) {
            const struct copy copy = {
                .row = row, .module = precompiled.at[i].module, .token = precompiled.at[i].token};
            vector_add(copies, copy);
        }
        vector_cut(&precompiled, 0);
    }
    copies->failed |= !bodies;
    if (bodies && runtime_prepare_thread_for_loading())
        inliners_list(bodies, count, copies);
    vector_free(&precompiled);
    free(bodies);
}

/* The JIT's inliners count too: optimized code may lack a dead branch that a ReJIT, which starts
 * unoptimized, would bind. */
static void list_copies(const struct batch *batch, struct copies *copies)
{
    struct method_defs methods = {0};
    for (uint32_t row = 0; row < batch->count; row++)
        vector_add(&methods, (struct method_def){batch->modules[row], batch->methods[row]});
    inliner_requests_list_copies(methods.at, methods.count, copies);
    copies->failed |= methods.failed;
    vector_free(&methods);
}

static void spare_if_need_be(const struct batch *batch, struct copy *copy)
{
    struct spared_inliner entry = {.method = {batch->modules[copy->row], batch->methods[copy->row]},
                                   .inliner = {copy->module, copy->token}};
    struct writer why = {0};
    if (copy->token && !compilable_check(entry.inliner, &why)) {
        entry.why = strdup(writer_as_text(&why));
        vector_add(&spared, entry);
        if (spared.failed)
            free(entry.why);
        batch->spares_inliner[copy->row] = true;
        copy->token = 0;
    }
    writer_free(&why);
}

/* The runtime would take every inliner of these along, so the others are asked for by name. */
static hresult send_sparing(const struct batch *batch, struct copies copies)
{
    hresult result = HR_OK;
    for (uint32_t row = 0; hr_succeeded(result) && row < batch->count; row++)
        if (batch->spares_inliner[row])
            result = RUNTIME_CALL(RequestReJIT, 1, &batch->modules[row], &batch->methods[row]);
    for (size_t i = 0; hr_succeeded(result) && i < copies.count; i++)
        if (copies.at[i].token && batch->spares_inliner[copies.at[i].row])
            result = RUNTIME_CALL(RequestReJIT, 1, &copies.at[i].module, &copies.at[i].token);
    return result;
}

/* The runtime looks for precompiled inliners only in assemblies whose loading has ended. */
static hresult send_precompiled(struct copies copies)
{
    hresult result = HR_OK;
    for (size_t i = 0; hr_succeeded(result) && i < copies.count; i++)
        if (copies.at[i].token && !copies.at[i].function)
            result = RUNTIME_CALL(RequestReJIT, 1, &copies.at[i].module, &copies.at[i].token);
    return result;
}

/* With `only`, just the rows that are set there. */
static hresult send_rest(const struct batch *batch, const bool *only)
{
    struct VECTOR(runtime_module_id) modules = {0};
    struct VECTOR(uint32_t) methods = {0};
    for (uint32_t row = 0; row < batch->count; row++) {
        if (batch->spares_inliner[row] || (only && !only[row]))
            continue;
        vector_add(&modules, batch->modules[row]);
        vector_add(&methods, batch->methods[row]);
    }
    hresult result = modules.failed || methods.failed ? HR_FAIL : HR_OK;
    if (hr_succeeded(result) && methods.count > 0)
        result =
            RUNTIME_CALL(RequestReJITWithInliners, REJIT_BLOCK_INLINING | REJIT_INLINING_CALLBACKS,
                         (uint32_t)methods.count, modules.at, methods.at);
    vector_free(&modules);
    vector_free(&methods);
    return result;
}

static int by_function(const void *a, const void *b)
{
    return COMPARE(((const struct copy *)a)->function, ((const struct copy *)b)->function);
}

/* A new inliner, or a version of a known one that an earlier request had left waiting for its first
 * call. `known` is sorted by function. */
static bool is_late(const struct copy *copy, struct copies known)
{
    if (!copy->function || !copy->token)
        return false;
    const struct copy *before =
        known.count > 0 ? bsearch(copy, known.at, known.count, sizeof *copy, by_function) : NULL;
    return !before || before->last_old_version != inliners_newest_version(copy);
}

static bool is_emitted(runtime_module_id module)
{
    modules_lock();
    bool has_image = modules_from_runtime_id(module);
    modules_unlock();
    return !has_image;
}

/* The runtime lists a method's inliners milliseconds before it stops the JIT from inlining it, and
 * so misses those that are compiled in between. It takes no request that names a method of an
 * emitted assembly, so there the probed method is asked for again. */
static hresult catch_up(const struct batch *batch, struct copies known, struct method_defs *late)
{
    bool *is_due = calloc(batch->count, sizeof *is_due);
    if (!is_due)
        return HR_FAIL;
    struct copies copies = {0};
    assemblies_begin();
    list_copies(batch, &copies);
    FOR_EACH (copy, &copies) {
        if (!is_late(copy, known))
            continue;
        spare_if_need_be(batch, copy);
        if (is_emitted(copy->module))
            is_due[copy->row] = true;
        else if (copy->token)
            vector_add(late, (struct method_def){copy->module, copy->token});
    }
    assemblies_end();
    hresult result =
        copies.failed || spared.failed || late->failed ? HR_FAIL : send_rest(batch, is_due);
    vector_free(&copies);
    free(is_due);
    return result;
}

hresult inliner_requests_send(uint32_t count, runtime_module_id *modules, uint32_t *methods,
                              struct method_defs *late)
{
    struct batch batch = {.count = count, .spares_inliner = calloc(count, sizeof(bool))};
    if (!batch.spares_inliner)
        return HR_FAIL;
    batch.modules = modules;
    batch.methods = methods;
    struct copies copies = {0};
    forget_spared(&batch);
    for (uint32_t i = 0; i < count; i++)
        inlining_race_bar((struct method_def){modules[i], methods[i]});
    bool is_safe = inlining_race_wait();
    assemblies_begin();
    list_copies(&batch, &copies);
    for (size_t i = 0; i < copies.count; i++)
        spare_if_need_be(&batch, &copies.at[i]);
    assemblies_end();

    FOR_EACH (copy, &copies) {
        if (copy->token)
            inlining_race_bar((struct method_def){copy->module, copy->token});
        inliner_requests_count += copy->token && copy->function;
        copy->last_old_version = copy->token && copy->function ? inliners_newest_version(copy) : 0;
    }
    hresult result = !is_safe || !inlining_race_wait() ? HR_COMPILATION_STUCK
                     : copies.failed || spared.failed  ? HR_FAIL
                                                       : send_sparing(&batch, copies);
    if (hr_succeeded(result) && runtime_held_loads > 0)
        result = send_precompiled(copies);
    if (hr_succeeded(result))
        result = send_rest(&batch, NULL);
    vector_sort(&copies, by_function);
    if (hr_succeeded(result))
        result = catch_up(&batch, copies, late);
    inlining_race_end();
    vector_free(&copies);
    free(batch.spares_inliner);
    return result;
}
