#include "profiler/runtime/modules.h"

#include "profiler/os/stall_guard.h"
#include "profiler/runtime/runtime.h"
#include "profiler/runtime/vendor_methods.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/pe.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/type_index.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_PATH_UNITS = 4096,
    BUCKET_COUNT = 509,
    LOCK_RETRY_US = 50,
};

struct owned_module {
    struct module module; /* first, so that the two convert */
    struct module **listed_at;
    struct owned_module *next_by_id, *next_by_runtime_id;
    struct pe pe;
    struct metadata metadata;
    struct type_index type_index;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pthread_t lock_holder;
static uint32_t lock_depth, pin_count, waiting_unloads;
static _Atomic int64_t unloads_wait_since_ns; /* or 0 */
static struct module *first, **list_end = &first;
static struct owned_module *by_id[BUCKET_COUNT], *by_runtime_id[BUCKET_COUNT];
static struct module *_Atomic core;
static uint32_t last_id;

static void take_lock(void)
{
    int64_t step_ns = stall_guard_deadline_ns();
    if (step_ns == INT64_MAX) {
        pthread_mutex_lock(&lock);
        return;
    }
    while (pthread_mutex_trylock(&lock) != 0) {
        clock_nap(LOCK_RETRY_US * NS_PER_US);
        if (clock_monotonic_ns() < step_ns)
            continue;
        stall_guard_step(false);
        step_ns = stall_guard_deadline_ns();
    }
}

bool modules_try_lock(void)
{
    if (lock_holder != pthread_self() && pthread_mutex_trylock(&lock) != 0)
        return false;
    lock_holder = pthread_self();
    lock_depth++;
    return true;
}

void modules_lock(void)
{
    if (lock_holder != pthread_self()) {
        take_lock();
        lock_holder = pthread_self();
    }
    lock_depth++;
}

void modules_unlock(void)
{
    if (--lock_depth > 0)
        return;
    lock_holder = 0;
    pthread_mutex_unlock(&lock);
}

/* Needs the lock, once. */
static void await_zero(const uint32_t *count)
{
    while (*count > 0) {
        modules_unlock();
        clock_nap(NS_PER_MS);
        modules_lock();
    }
}

static bool is_pinned_for_long;

void modules_pin(void)
{
    modules_lock();
    if (!is_pinned_for_long)
        await_zero(&waiting_unloads);
    pin_count++;
    modules_unlock();
}

void modules_pin_for_long(void)
{
    modules_lock();
    await_zero(&waiting_unloads);
    pin_count++;
    is_pinned_for_long = true;
    modules_unlock();
}

void modules_unpin_after_long(void)
{
    modules_lock();
    pin_count--;
    is_pinned_for_long = false;
    modules_unlock();
}

void modules_unpin(void)
{
    modules_lock();
    pin_count--;
    modules_unlock();
}

void modules_await_unpinned(void)
{
    if (waiting_unloads++ == 0)
        unloads_wait_since_ns = clock_monotonic_ns();
    await_zero(&pin_count);
    if (--waiting_unloads == 0)
        unloads_wait_since_ns = 0;
}

bool modules_unload_has_waited(uint32_t most_ms)
{
    int64_t since_ns = unloads_wait_since_ns;
    return since_ns && clock_monotonic_ns() - since_ns > most_ms * NS_PER_MS;
}

bool module_is_microsofts(const struct module *module)
{
    return starts_with(module->name, "System.") || starts_with(module->name, "Microsoft.");
}

static struct reader body_at(const void *context, uint32_t rva)
{
    const struct module *module = context;
    return pe_reader_at(module->pe, module->base, rva);
}

static bool read_image(struct owned_module *owned)
{
    struct module *module = &owned->module;
    struct error ignored;
    struct reader bytes;
    struct assembly_row assembly;
    if (!pe_parse(&owned->pe, module->base, PE_HEADERS_BYTES, module->mapped ? PE_MAPPED : PE_FLAT,
                  &ignored) ||
        !pe_find_metadata(&owned->pe, module->base, &bytes, &ignored) ||
        !metadata_open(&owned->metadata, bytes.next, bytes.left, &ignored) ||
        !metadata_mvid(&owned->metadata) || !metadata_assembly(&owned->metadata, &assembly))
        return false;
    owned->metadata.type_index = &owned->type_index;
    owned->metadata.bodies = (struct method_bodies){body_at, module};
    module->pe = &owned->pe;
    module->metadata = &owned->metadata;
    module->name = assembly.name;
    return true;
}

static char *path_from_utf16(const uint16_t *units, uint32_t length_with_zero)
{
    if (length_with_zero < 2 || length_with_zero > MAX_PATH_UNITS || units[0] != '/')
        return NULL;
    struct writer text = {0};
    utf8_from_utf16(&text, units, length_with_zero);
    char *path = text.failed ? NULL : strdup((const char *)text.data);
    writer_free(&text);
    return path;
}

static struct owned_module *describe(runtime_module_id runtime_id)
{
    static uint16_t path[MAX_PATH_UNITS]; /* under the lock */
    const uint8_t *base = NULL;
    uint32_t length = 0, flags = 0;
    uintptr_t assembly = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetModuleInfo2, runtime_id, &base, MAX_PATH_UNITS, &length, path,
                                   &assembly, &flags)) ||
        !base || flags & RUNTIME_MODULE_DYNAMIC)
        return NULL;

    struct owned_module *owned = calloc(1, sizeof *owned);
    if (!owned)
        return NULL;
    owned->module = (struct module){.runtime_id = runtime_id,
                                    .collectible = flags & RUNTIME_MODULE_COLLECTIBLE,
                                    .mapped = !(flags & RUNTIME_MODULE_FLAT_LAYOUT),
                                    .base = base};
    if (!read_image(owned)) {
        free(owned);
        return NULL;
    }
    owned->module.id = ++last_id;
    owned->module.path = flags & RUNTIME_MODULE_DISK ? path_from_utf16(path, length) : NULL;
    return owned;
}

