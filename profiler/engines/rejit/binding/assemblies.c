#include "profiler/engines/rejit/binding/assemblies.h"

#include "profiler/engines/rejit/binding/deployment.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/modules.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/pe.h"
#include "profiler/shared/image/type_index.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum {
    MAX_FORWARDS = 16,
    MAX_METADATA_BYTES = 64 << 20,
    UNSPECIFIED_VERSION = 0xffff,
};

/* Where an AssemblyRef leads, or else what follows "the assembly A". */
struct bound {
    struct assembly *assembly;
    const char *obstacle;
};

struct owned_assembly {
    struct assembly assembly; /* first, so that the two convert */
    const struct deployed *file;
    void *bytes;
    struct metadata metadata;
    struct type_index type_index;
    /* By row, each made when it is first needed. */
    struct bound *references;
    struct definition *types;
    bool *type_marks, *member_marks;
};

static struct assembly *first;
static uint32_t user_count;

static struct owned_assembly *add(struct assembly assembly)
{
    struct owned_assembly *owned = calloc(1, sizeof *owned);
    if (owned) {
        owned->assembly = assembly;
        owned->assembly.next = first;
        first = &owned->assembly;
    }
    return owned;
}

static void add_loaded(const struct module *module)
{
    struct assembly loaded = {.name = module->name, .module = module, .metadata = module->metadata};
    loaded.is_precompiled = ready_to_run_open(&loaded.image, module->pe, module->base);
    add(loaded);
}

void assemblies_begin(void)
{
    user_count++;
}

struct assembly *assemblies_first(void)
{
    if (first)
        return first;
    modules_lock();
    for (const struct module *module = modules_refresh(); module; module = module->next)
        if (!module->collectible)
            add_loaded(module);
    modules_unlock();
    return first;
}

void assemblies_end(void)
{
    if (--user_count > 0)
        return;
    while (first) {
        struct owned_assembly *owned = (struct owned_assembly *)first;
        first = first->next;
        type_index_free(&owned->type_index);
        free(owned->assembly.inlinings);
        free(owned->bytes);
        free(owned->references);
        free(owned->types);
        free(owned->type_marks);
        free(owned->member_marks);
        free(owned);
    }
}

struct assembly *assemblies_of_module(uintptr_t runtime_id)
{
    struct assembly *assembly = assemblies_first();
    while (assembly && !(assembly->module && assembly->module->runtime_id == runtime_id))
        assembly = assembly->next;
    return assembly;
}

static bool read_range(int fd, uint64_t start, const struct pe *pe, struct pe_range range,
                       void *out)
{
    uint32_t offset;
    return pe_offset(pe, range, &offset) && lseek(fd, (off_t)(start + offset), SEEK_SET) >= 0 &&
           read(fd, out, range.size) == (ssize_t)range.size;
}

/* The metadata is copied: a mapping would kill the app if a deployment cut the file short. */
static void read_metadata(struct owned_assembly *owned, int fd)
{
    uint8_t headers[PE_HEADERS_BYTES], cli_header[PE_CLI_HEADER_BYTES];
    uint64_t start = owned->file->offset;
    ssize_t size = lseek(fd, (off_t)start, SEEK_SET) < 0 ? -1 : read(fd, headers, sizeof headers);
    struct pe pe;
    struct pe_cli cli;
    struct error ignored;
    if (size <= 0 || !pe_parse(&pe, headers, (size_t)size, PE_FLAT, &ignored) ||
        !read_range(fd, start, &pe, (struct pe_range){pe.cli_header.rva, sizeof cli_header},
                    cli_header) ||
        !pe_parse_cli(&cli, reader_of(cli_header, sizeof cli_header), &ignored) ||
        cli.metadata.size > MAX_METADATA_BYTES)
        return;
    owned->bytes = malloc(cli.metadata.size);
    if (!owned->bytes || !read_range(fd, start, &pe, cli.metadata, owned->bytes) ||
        !metadata_open(&owned->metadata, owned->bytes, cli.metadata.size, &ignored))
        return;
    owned->metadata.type_index = &owned->type_index;
    owned->assembly.metadata = &owned->metadata;
}

