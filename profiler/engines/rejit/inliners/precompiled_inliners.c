#include "profiler/engines/rejit/inliners/precompiled_inliners.h"

#include "profiler/engines/rejit/binding/assemblies.h"
#include "profiler/engines/rejit/binding/deployment.h"
#include "profiler/runtime/modules.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

struct inlining {
    struct method_def inlinee, inliner;
};

/* What one assembly's precompiled code has inlined, in the order of by_inlinee. */
struct inlinings {
    bool is_whole;
    size_t count;
    struct inlining at[];
};

struct reading {
    const struct assembly *owner;
    uint32_t own_reference_count;
    struct metadata manifest;
    struct writer list; /* struct inlinings */
};

static const char *name_of(const struct reading *reading, uint32_t number)
{
    if (number <= reading->own_reference_count)
        return metadata_name(reading->owner->metadata, token_of(TABLE_ASSEMBLY_REF, number));
    /* The number after the last AssemblyRef stands for the manifest itself. */
    return metadata_name(&reading->manifest,
                         token_of(TABLE_ASSEMBLY_REF, number - reading->own_reference_count - 1));
}

/* Goes through the loaded assemblies that a number may stand for, starting after NULL. */
static const struct assembly *next_meant(const struct reading *reading, uint32_t number,
                                         const struct assembly *previous)
{
    if (number == 0)
        return previous ? NULL : reading->owner;
    const char *name = name_of(reading, number);
    const struct assembly *at = previous ? previous->next : assemblies_first();
    while (at && !(at->module && strcasecmp(at->name, name) == 0))
        at = at->next;
    return at;
}

static void take(void *context, struct ready_to_run_method inlinee,
                 struct ready_to_run_method inliner)
{
    struct reading *reading = context;
    for (const struct assembly *of = NULL; (of = next_meant(reading, inlinee.assembly, of));) {
        for (const struct assembly *in = NULL; (in = next_meant(reading, inliner.assembly, in));) {
            const struct inlining inlining = {{of->module->runtime_id, inlinee.token},
                                              {in->module->runtime_id, inliner.token}};
            writer_bytes(&reading->list, &inlining, sizeof inlining);
        }
    }
}

static bool open_manifest(struct reading *reading, const struct ready_to_run *image)
{
    struct reader bytes = ready_to_run_section(image, R2R_MANIFEST_METADATA);
    struct error ignored;
    return !bytes.failed && metadata_open(&reading->manifest, bytes.next, bytes.left, &ignored);
}

static bool read_component(struct reading *reading, struct reader file)
{
    struct pe pe;
    struct ready_to_run composite, part;
    struct error ignored;
    if (file.failed || !pe_parse_native(&pe, file.next, file.left, PE_FLAT, &ignored) ||
        pe.size > file.left || !ready_to_run_open_composite(&composite, &pe, file.next) ||
        !open_manifest(reading, &composite))
        return false;
    struct token_range rows = metadata_all(&reading->manifest, TABLE_ASSEMBLY_REF);
    for (uint32_t row = rows.first; row < rows.end; row++)
        if (strcasecmp(metadata_name(&reading->manifest, row), reading->owner->name) == 0)
            return ready_to_run_open_component(&part, &composite, token_row(row)) &&
                   ready_to_run_visit_inlining(&part, take, reading);
    return false;
}

/* It lies beside the assembly, or with it inside a single-file app. -1 on failure. */
static int open_composite(const struct module *module, const char *file, uint64_t *offset)
{
    struct writer text = {0};
    const struct deployed *bundled = NULL;
    if (module->path) {
        int folder_length = (int)(strrchr(module->path, '/') - module->path);
        writer_format(&text, "%.*s/%s", folder_length, module->path, file);
    } else if (strrchr(file, '.')) {
        writer_bytes(&text, file, (size_t)(strrchr(file, '.') - file));
        bundled = deployment_find(writer_as_text(&text));
    }
    *offset = bundled ? bundled->offset : 0;
    const char *path = module->path ? writer_as_text(&text) : bundled ? bundled->path : "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    writer_free(&text);
    return fd;
}

/* Mapping the file adds no risk, as the app runs its code from a mapping too. */
static bool read_composite(struct reading *reading, const char *file)
{
    uint64_t offset;
    int fd = open_composite(reading->owner->module, file, &offset);
    if (fd < 0)
        return false;
    off_t size = lseek(fd, 0, SEEK_END);
    void *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    struct reader contents = reader_of(bytes, (size_t)size);
    reader_bytes(&contents, offset);
    bool is_whole = read_component(reading, contents);
    munmap(bytes, (size_t)size);
    return is_whole;
}

static int by_inlinee(const void *a, const void *b)
{
    const struct method_def *left = a, *right = b;
    if (left->module != right->module)
        return left->module < right->module ? -1 : 1;
    return COMPARE(left->token, right->token);
}

/* NULL when out of memory. */
static struct inlinings *read_inlinings(const struct assembly *owner)
{
    struct reading reading = {.owner = owner};
    struct reader composite = ready_to_run_section(&owner->image, R2R_OWNER_COMPOSITE);
    bool is_whole;
    writer_extend(&reading.list, sizeof(struct inlinings));
    if (composite.failed) {
        reading.own_reference_count = metadata_row_count(owner->metadata, TABLE_ASSEMBLY_REF);
        is_whole = (!owner->image.spans_assemblies || open_manifest(&reading, &owner->image)) &&
                   ready_to_run_visit_inlining(&owner->image, take, &reading);
    } else {
        is_whole = read_composite(&reading, reader_string(&composite));
    }
    if (reading.list.failed) {
        writer_free(&reading.list);
        return NULL;
    }
    struct inlinings *inlinings = (struct inlinings *)reading.list.data;
    inlinings->is_whole = is_whole;
    inlinings->count = (reading.list.size - sizeof *inlinings) / sizeof inlinings->at[0];
    qsort(inlinings->at, inlinings->count, sizeof inlinings->at[0], by_inlinee);
    return inlinings;
}

static void list_in(const struct inlinings *inlinings, struct method_def method,
                    struct method_defs *inliners)
{
    const struct inlining *at =
        bsearch(&method, inlinings->at, inlinings->count, sizeof *at, by_inlinee);
    while (at && at > inlinings->at && by_inlinee(at - 1, &method) == 0)
        at--;
    for (; at && at < inlinings->at + inlinings->count && by_inlinee(at, &method) == 0; at++)
        vector_add(inliners, at->inliner);
}

bool precompiled_inliners_list(struct method_def method, struct method_defs *inliners)
{
    bool is_whole = true;
    for (struct assembly *at = assemblies_first(); at; at = at->next) {
        if (!at->is_precompiled || at->module == modules_core() ||
            (at->module->runtime_id != method.module && !at->image.spans_assemblies))
            continue;
        if (!at->inlinings)
            at->inlinings = read_inlinings(at);
        if (at->inlinings)
            list_in(at->inlinings, method, inliners);
        /* Another assembly's unreadable table does not hold up all the rest of the app. */
        is_whole &=
            at->inlinings && (at->inlinings->is_whole || at->module->runtime_id != method.module);
    }
    return is_whole && !inliners->failed;
}
