#include "profiler/binding/precompiled_inliners.h"

#include "profiler/binding/assemblies.h"
#include "profiler/image/ready_to_run.h"
#include "profiler/runtime/modules.h"

#include <stdlib.h>
#include <strings.h>

struct inlining {
    struct ready_to_run_method inlinee, inliner;
};

static void take(void *context, struct ready_to_run_method inlinee,
                 struct ready_to_run_method inliner)
{
    writer_bytes(context, &(struct inlining){inlinee, inliner}, sizeof(struct inlining));
}

static int by_inlinee(const void *a, const void *b)
{
    const struct inlining *left = a, *right = b;
    return (left->inlinee.token > right->inlinee.token) -
           (left->inlinee.token < right->inlinee.token);
}

static void read_table(struct assembly *assembly)
{
    struct writer *table = &assembly->inlinings;
    if (!ready_to_run_visit_inlining(&assembly->image, take, table))
        table->failed = true;
    if (table->size > 0)
        qsort(table->data, table->size / sizeof(struct inlining), sizeof(struct inlining),
              by_inlinee);
    assembly->has_inlinings = true;
}

static const char *name_of(const struct assembly *owner, uint32_t number)
{
    uint32_t own_count = metadata_row_count(owner->metadata, TABLE_ASSEMBLY_REF);
    if (number == 0)
        return owner->name;
    if (number <= own_count)
        return metadata_name(owner->metadata, token_of(TABLE_ASSEMBLY_REF, number));
    /* The number after the last AssemblyRef stands for the manifest itself. */
    struct reader bytes = ready_to_run_section(&owner->image, R2R_MANIFEST_METADATA);
    struct metadata manifest;
    struct error ignored;
    return !bytes.failed && metadata_open(&manifest, bytes.next, bytes.left, &ignored)
               ? metadata_name(&manifest, token_of(TABLE_ASSEMBLY_REF, number - own_count - 1))
               : "";
}

static bool is_meant(const struct assembly *owner, uint32_t number, const struct assembly *other)
{
    return number == 0 ? other == owner
                       : other->module && strcasecmp(name_of(owner, number), other->name) == 0;
}

static void list_in(const struct assembly *owner, struct definition method, struct writer *inliners)
{
    const struct inlining *all = (const struct inlining *)owner->inlinings.data;
    size_t count = owner->inlinings.size / sizeof *all, low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].inlinee.token < method.token)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < count && all[i].inlinee.token == method.token; i++) {
        if (!is_meant(owner, all[i].inlinee.assembly, method.assembly))
            continue;
        for (const struct assembly *at = assemblies_first(); at; at = at->next)
            if (is_meant(owner, all[i].inliner.assembly, at))
                writer_bytes(inliners,
                             &(struct method_def){at->module->runtime_id, all[i].inliner.token},
                             sizeof(struct method_def));
    }
}

bool precompiled_inliners_list(struct method_def method, struct writer *inliners)
{
    const struct definition inlinee = {assemblies_of_module(method.module), method.token};
    bool is_whole = true;
    for (struct assembly *at = assemblies_first(); inlinee.assembly && at; at = at->next) {
        if (!at->is_precompiled || at->module == modules_core() ||
            (at != inlinee.assembly && !at->image.spans_assemblies))
            continue;
        if (!at->has_inlinings)
            read_table(at);
        is_whole &= !at->inlinings.failed;
        list_in(at, inlinee, inliners);
    }
    return is_whole && !inliners->failed;
}