static bool is_loaded_from(const struct assembly *assembly, const struct deployed *file)
{
    const char *path = assembly->module ? assembly->module->path : NULL;
    return assembly->module && file && (path ? strcmp(path, file->path) == 0 : file->offset != 0);
}

/* NULL if it cannot be read. */
static struct assembly *open_deployed(const char *name, const struct deployed *file)
{
    struct owned_assembly *owned = NULL;
    for (struct assembly *at = first; at; at = at->next) {
        if (strcasecmp(at->name, name) == 0 && is_loaded_from(at, file))
            return at;
        if (((struct owned_assembly *)at)->file == file)
            owned = (struct owned_assembly *)at;
    }
    if (!owned && (owned = add((struct assembly){.name = name}))) {
        owned->file = file;
        int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd >= 0 && !file->is_compressed)
            read_metadata(owned, fd);
        if (fd >= 0)
            close(fd);
    }
    return owned && (owned->assembly.metadata || file->is_compressed) ? &owned->assembly : NULL;
}

static bool is_too_old(const struct assembly *assembly, const struct assembly_row *wanted)
{
    struct assembly_row found;
    if (!assembly->metadata || !metadata_assembly(assembly->metadata, &found))
        return false;
    for (size_t i = 0; i < COUNT_OF(found.version) && wanted->version[i] != UNSPECIFIED_VERSION;
         i++)
        if (found.version[i] != wanted->version[i])
            return found.version[i] < wanted->version[i];
    return false;
}

/* A plug-in's load context is the app's code, which usually looks in the plug-in's folder first.
 * Both parts of the answer are NULL if nothing of that name lies there. */
static struct bound bind_beside(const char *plugin, const char *name)
{
    struct writer text = {0};
    writer_format(&text, "%.*s/%s.dll", (int)(strrchr(plugin, '/') - plugin), plugin, name);
    const struct deployed file = {.path = writer_as_text(&text)};
    struct bound bound = {.assembly = first};
    while (bound.assembly && !is_loaded_from(bound.assembly, &file))
        bound.assembly = bound.assembly->next;
    const struct deployed *deployed = deployment_find(name);
    int fd = bound.assembly || (deployed && strcmp(deployed->path, file.path) == 0)
                 ? -1
                 : open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0) {
        bound.obstacle = " is not loaded yet, and only the app's own code knows where to find it";
        close(fd);
    }
    writer_free(&text);
    return bound;
}

/* The runtime's own note, which holds for every load context. It is only compared with known ids.
 */
static runtime_module_id bound_module(const struct module *from, uint32_t reference)
{
    uintptr_t table = peek_word(from->runtime_id + MODULE_BOUND_ASSEMBLIES_OFFSET);
    uint32_t count = (uint32_t)peek_word(from->runtime_id + MODULE_BOUND_ASSEMBLY_COUNT_OFFSET);
    return token_row(reference) < count ? peek_word(table + token_row(reference) * sizeof table)
                                        : 0;
}

static struct bound bind_reference(const struct assembly *from, uint32_t reference)
{
    struct assembly_row wanted;
    metadata_assembly_ref(from->metadata, reference, &wanted);
    const struct module *core = modules_core();
    struct bound bound = {0};
    if (strcmp(wanted.name, core->name) == 0)
        bound.assembly = assemblies_of_module(core->runtime_id);
    else if (from->module)
        bound.assembly = assemblies_of_module(bound_module(from->module, reference));
    if (bound.assembly && strcasecmp(bound.assembly->name, wanted.name) == 0)
        return bound;