/* These give the link that points at the module, or else the null link that ends its bucket. */

static struct owned_module **link_by_runtime_id(runtime_module_id runtime_id)
{
    struct owned_module **link = &by_runtime_id[runtime_id % BUCKET_COUNT];
    while (*link && (*link)->module.runtime_id != runtime_id)
        link = &(*link)->next_by_runtime_id;
    return link;
}

static struct owned_module **link_by_id(uint32_t id)
{
    struct owned_module **link = &by_id[id % BUCKET_COUNT];
    while (*link && (*link)->module.id != id)
        link = &(*link)->next_by_id;
    return link;
}

static struct module *add(struct owned_module *owned)
{
    struct module *module = &owned->module;
    *link_by_runtime_id(module->runtime_id) = owned;
    *link_by_id(module->id) = owned;
    owned->listed_at = list_end;
    *list_end = module;
    list_end = &module->next;
    if (!core && strcmp(module->name, "System.Private.CoreLib") == 0)
        core = module;
    return module;
}

struct module *modules_known(runtime_module_id runtime_id)
{
    return (struct module *)*link_by_runtime_id(runtime_id);
}

struct module *modules_from_runtime_id(runtime_module_id runtime_id)
{
    struct module *known = modules_known(runtime_id);
    struct owned_module *described = known ? NULL : describe(runtime_id);
    return described ? add(described) : known;
}

struct module *modules_from_id(uint32_t id)
{
    return (struct module *)*link_by_id(id);
}

/* The runtime stops listing a module before it reports the unload, and that report waits for our
 * lock, so every id here is valid. */
struct module *modules_refresh(void)
{
    struct module_enum *loaded = NULL;
    if (!hr_succeeded(RUNTIME_CALL(EnumModules, &loaded)))
        return first;
    runtime_module_id runtime_id;
    uint32_t fetched = 0;
    while (hr_succeeded(loaded->vtbl->Next(loaded, 1, &runtime_id, &fetched)) && fetched == 1)
        modules_from_runtime_id(runtime_id);
    com_release(loaded);
    return first;
}

static bool is_collectible(runtime_module_id runtime_id)
{
    const uint8_t *base;
    uint32_t length, flags = 0;
    uintptr_t assembly;
    RUNTIME_CALL(GetModuleInfo2, runtime_id, &base, 0, &length, NULL, &assembly, &flags);
    return flags & RUNTIME_MODULE_COLLECTIBLE;
}

bool modules_any_collectible(void)
{
    struct module_enum *loaded = NULL;
    runtime_module_id runtime_id;
    uint32_t fetched = 0;
    modules_lock();
    bool found = !hr_succeeded(RUNTIME_CALL(EnumModules, &loaded));
    while (!found && hr_succeeded(loaded->vtbl->Next(loaded, 1, &runtime_id, &fetched)) &&
           fetched == 1)
        found = is_collectible(runtime_id);
    modules_unlock();
    com_release(loaded);
    return found;
}

void modules_forget(struct module *module)
{
    struct owned_module *owned = (struct owned_module *)module;
    *link_by_runtime_id(module->runtime_id) = owned->next_by_runtime_id;
    *link_by_id(module->id) = owned->next_by_id;
    *owned->listed_at = module->next;
    if (module->next)
        ((struct owned_module *)module->next)->listed_at = owned->listed_at;
    else
        list_end = owned->listed_at;
    type_index_free(&owned->type_index);
    free(module->path);
    free(owned);
}

void modules_forget_collectible(void)
{
    await_zero(&waiting_unloads); /* each has a module in hand */
    for (struct module *module = first, *next; module; module = next) {
        next = module->next;
        if (module->collectible)
            modules_forget(module);
    }
}

void modules_forget_all(void)
{
    core = NULL;
    while (first)
        modules_forget(first);
}

struct module *modules_core(void)
{
    return core;
}

struct reader module_method_body(const struct module *module, uint32_t method)
{
    const uint8_t *header = NULL;
    uint32_t size = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetILFunctionBody, module->runtime_id, method, &header, &size)))
        return (struct reader){.failed = true};
    /* A chained profiler's IL has other offsets than the PDB, and tokens that the file lacks. */
    const struct vendor_method *state =
        vendor_methods_lock((struct method_def){module->runtime_id, method}, false);
    if (state && state->first_body) {
        header = state->first_body;
        size = state->first_body_size;
    }
    vendor_methods_unlock();
    return reader_of(header, size);
}
