#include "profiler/kinds/heap/secret_paths.h"

#include "profiler/runtime/internals/clr_private.h"
#include "profiler/values/reading/resolve.h"

enum {
    /* A collection takes up to three of them. With no limit, a field such as `_reloadToken` would
     * make a secret of half the heap. */
    MAX_HOLDERS = 6
};

/* What a delegate calls, or what waits for a task, is no part of that, but a task's result is.
 * Kestrel reaches its requests through a field `_userToken`, for one. */
static bool only_leads_on(const struct layout *holder, uint32_t offset)
{
    static struct field_name of_delegate = {.name = "_methodPtr"},
                             of_task = {.name = "m_stateFlags"}, its_result = {.name = "m_result"};
    if (!layout_field(holder, &of_task))
        return layout_field(holder, &of_delegate);
    const struct member *result = layout_field(holder, &its_result);
    return !result || offset - OBJECT_FIELDS_OFFSET - result->offset >= result->type->size;
}

/* Nothing is known of the holders on a path that was cut. */
static bool is_secret_root(const struct roots *roots, uint32_t label)
{
    return label == ROOT_TOO_DEEP ||
           (label >= ROOT_FIRST_FIELD && roots->fields.at[label - ROOT_FIRST_FIELD].is_secret);
}

enum verdict secret_paths_judge(const struct heap_snapshot *snapshot, uint32_t node)
{
    struct census *census = snapshot->census;
    bool is_secret = false, is_known = true;
    for (int i = 0; i < MAX_HOLDERS && !is_secret; i++) {
        const struct census_node *link = &census->nodes[census->nodes[node].parent];
        is_secret = census->nodes[node].is_hidden;
        if (link->parent == CENSUS_NONE) {
            is_secret |= is_secret_root(&snapshot->roots, link->label);
            break;
        }
        node = link->parent;
        if (link->label == CENSUS_ATTACHED)
            continue;
        struct census_type *type = &census->types[census->nodes[node].label];
        const struct layout *holder = lookup_find(&layouts_by_class, type->id);
        type->is_holder = true;
        is_secret |= holder && holder->kind == LAYOUT_REDACTED;
        is_known &= type->is_judged;
        if (!type->is_judged)
            findings_note_lack(&census->findings, type->id);
        if (holder && only_leads_on(holder, link->label))
            break;
    }
    return !is_known ? VERDICT_WAIT : is_secret ? VERDICT_YES : VERDICT_NO;
}
