#include "agent/methods/inlined.h"

#include "agent/methods/frame.h"
#include "agent/methods/resolve.h"
#include "agent/symbols/pdb.h"
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/rows.h"

#include <string.h>

enum {
    MAX_BODIES = 100, /* below each of the caller's own calls */
    /* The JIT's own limit with a profile, unless a method asks to be inlined. */
    MAX_INLINED_BYTES = 1024,
};

struct search {
    struct catalog *catalog;
    struct method_ref callee;
    const char *callee_name;
    uint32_t start, end; /* of the caller's IL that is searched */
    uint32_t bodies_left;
    struct inlined_calls path;
    struct inlined_calls found; /* how all the ways begin */
    bool has_way, has_reached_callee;
    bool calls_delegate;
};

static bool is_same(struct method_ref a, struct method_ref b)
{
    return a.module_id == b.module_id && a.token == b.token;
}

/* Two calls along the same methods are one way, whose lines are then not known. */
static void note_way(struct search *search)
{
    struct inlined_calls *found = &search->found;
    if (!search->has_way)
        *found = search->path;
    search->has_way = true;
    uint32_t shared = 0;
    for (; shared < MIN_OF(found->count, search->path.count) &&
           is_same(found->at[shared].method, search->path.at[shared].method);
         shared++)
        if (found->at[shared].il_offset != search->path.at[shared].il_offset)
            found->at[shared].il_offset = FRAME_NO_OFFSET;
    found->count = shared;
}

static void reach_callee(struct search *search)
{
    search->has_reached_callee = true;
    note_way(search);
}

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name + (*name == '.'), '.');
    return dot ? dot + 1 : name;
}

static void search_method(struct search *search, struct method_ref method);

static void search_call(struct search *search, struct catalog_module *module,
                        const struct metadata *md, const struct il_instruction *instruction)
{
    uint32_t token = method_code_callee(md, instruction);
    const char *name = metadata_name(md, token);
    bool is_virtual_call = instruction->opcode == IL_CALLVIRT;
    search->calls_delegate |=
        instruction->opcode == IL_CALLI || (is_virtual_call && strcmp(name, "Invoke") == 0);
    bool has_its_name = token && strcmp(last_part(name), search->callee_name) == 0;
    struct method_ref target;
    struct method_row row;
    if (!token || !resolve_method(search->catalog, module, token, &target) ||
        !metadata_method(catalog_metadata_of(search->catalog, target), target.token, &row)) {
        if (has_its_name)
            reach_callee(search);
        return;
    }
    if (is_same(target, search->callee) ||
        (has_its_name && is_virtual_call && row.flags & METHOD_FLAG_VIRTUAL)) {
        reach_callee(search);
    } else if (row.rva && !(row.impl_flags & METHOD_IMPL_NO_INLINING) &&
               search->path.count < INLINED_MAX_DEPTH) {
        if (search->path.count == 0)
            search->bodies_left = MAX_BODIES;
        search->path.at[search->path.count++] = (struct call_place){target, FRAME_NO_OFFSET};
        search_method(search, target);
        search->path.count--;
    }
}

static void search_method(struct search *search, struct method_ref method)
{
    struct catalog_module *module = catalog_find(search->catalog, method.module_id);
    const struct metadata *md = catalog_metadata_of(search->catalog, method);
    if (search->has_way && search->found.count == 0)
        return;
    /* What is not searched could lead there too. */
    if (!md || search->bodies_left == 0) {
        note_way(search);
        return;
    }
    search->bodies_left--;
    catalog_keep(module);
    struct il_body body = method_code_read(md, method.token);
    uint32_t depth = search->path.count;
    bool is_too_large =
        depth > 0 && body.instruction_count > 0 &&
        body.instructions[body.instruction_count - 1].offset > MAX_INLINED_BYTES &&
        !(metadata_cell(md, method.token, COL_METHOD_IMPL_FLAGS) & METHOD_IMPL_AGGRESSIVE_INLINING);
    for (uint32_t i = 0; !is_too_large && i < body.instruction_count; i++) {
        const struct il_instruction *instruction = &body.instructions[i];
        if (depth > 0)
            search->path.at[depth - 1].il_offset = instruction->offset;
        if (depth > 0 ||
            (instruction->offset >= search->start && instruction->offset < search->end))
            search_call(search, module, md, instruction);
    }
    il_free(&body);
}

