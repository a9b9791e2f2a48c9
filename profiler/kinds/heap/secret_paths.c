#include "profiler/kinds/heap/secret_paths.h"

#include "profiler/heap/roots.h"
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

/* For the objects that the way's link leads to, by up to `demand` holders, and by none beyond the
 * way's node. */
static enum verdict judge_holders(struct census *census, struct census_fold way, bool is_hidden,
                                  uint8_t demand)
{
    bool is_secret = false, is_known = true;
    for (uint32_t link = way.link; demand-- > 0 && !is_secret;) {
        const uint32_t label = census->nodes[link].label;
        is_secret = is_hidden;
        if (census->nodes[link].parent == CENSUS_NONE) {
            /* Nothing is known of the holders on a path that was cut. */
            is_secret |= label == ROOT_TOO_DEEP;
            break;
        }
        struct census_node *holders = &census->nodes[census->nodes[link].parent];
        struct census_type *type = &census->types[holders->label];
        if (label != CENSUS_ATTACHED) {
            const struct layout *layout = lookup_find(&layouts_by_class, type->id);
            type->is_holder = true;
            is_known &= type->is_judged;
            if (!type->is_judged)
                findings_note_lack(&census->findings, type->id);
            if (layout && only_leads_on(layout, label))
                break;
        }
        if (census->nodes[link].parent == way.node)
            break;
        is_hidden = holders->is_hidden;
        holders->demand = MAX_OF(holders->demand, demand);
        link = holders->parent;
    }
    return !is_known ? VERDICT_WAIT : is_secret ? VERDICT_YES : VERDICT_NO;
}

enum verdict secret_paths_judge(struct census *census, uint32_t node)
{
    struct census_node *objects = &census->nodes[node];
    objects->demand = MAX_HOLDERS;
    return judge_holders(census, (struct census_fold){objects->parent, CENSUS_NONE},
                         objects->is_hidden, MAX_HOLDERS);
}

/* Each step up lowers the demand, so one pass for each demand finds all. */
bool secret_paths_judge_folds(struct census *census)
{
    bool is_known = true;
    for (uint8_t demand = MAX_HOLDERS; demand > 0; demand--) {
        for (uint32_t i = 0; i < census->fold_count; i++) {
            const struct census_node *node = &census->nodes[census->folds[i].node];
            if (node->demand == demand && !node->is_hidden)
                is_known &= judge_holders(census, census->folds[i], false, demand) != VERDICT_WAIT;
        }
    }
    return is_known;
}
