#include "profiler/stacks/image_guard.h"

#include "profiler/os/proc_files.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/vector.h"
#include "profiler/shared/image/pe.h"
#include "profiler/shared/image/rows.h"
#include "profiler/stacks/managed_code.h"

#include <stdatomic.h>

enum {
    /* A search that finds nothing is not repeated for this many times as long as it took. */
    REST_FACTOR = 100,
};

/* A module, or else any mapped file: a composite image holds the code of many modules, and is not
 * one itself. */
struct image {
    uintptr_t start, size;
    const struct module *module;
    bool may_hold_code;
    uintptr_t lowest_prepared; /* UINTPTR_MAX while none is known */
    int64_t next_search_ns;
};

static _Atomic bool is_current;
static struct VECTOR(struct image) images; /* modules first */

static void add_image(uintptr_t start, uintptr_t size, const struct module *module, bool has_code)
{
    const struct image image = {start, size, module, has_code, UINTPTR_MAX, 0};
    vector_add(&images, image);
}

/* The runtime runs no precompiled code of a collectible module. */
static void add_modules(void)
{
    modules_lock();
    for (const struct module *module = modules_refresh(); module; module = module->next)
        if (!module->collectible)
            add_image((uintptr_t)module->base, module->pe->size, module, module->mapped);
    modules_unlock();
}

static uintptr_t take_hex(const char **text)
{
    uintptr_t number = 0;
    for (char digit; (digit = *(*text)++) >= '0';)
        number = number << 4 | (uintptr_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return number;
}

/* A line is "START-END rwxp OFFSET DEVICE INODE PATH", as in proc(5). */
static void add_mapping(const char *line)
{
    const char *path = strchr(line, '/');
    if (!path || strstr(path, "/memfd:doublemapper"))
        return;
    uintptr_t start = take_hex(&line), end = take_hex(&line);
    add_image(start, end - start, NULL, line[2] == 'x');
}

static void list_images(void)
{
    vector_cut(&images, 0);
    add_modules();
    proc_files_each_line("/proc/self/maps", add_mapping);
}

/* These calls only look things up: they load and compile nothing. */
static void search_module(const struct module *module, struct image *image, uintptr_t address)
{
    struct token_range methods = metadata_all(module->metadata, TABLE_METHOD_DEF);
    for (uint32_t token = methods.first; token < methods.end && image->lowest_prepared > address;
         token++) {
        function_id function = 0;
        if (!hr_succeeded(RUNTIME_CALL(GetFunctionFromToken, module->runtime_id, token, &function)))
            continue;
        struct addresses versions = managed_code_versions(function, 0);
        for (size_t i = 0; i < versions.count; i++)
            if (versions.at[i] - image->start < image->size)
                image->lowest_prepared = MIN_OF(image->lowest_prepared, versions.at[i]);
    }
}

static void search(struct image *image, uintptr_t address)
{
    int64_t begin_ns = clock_monotonic_ns();
    if (!image->may_hold_code || begin_ns < image->next_search_ns)
        return;
    for (size_t i = 0; i < images.count; i++) {
        const struct module *module = images.at[i].module;
        if (module && (!image->module || image->module == module))
            search_module(module, image, address);
    }
    if (image->lowest_prepared > address)
        image->next_search_ns = begin_ns + (clock_monotonic_ns() - begin_ns) * REST_FACTOR;
}

bool image_guard_allows(uintptr_t address)
{
    if (!atomic_exchange(&is_current, true) || images.failed)
        list_images();
    for (size_t i = 0; i < images.count; i++) {
        struct image *image = &images.at[i];
        if (address - image->start >= image->size)
            continue;
        if (address < image->lowest_prepared)
            search(image, address);
        return address >= image->lowest_prepared;
    }
    return !images.failed;
}

void image_guard_stop(void)
{
    vector_free(&images);
    is_current = false;
}

void image_guard_module_loaded(void)
{
    is_current = false;
}
