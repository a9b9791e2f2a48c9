#include "profiler/engines/rejit/reconciler/rejit.h"

#include "profiler/engines/rejit/inliners/inliner_requests.h"
#include "profiler/engines/rejit/inliners/inliners.h"
#include "profiler/engines/rejit/inliners/inlining_race.h"
#include "profiler/engines/rejit/inliners/vendor_inliners.h"
#include "profiler/engines/rejit/reconciler/checked_methods.h"
#include "profiler/engines/rejit/reconciler/patches.h"
#include "profiler/os/wakeup.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/runtime/vendor_methods.h"
#include "profiler/shared/base/vector.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BUCKET_COUNT = 4096,
};

enum step {
    STEP_NONE,
    STEP_INSTALL,
    STEP_RECOMPILE,
    STEP_REVERT, /* is never pending: it takes the entries that have been asked for */
    STEP_ANY,
};

/* A method that the runtime has been asked to recompile, by us or as an inliner. */
struct entry {
    struct entry *next;
    runtime_module_id module;
    uint32_t method;
    enum step pending;
    bool revert_is_asked, is_reverted;
    bool awaits_own_il; /* it is being recompiled in place of a revert */
    const struct replacement *il, *hooks;
};

/* Never held across a request, since the runtime calls back from inside one. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *buckets[BUCKET_COUNT];
static size_t entry_count, wanted_count, hooked_count;
static bool holds_mask, holds_hook_masks;
static _Atomic size_t asked_count;

static struct entry *find(runtime_module_id module, uint32_t method, bool create)
{
    struct entry **bucket = &buckets[(module / 64 + method) % BUCKET_COUNT];
    struct entry *entry = *bucket;
    while (entry && (entry->module != module || entry->method != method))
        entry = entry->next;
    if (entry || !create)
        return entry;

    entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (struct entry){.next = *bucket, .module = module, .method = method};
        *bucket = entry;
        entry_count++;
    }
    return entry;
}

static const struct replacement **place_for(struct entry *entry,
                                            const struct replacement *replacement)
{
    return replacement->hooked ? &entry->hooks : &entry->il;
}

/* Hooks go in during a compilation, and a call that throws gets no Leave hook. */
static bool hold_hook_masks(struct error *err)
{
    if (holds_hook_masks || !event_mask_acquire(MASK_JIT_COMPILATION, err))
        return holds_hook_masks;
    holds_hook_masks = event_mask_acquire(MASK_EXCEPTIONS, err);
    if (!holds_hook_masks)
        event_mask_release(MASK_JIT_COMPILATION);
    return holds_hook_masks;
}

static void release_hook_masks(void)
{
    event_mask_release(MASK_EXCEPTIONS);
    event_mask_release(MASK_JIT_COMPILATION);
    holds_hook_masks = false;
}

/* A thread that is deep in a recursion walks its own stack, and wakes the control thread. */
static bool hold_mask(struct error *err)
{
    if (!wakeup_acquire(err))
        return false;
    if (event_mask_acquire(MASK_STACK_SNAPSHOT, err)) {
        if (event_mask_acquire(MASK_REJIT, err))
            return true;
        event_mask_release(MASK_STACK_SNAPSHOT);
    }
    wakeup_release();
    return false;
}

static void release_mask(void)
{
    event_mask_release(MASK_REJIT);
    event_mask_release(MASK_STACK_SNAPSHOT);
    wakeup_release();
}

bool rejit_want(const struct replacement *replacement, struct error *err)
{
    if (vendor_methods_is_rewritten(
            (struct method_def){replacement->module->runtime_id, replacement->method}))
        return error_set(err, ERR_UNSUPPORTED, REWRITTEN_BY_VENDOR_REASON);
    if ((replacement->hooked && !hold_hook_masks(err)) || (!holds_mask && !hold_mask(err)))
        return false;
    pthread_mutex_lock(&lock);
    holds_mask = true;
    struct entry *entry = find(replacement->module->runtime_id, replacement->method, true);
    bool taken = entry && *place_for(entry, replacement);
    if (entry && !taken) {
        *place_for(entry, replacement) = replacement;
        entry->pending = STEP_INSTALL;
        wanted_count++;
        hooked_count += replacement->hooked != NULL;
    }
    pthread_mutex_unlock(&lock);
    if (taken)
        return error_set(err, ERR_UNSUPPORTED, "its body is already probed under another name");
    return entry || error_out_of_memory(err);
}