    bound = (struct bound){0};
    if (from->module && from->module->path && !is_loaded_from(from, deployment_find(from->name)))
        bound = bind_beside(from->module->path, wanted.name);
    if (!bound.assembly && !bound.obstacle) {
        const struct deployed *file = deployment_find(wanted.name);
        bound.assembly = file ? open_deployed(wanted.name, file) : NULL;
        bound.obstacle = file ? " cannot be read" : " is not among those deployed with the app";
    }
    if (bound.assembly && is_too_old(bound.assembly, &wanted))
        return (struct bound){.obstacle = " is deployed in an older version than is asked for"};
    return bound;
}

static struct bound follow_reference(struct assembly *from, uint32_t reference)
{
    struct owned_assembly *owned = (struct owned_assembly *)from;
    if (!owned->references)
        owned->references = calloc(metadata_row_count(from->metadata, TABLE_ASSEMBLY_REF) + 1,
                                   sizeof *owned->references);
    if (!owned->references || !metadata_has(from->metadata, reference))
        return (struct bound){.obstacle = " could not be looked for"};
    struct bound *bound = &owned->references[token_row(reference)];
    if (!bound->assembly && !bound->obstacle)
        *bound = bind_reference(from, reference);
    return *bound;
}

static bool fail(struct writer *why, const char *assembly, const char *obstacle)
{
    if (why) {
        writer_text(why, "the assembly ");
        names_text(why, assembly, strlen(assembly));
        writer_text(why, obstacle);
    }
    return false;
}

static bool follow_type(struct assembly *from, uint32_t token, struct definition *out,
                        struct writer *why)
{
    struct assembly *at = from;
    uint32_t link = token;
    for (int i = 0; link && i < MAX_FORWARDS; i++) {
        struct type_row row = {.enclosing = link};
        for (int depth = 0; row.enclosing && depth < METADATA_MAX_NESTING; depth++)
            metadata_type(at->metadata, row.enclosing, &row);
        uint32_t scope = row.scope;
        if (token_table(scope) == TABLE_ASSEMBLY_REF) {
            struct bound bound = follow_reference(at, scope);
            if (!bound.assembly)
                return fail(why, metadata_name(at->metadata, scope), bound.obstacle);
            at = bound.assembly;
        }
        uint32_t found = at->metadata ? metadata_find_same_type(at->metadata, TABLE_TYPE_DEF,
                                                                from->metadata, token)
                                      : 0;
        if (found || !at->metadata) {
            *out = (struct definition){at, found};
            return true;
        }
        link = metadata_find_same_type(at->metadata, TABLE_EXPORTED_TYPE, from->metadata, token);
    }
    fail(why, at->name, " has no type ");
    if (why)
        names_type_token(why, from->metadata, token, NAME_FULL);
    return false;
}

bool assemblies_find_type(struct assembly *from, uint32_t token, struct definition *out,
                          struct writer *why)
{
    struct owned_assembly *owned = (struct owned_assembly *)from;
    *out = (struct definition){from, token};
    if (!metadata_has(from->metadata, token) || token_table(token) == TABLE_TYPE_SPEC)
        return fail(why, from->name, " has damaged metadata");
    if (token_table(token) != TABLE_TYPE_REF)
        return true;
    if (!owned->types)
        owned->types =
            calloc(metadata_row_count(from->metadata, TABLE_TYPE_REF) + 1, sizeof *owned->types);
    struct definition *known = owned->types ? &owned->types[token_row(token)] : NULL;
    if (known && known->assembly)
        *out = *known;
    else if (!follow_type(from, token, out, why))
        return false;
    else if (known)
        *known = *out;
    return true;
}

bool *assemblies_mark(struct assembly *assembly, uint32_t token)
{
    struct owned_assembly *owned = (struct owned_assembly *)assembly;
    enum table table = token_table(token);
    if ((table != TABLE_TYPE_DEF && table != TABLE_MEMBER_REF) ||
        !metadata_has(assembly->metadata, token))
        return NULL;
    bool **marks = table == TABLE_TYPE_DEF ? &owned->type_marks : &owned->member_marks;
    if (!*marks)
        *marks = calloc(metadata_row_count(assembly->metadata, table) + 1, sizeof **marks);
    return *marks ? &(*marks)[token_row(token)] : NULL;
}
