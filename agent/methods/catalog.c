#include "agent/methods/catalog.h"

#include "agent/methods/framework.h"
#include "agent/methods/module_image.h"
#include "agent/methods/pdb_search.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/base/vector.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>

struct catalog {
    struct catalog_source source;
    struct symbol_options symbols;
    struct catalog_module **modules; /* by id, which is the order of loading */
    size_t count;
    atomic_uint keepers;
};

struct catalog *catalog_open(struct catalog_source source)
{
    struct catalog *catalog = calloc(1, sizeof *catalog);
    if (catalog)
        catalog->source = source;
    return catalog;
}

static void free_module(struct catalog_module *module)
{
    if (!module)
        return;
    catalog_trim_module(module);
    free(module->name);
    free(module);
}

void catalog_close(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->count; i++)
        free_module(catalog->modules[i]);
    free(catalog->modules);
    free(catalog);
}

void catalog_set_symbol_options(struct catalog *catalog, struct symbol_options options)
{
    catalog->symbols = options;
}

const struct symbol_options *catalog_symbol_options(const struct catalog *catalog)
{
    return &catalog->symbols;
}

static struct catalog_module *new_module(const struct module_info *info)
{
    struct catalog_module *module = malloc(sizeof *module);
    char *name = strdup(info->name);
    if (!module || !name) {
        free(module);
        free(name);
        return NULL;
    }
    utf8_repair(name);
    *module = (struct catalog_module){
        .id = info->id,
        .flags = info->flags,
        .name = name,
        .framework = framework_has_assembly(name),
        .core_library = strcmp(name, CORE_LIBRARY_NAME) == 0,
    };
    memcpy(module->mvid, info->mvid, MVID_BYTES);
    return module;
}

static int compare_infos(const void *a, const void *b)
{
    uint32_t first = ((const struct module_info *)a)->id;
    uint32_t second = ((const struct module_info *)b)->id;
    return COMPARE(first, second);
}

/* Keeps the modules that are still loaded, adds the new and frees the rest. */
static bool merge(struct catalog *catalog, struct module_info *infos, size_t info_count)
{
    struct catalog_module **merged = calloc(info_count + 1, sizeof *merged);
    if (!merged)
        return false;
    if (info_count > 0)
        qsort(infos, info_count, sizeof *infos, compare_infos);
    size_t old = 0, count = 0;
    bool complete = true;
    for (size_t i = 0; i < info_count; i++) {
        if (i > 0 && infos[i].id == infos[i - 1].id)
            continue;
        while (old < catalog->count && catalog->modules[old]->id < infos[i].id)
            free_module(catalog->modules[old++]);
        bool known = old < catalog->count && catalog->modules[old]->id == infos[i].id;
        merged[count] = known ? catalog->modules[old++] : new_module(&infos[i]);
        if (merged[count])
            count++;
        else
            complete = false;
    }
    while (old < catalog->count)
        free_module(catalog->modules[old++]);
    free(catalog->modules);
    catalog->modules = merged;
    catalog->count = count;
    return complete;
}

static bool take_list(struct catalog *catalog, struct reader list, struct error *err)
{
    struct VECTOR(struct module_info) infos = {0};
    bool taken = true;
    while (taken && list.left > 0) {
        struct module_info info;
        taken = module_info_read(&list, &info) ||
                error_set(err, ERR_INTERNAL, "the profiler sent a malformed list of modules");
        vector_add(&infos, info);
    }
    if (taken && (infos.failed || !merge(catalog, infos.at, infos.count)))
        taken = error_out_of_memory(err);
    vector_free(&infos);
    return taken;
}

bool catalog_refresh(struct catalog *catalog, struct error *err)
{
    struct message answer = MESSAGE_EMPTY;
    bool refreshed = catalog->source.ask(catalog->source.context, MESSAGE_LIST_MODULES,
                                         reader_of("", 0), &answer, err) &&
                     take_list(catalog, writer_contents(&answer.payload), err);
    message_clear(&answer);
    return refreshed;
}