/* A frame's offset is that of its statement. With no PDB, any later call may be in it. */
static uint32_t end_of_statement(struct catalog *catalog, struct call_place caller)
{
    struct error ignored;
    const struct pdb *pdb =
        catalog_pdb(catalog, catalog_find(catalog, caller.method.module_id), &ignored);
    if (!pdb)
        return UINT32_MAX;
    for (struct sequence_points all = pdb_points(pdb, caller.method.token); pdb_next_point(&all);)
        if (all.point.il_offset > caller.il_offset)
            return all.point.il_offset;
    return UINT32_MAX;
}

/* Most frames are called by name, which is quick to see. */
static bool names_callee(const struct search *search, struct method_ref caller)
{
    const struct metadata *md = catalog_metadata_of(search->catalog, caller);
    struct il_body body = md ? method_code_read(md, caller.token) : (struct il_body){0};
    bool is_named = body.instruction_count == 0;
    for (uint32_t i = 0; !is_named && i < body.instruction_count; i++) {
        uint32_t token = method_code_callee(md, &body.instructions[i]);
        struct method_ref target;
        is_named = token && strcmp(last_part(metadata_name(md, token)), search->callee_name) == 0 &&
                   resolve_method(search->catalog, catalog_find(search->catalog, caller.module_id),
                                  token, &target) &&
                   is_same(target, search->callee);
    }
    il_free(&body);
    return is_named;
}

/* Delegates are made of an app's methods, and of a library's own lambdas and callbacks. */
static bool is_library_entry(struct catalog *catalog, struct method_ref method)
{
    const struct metadata *md = catalog_metadata_of(catalog, method);
    struct method_row row;
    struct type_row owner;
    return catalog_find(catalog, method.module_id)->framework &&
           metadata_method(md, method.token, &row) &&
           (row.flags & MEMBER_ACCESS_MASK) == MEMBER_ACCESS_PUBLIC &&
           !(row.flags & METHOD_FLAG_VIRTUAL) &&
           metadata_type(md, metadata_owner(md, method.token), &owner) &&
           (owner.flags & TYPE_VISIBILITY_MASK) == TYPE_VISIBILITY_PUBLIC;
}

struct inlined_calls inlined_between(struct catalog *catalog, struct call_place caller,
                                     struct method_ref callee)
{
    const struct metadata *md = catalog_metadata_of(catalog, callee);
    if (!md || !catalog_metadata_of(catalog, caller.method))
        return (struct inlined_calls){0};
    struct search search = {catalog, callee, last_part(metadata_name(md, callee.token)),
                            .end = UINT32_MAX, .bodies_left = MAX_BODIES};
    bool is_own = !catalog_find(catalog, caller.method.module_id)->framework;
    bool is_entry = is_library_entry(catalog, callee);
    if ((!is_own && !is_entry) || names_callee(&search, caller.method))
        return (struct inlined_calls){0};
    if (caller.il_offset != FRAME_NO_OFFSET) {
        search.start = caller.il_offset;
        search.end = end_of_statement(catalog, caller);
    }
    search_method(&search, caller.method);
    if (!search.has_reached_callee)
        return (struct inlined_calls){.is_indirect =
                                          is_entry && search.calls_delegate && !search.has_way};
    bool may_be_target =
        search.calls_delegate && !catalog_find(catalog, callee.module_id)->framework;
    return is_own && !may_be_target ? search.found : (struct inlined_calls){0};
}