void rejit_withdraw(const struct replacement *replacement)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = find(replacement->module->runtime_id, replacement->method, false);
    if (entry && *place_for(entry, replacement) == replacement) {
        *place_for(entry, replacement) = NULL;
        entry->pending = entry->il || entry->hooks ? STEP_INSTALL
                         : entry->is_reverted      ? STEP_NONE
                                                   : STEP_RECOMPILE;
        wanted_count--;
        hooked_count -= replacement->hooked != NULL;
    }
    pthread_mutex_unlock(&lock);
}

const struct replacement *rejit_wanted_il(runtime_module_id module, uint32_t method)
{
    pthread_mutex_lock(&lock);
    const struct entry *entry = find(module, method, false);
    const struct replacement *wanted = entry ? entry->il : NULL;
    pthread_mutex_unlock(&lock);
    return wanted;
}

bool rejit_add_inliner(runtime_module_id module, uint32_t method)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = find(module, method, true);
    if (entry && entry->pending == STEP_NONE)
        entry->pending = STEP_RECOMPILE;
    pthread_mutex_unlock(&lock);
    return entry;
}

void rejit_visit_wanted(void (*visit)(void *context, const struct replacement *), void *context)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (const struct entry *entry = buckets[i]; entry; entry = entry->next) {
            if (entry->il)
                visit(context, entry->il);
            if (entry->hooks)
                visit(context, entry->hooks);
        }
    }
    pthread_mutex_unlock(&lock);
}

struct batch {
    uint32_t count;
    runtime_module_id *modules;
    uint32_t *methods;
};

/* Takes the entries that wait for `step`. Free batch->modules afterwards. */
static bool take_batch(enum step step, struct batch *batch)
{
    pthread_mutex_lock(&lock);
    *batch = (struct batch){
        .modules = calloc(entry_count + 1, sizeof *batch->modules + sizeof *batch->methods)};
    for (size_t i = 0; batch->modules && i < BUCKET_COUNT; i++) {
        batch->methods = (uint32_t *)(batch->modules + entry_count);
        for (struct entry *entry = buckets[i]; entry; entry = entry->next) {
            if (step == STEP_REVERT ? !entry->revert_is_asked
                                    : entry->pending != step && step != STEP_ANY)
                continue;
            if (step != STEP_REVERT)
                entry->pending = STEP_NONE;
            entry->awaits_own_il = false;
            batch->modules[batch->count] = entry->module;
            batch->methods[batch->count++] = entry->method;
        }
    }
    pthread_mutex_unlock(&lock);
    return batch->modules;
}

/* The first `count` of the batch, without their inliners. */
static hresult recompile(const struct batch *batch, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        inlining_race_bar((struct method_def){batch->modules[i], batch->methods[i]});
    hresult result = inlining_race_wait()
                         ? RUNTIME_CALL(RequestReJIT, count, batch->modules, batch->methods)
                         : HR_COMPILATION_STUCK;
    inlining_race_end();
    return result;
}

/* Moves the methods that must not get their first code back to the front, and counts them. That
 * code lacks Harmony's patch, which new code gets again, or it lacks a chained profiler's probe. */
static uint32_t sort_out_kept(const struct batch *batch, const struct method_defs *vendors_inliners,
                              struct patches *patches)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        const struct method_def method = {batch->modules[i], batch->methods[i]};
        if (!vendor_inliners_need(vendors_inliners, method) &&
            !(patches && patches_cover(patches, method.module, method.token)))
            continue;
        batch->modules[i] = batch->modules[kept];
        batch->methods[i] = batch->methods[kept];
        batch->modules[kept] = method.module;
        batch->methods[kept++] = method.token;
    }
    return kept;
}

static hresult recompile_as_it_was(const struct batch *batch, uint32_t count)
{
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < count; i++)
        find(batch->modules[i], batch->methods[i], false)->awaits_own_il = true;
    pthread_mutex_unlock(&lock);
    return count > 0 ? recompile(batch, count) : HR_OK;
}

/* The batch is reordered. */
static hresult revert(const struct batch *batch)
{
    struct patches patches = {0};
    struct method_defs inliners = {0};
    vendor_inliners_list(&inliners);
    uint32_t kept = sort_out_kept(batch, &inliners, &patches);
    patches_free(&patches);
    const struct batch rest = {batch->count - kept, batch->modules + kept, batch->methods + kept};
    hresult result = recompile_as_it_was(batch, kept);
    if (hr_succeeded(result) && rest.count > 0)
        result = RUNTIME_CALL(RequestRevert, rest.count, rest.modules, rest.methods, NULL);
    /* The chained profiler may have asked for one of them meanwhile. */
    kept = hr_succeeded(result) ? sort_out_kept(&rest, &inliners, NULL) : 0;
    vector_free(&inliners);
    return kept > 0 ? recompile_as_it_was(&rest, kept) : result;
}

