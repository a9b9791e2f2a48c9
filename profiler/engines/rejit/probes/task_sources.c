#include "profiler/engines/rejit/probes/task_sources.h"

#include "profiler/engines/rejit/probes/probed_method.h"
#include "profiler/engines/rejit/probes/watched_bodies.h"
#include "profiler/engines/rejit/reconciler/rejit.h"
#include "profiler/os/wakeup.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/rows.h"

enum {
    TYPE_COUNT = 1024,
    SEARCH_WINDOW = 32,
    MAX_LINEAGE = 6,
};

/* The control thread gets tokens, not the class: a collectible one may be gone when it looks. */
static struct source_type {
    _Atomic class_id id;
    _Atomic uint32_t state; /* enum source_state; 0 while it is being filled */
    uint32_t lineage_count;
    struct {
        runtime_module_id module;
        uint32_t token;
    } lineage[MAX_LINEAGE];
} types[TYPE_COUNT];

static uint32_t user_count;
static struct writer probed; /* pointers to struct probed_method */

bool task_sources_acquire(struct error *err)
{
    if (user_count == 0 && !wakeup_acquire(err))
        return false;
    user_count++;
    return true;
}

void task_sources_release(void)
{
    if (--user_count > 0)
        return;
    wakeup_release();
    for (struct reader list = writer_contents(&probed); list.left > 0 && !list.failed;)
        probed_method_release((struct probed_method *)(uintptr_t)reader_u64(&list));
    writer_free(&probed);
    for (struct source_type *type = types; type < types + TYPE_COUNT; type++) {
        if (type->id != 0) {
            type->state = 0;
            type->id = 0;
        }
    }
}

int task_sources_descriptor(void)
{
    return wakeup_descriptor();
}

static bool probe_results_of(struct module *module, uint32_t type, bool *found_any)
{
    const struct metadata *md = module->metadata;
    struct token_range methods = metadata_methods(md, type);
    for (uint32_t token = methods.first; token < methods.end; token++) {
        struct error ignored;
        if (!probed_method_gives_source_result(md, token))
            continue;
        struct probed_method *method = probed_method_acquire_source(module, token, &ignored);
        if (!method)
            return false;
        writer_u64(&probed, (uintptr_t)method);
        if (!probed_method_context(method)->gives_source_result)
            return false;
        *found_any = true;
    }
    return true;
}

static bool probe_results(const struct source_type *type)
{
    bool found_any = false;
    for (uint32_t i = 0; i < type->lineage_count; i++) {
        modules_lock();
        modules_refresh();
        struct module *module = modules_known(type->lineage[i].module);
        bool permanent = module && !module->collectible;
        modules_unlock();
        if (!permanent || !probe_results_of(module, type->lineage[i].token, &found_any))
            return false;
    }
    return found_any;
}

void task_sources_serve(void)
{
    if (!wakeup_take() || user_count == 0)
        return;
    for (struct source_type *type = types; type < types + TYPE_COUNT; type++) {
        if (type->state != SOURCE_WANTED)
            continue;
        struct error ignored;
        bool is_probed = probe_results(type);
        watched_bodies_commit();
        type->state = rejit_reconcile(&ignored) && is_probed ? SOURCE_PROBED : SOURCE_OUT_OF_REACH;
    }
}

/* System.Object, which has no parent, is left out. */
static enum source_state describe(struct source_type *type, class_id id)
{
    for (uint32_t i = 0; i < MAX_LINEAGE; i++) {
        type->lineage_count = i;
        if (!hr_succeeded(RUNTIME_CALL(GetClassIDInfo2, id, &type->lineage[i].module,
                                       &type->lineage[i].token, &id, 0, NULL, NULL)))
            break;
        if (id == 0)
            return SOURCE_WANTED;
    }
    return SOURCE_OUT_OF_REACH;
}

enum source_state task_sources_ask(const void *source)
{
    class_id id = *(const class_id *)source;
    for (uint32_t distance = 0; distance < SEARCH_WINDOW; distance++) {
        struct source_type *type = &types[(id / sizeof id + distance) % TYPE_COUNT];
        class_id found = type->id;
        if (found == 0 && atomic_compare_exchange_strong(&type->id, &found, id)) {
            type->state = describe(type, id);
            found = id;
        }
        if (found == id)
            return MAX_OF(type->state, SOURCE_WANTED);
    }
    return SOURCE_OUT_OF_REACH;
}