void catalog_trim_module(struct catalog_module *module)
{
    module_image_close(module->image);
    module->image = NULL;
}

void catalog_begin_keeping(struct catalog *catalog)
{
    catalog->keepers++;
}

void catalog_end_keeping(struct catalog *catalog)
{
    catalog->keepers--;
}

void catalog_keep(struct catalog_module *module)
{
    if (module->image)
        module->image->kept = true;
}

void catalog_trim(struct catalog *catalog)
{
    size_t room = catalog->keepers > 0 ? CATALOG_MAX_KEPT_BYTES : 0;
    for (size_t i = 0; i < catalog->count; i++) {
        const struct module_image *image = catalog->modules[i]->image;
        if (!image)
            continue;
        size_t size = image->metadata_bytes.size + (image->pdb ? pdb_size(image->pdb) : 0);
        if (image->kept && size <= room)
            room -= size;
        else
            catalog_trim_module(catalog->modules[i]);
    }
}

size_t catalog_count(const struct catalog *catalog)
{
    return catalog->count;
}

struct catalog_module *catalog_at(const struct catalog *catalog, size_t index)
{
    return catalog->modules[index];
}

static int compare_id(const void *key, const void *entry)
{
    uint32_t id = *(const uint32_t *)key, other = (*(struct catalog_module *const *)entry)->id;
    return COMPARE(id, other);
}

struct catalog_module *catalog_find(const struct catalog *catalog, uint32_t id)
{
    if (catalog->count == 0)
        return NULL;
    struct catalog_module **found =
        bsearch(&id, catalog->modules, catalog->count, sizeof *catalog->modules, compare_id);
    return found ? *found : NULL;
}

/* The runtime binds assembly names without regard to case. */
struct catalog_module *catalog_find_named(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->count; i++)
        if (strcasecmp(catalog->modules[i]->name, name) == 0)
            return catalog->modules[i];
    return NULL;
}

struct catalog_module *catalog_core_library(const struct catalog *catalog)
{
    return catalog_find_named(catalog, CORE_LIBRARY_NAME);
}

const struct metadata *catalog_metadata(struct catalog *catalog, struct catalog_module *module,
                                        struct error *err)
{
    struct error ignored;
    if (!module->image)
        module->image = module_image_open(catalog->source, module, err ? err : &ignored);
    return module->image ? &module->image->metadata : NULL;
}

struct method_index *catalog_method_index(struct catalog_module *module)
{
    return &module->image->method_index;
}

const struct metadata *catalog_metadata_of(struct catalog *catalog, struct method_ref method)
{
    struct catalog_module *module = catalog_find(catalog, method.module_id);
    return module ? catalog_metadata(catalog, module, NULL) : NULL;
}

static uint32_t entry_module_id(const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        if (!catalog->modules[i]->framework)
            return catalog->modules[i]->id;
    return PDB_BESIDE_PROGRAM;
}

const struct pdb *catalog_pdb(struct catalog *catalog, struct catalog_module *module,
                              struct error *err)
{
    if (catalog->symbols.disabled) {
        error_set(err, ERR_UNSUPPORTED, "the agent runs with --no-symbols");
        return NULL;
    }
    if (!catalog_metadata(catalog, module, err))
        return NULL;
    struct module_image *image = module->image;
    if (!image->pdb && !*image->no_pdb.detail)
        image->pdb = pdb_search(image, entry_module_id(catalog), &catalog->symbols, &image->no_pdb);
    if (!image->pdb)
        error_set(err, image->no_pdb.kind, "%s", image->no_pdb.detail);
    return image->pdb;
}

struct reader catalog_method_body(struct catalog *catalog, struct catalog_module *module,
                                  uint32_t method)
{
    const struct metadata *md = catalog_metadata(catalog, module, NULL);
    uint32_t rva = md && token_table(method) == TABLE_METHOD_DEF
                       ? metadata_cell(md, method, COL_METHOD_RVA)
                       : 0;
    return rva ? md->bodies.at(md->bodies.context, rva) : (struct reader){.failed = true};
}