static hresult install(const struct batch *batch)
{
    struct method_defs late = {0};
    hresult result = inliner_requests_send(batch->count, batch->modules, batch->methods, &late);
    FOR_EACH (inliner, &late)
        if (!rejit_add_inliner(inliner->module, inliner->token))
            result = HR_FAIL;
    vector_free(&late);
    return result;
}

static hresult request(enum step step, const struct batch *batch)
{
    switch (step) {
    case STEP_INSTALL:
        return install(batch);
    case STEP_RECOMPILE:
        /* A revert would bring back code that may have inlined a method that is still probed, so
         * until the last probe goes, the original IL is compiled afresh. */
        return recompile(batch, batch->count);
    default:
        return revert(batch);
    }
}

/* The runtime compiles the inliners of a method that is installed too. */
static void prepare_stack_checks(enum step step, const struct batch *batch)
{
    if (step == STEP_ANY || batch->count == 0 || !runtime_prepare_thread_for_loading())
        return;
    struct VECTOR(struct probed_body) bodies = {0};
    struct copies copies = {0};
    for (uint32_t i = 0; i < batch->count; i++) {
        const struct probed_body body = {batch->modules[i], batch->methods[i], 0};
        if (step == STEP_RECOMPILE)
            checked_methods_prepare(body.module, body.token);
        else
            vector_add(&bodies, body);
    }
    inliners_list(bodies.at, bodies.count, &copies);
    for (size_t i = 0; i < copies.count; i++)
        if (copies.at[i].token)
            checked_methods_prepare(copies.at[i].module, copies.at[i].token);
    vector_free(&bodies);
    vector_free(&copies);
}

static bool carry_out(enum step step, struct error *err)
{
    struct batch batch;
    if (!take_batch(step, &batch))
        return error_out_of_memory(err);
    prepare_stack_checks(step, &batch);
    hresult result = batch.count > 0 ? request(step, &batch) : HR_OK;
    free(batch.modules);
    if (result == HR_COMPILATION_STUCK)
        return error_set(
            err, ERR_UNSUPPORTED,
            "the JIT is in the middle of inlining one of the methods, and .NET 8 could "
            "crash if it were recompiled now; try again in a moment");
    return hr_succeeded(result) ||
           error_set(err, ERR_UNSUPPORTED,
                     "the runtime refused to recompile the methods (0x%08x); it may be shutting "
                     "down, or running under a debugger or with hot reload",
                     (unsigned)result);
}

static void forget_all(void)
{
    pthread_mutex_lock(&lock);
    holds_mask = false;
    entry_count = 0;
    asked_count = 0;
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        while (buckets[i]) {
            struct entry *entry = buckets[i];
            buckets[i] = entry->next;
            free(entry);
        }
    }
    pthread_mutex_unlock(&lock);
}

bool rejit_reconcile(struct error *err)
{
    if (hooked_count == 0 && holds_hook_masks)
        release_hook_masks();
    /* An installation can leave inliners to recompile. */
    if (wanted_count > 0)
        return carry_out(STEP_RECOMPILE, err) && carry_out(STEP_INSTALL, err) &&
               carry_out(STEP_RECOMPILE, err);
    if (!holds_mask)
        return true;
    /* The runtime takes no revert once the mask bit is off. */
    if (!carry_out(STEP_ANY, err))
        return false;
    forget_all();
    release_mask();
    return true;
}

bool rejit_ask_revert(runtime_module_id module, uint32_t method)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = find(module, method, false);
    bool is_ours = entry && !entry->is_reverted && (!entry->il || entry->il->bypassed);
    if (is_ours && !entry->revert_is_asked) {
        entry->revert_is_asked = true;
        asked_count++;
    }
    pthread_mutex_unlock(&lock);
    return is_ours;
}

bool rejit_revert_is_asked(void)
{
    return asked_count > 0;
}

static bool batch_has(const struct batch *batch, runtime_module_id module, uint32_t method)
{
    for (uint32_t i = 0; i < batch->count; i++)
        if (batch->modules[i] == module && batch->methods[i] == method)
            return true;
    return false;
}

static void take_bypassable(void *context, const struct replacement *replacement)
{
    if (replacement->bypassed)
        writer_bytes(context, &replacement, sizeof(void *));
}

/* The original code of the batch's methods has no probe, nor have its copies of other methods. */
static void report_bypassed(const struct batch *batch)
{
    struct writer list = {0};
    struct VECTOR(struct probed_body) bodies = {0};
    struct copies copies = {0};
    rejit_visit_wanted(take_bypassable, &list);
    const struct replacement **wanted = (const struct replacement **)list.data;
    for (uint32_t row = 0; row < list.size / sizeof(void *); row++) {
        const struct probed_body body = {wanted[row]->module->runtime_id, wanted[row]->method, row};
        if (batch_has(batch, body.module, body.token))
            wanted[row]->bypassed(wanted[row]->owner, false);
        else
            vector_add(&bodies, body);
    }
    inliners_list(bodies.at, bodies.count, &copies);
    const struct copy *found = copies.at;
    for (size_t i = 0; i < copies.count; i++)
        if (batch_has(batch, found[i].module, found[i].token))
            wanted[found[i].row]->bypassed(wanted[found[i].row]->owner, true);
    writer_free(&list);
    vector_free(&bodies);
    vector_free(&copies);
}

void rejit_revert_asked(void)
{
    struct batch batch;
    if (asked_count == 0 || !take_batch(STEP_REVERT, &batch))
        return;
    bool is_done = hr_succeeded(revert(&batch));
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < batch.count; i++) {
        struct entry *entry = find(batch.modules[i], batch.methods[i], false);
        entry->revert_is_asked = false;
        entry->is_reverted = is_done;
    }
    asked_count -= batch.count;
    pthread_mutex_unlock(&lock);
    report_bypassed(&batch);
    free(batch.modules);
}

static hresult hand_over(const struct rewritten *il, struct function_control *control)
{
    hresult result =
        control->vtbl->SetILFunctionBody(control, (uint32_t)il->body.size, il->body.data);
    if (!hr_succeeded(result) || il->map_count == 0)
        return result;
    return control->vtbl->SetILInstrumentedCodeMap(control, (uint32_t)il->map_count, il->map);
}

const struct method_context *rejit_hooked_method(runtime_module_id module, uint32_t method)
{
    pthread_mutex_lock(&lock);
    const struct entry *entry = find(module, method, false);
    const struct method_context *context = entry && entry->hooks ? entry->hooks->hooked : NULL;
    pthread_mutex_unlock(&lock);
    return context;
}

bool rejit_is_in_use(void)
{
    pthread_mutex_lock(&lock);
    bool is_in_use = holds_mask;
    pthread_mutex_unlock(&lock);
    return is_in_use;
}

/* With the lock. A check of the stack is of no use once nothing can be reverted. */
static const struct rewritten *il_of(const struct entry *entry)
{
    if (!entry || entry->awaits_own_il || wanted_count == 0)
        return NULL;
    const struct replacement *wanted = entry->il ? entry->il : entry->hooks;
    return wanted ? &wanted->il : checked_methods_il(entry->module, entry->method);
}

bool rejit_has_il(runtime_module_id module, uint32_t method)
{
    pthread_mutex_lock(&lock);
    bool has_il = il_of(find(module, method, false));
    pthread_mutex_unlock(&lock);
    return has_il;
}

/* Given no IL, the runtime compiles the original. */
hresult rejit_provide_il(runtime_module_id module, uint32_t method,
                         struct function_control *control)
{
    /* The id of a module that can be unloaded must not be kept for a later revert. */
    if (!runtime_module_is_permanent(module))
        return HR_OK;
    pthread_mutex_lock(&lock);
    struct entry *entry = find(module, method, holds_mask);
    const struct rewritten *il = il_of(entry);
    if (entry) {
        entry->is_reverted &= entry->awaits_own_il;
        entry->awaits_own_il = false;
    }
    hresult result = il ? hand_over(il, control) : HR_OK;
    pthread_mutex_unlock(&lock);
    return result;
}

void rejit_report_error(runtime_module_id module, uint32_t method, hresult status)
{
    pthread_mutex_lock(&lock);
    const struct entry *entry = find(module, method, false);
    const struct replacement none = {0};
    const struct replacement failed[] = {entry && entry->il ? *entry->il : none,
                                         entry && entry->hooks ? *entry->hooks : none};
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < COUNT_OF(failed); i++)
        if (failed[i].rejected)
            failed[i].rejected(failed[i].owner, status);
}
