#include "profiler/kinds/heap/secret_paths.h"

#include "profiler/runtime/internals/clr_private.h"
#include "profiler/values/reading/resolve.h"

enum {
    MAX_HOLDERS = 6 /* a collection takes up to three of them */
};

/* The reference may lie in a struct that the object has in place. */
static bool is_in_secret_field(const struct layout *layout, uint32_t offset)
{
    for (const struct member *field = layout->fields; field < layout->fields + layout->field_count;
         field++)
        if (field->type && offset - field->offset < field->type->size &&
            (field->secrecy == SECRET_ALWAYS || field->type->kind == LAYOUT_REDACTED ||
             is_in_secret_field(field->type, offset - field->offset)))
            return true;
    return false;
}

/* A path does not say in which field of an array's structs the reference lies. */
static bool has_secret_field(const struct layout *layout)
{
    for (uint32_t i = 0; layout && i < layout->field_count; i++)
        if (layout->fields[i].secrecy == SECRET_ALWAYS || has_secret_field(layout->fields[i].type))
            return true;
    return false;
}

/* What a delegate calls, or what waits for a task, is no part of that. Kestrel reaches its requests
 * through a field `_userToken`, for one. */
static bool only_leads_on(const struct layout *holder)
{
    static struct field_name of_delegate = {.name = "_methodPtr"},
                             of_task = {.name = "m_stateFlags"};
    return layout_field(holder, &of_delegate) || layout_field(holder, &of_task);
}

enum verdict secret_paths_judge(const struct heap_snapshot *snapshot, uint32_t node)
{
    struct census *census = snapshot->census;
    enum verdict verdict = VERDICT_NO;
    for (int i = 0; i < MAX_HOLDERS; i++) {
        const struct census_node *link = &census->nodes[census->nodes[node].parent];
        if (link->parent == CENSUS_NONE)
            return link->label >= ROOT_FIRST_FIELD && verdict == VERDICT_NO &&
                           snapshot->roots.fields.at[link->label - ROOT_FIRST_FIELD].is_secret
                       ? VERDICT_YES
                       : verdict;
        node = link->parent;
        if (link->label == CENSUS_ATTACHED)
            continue;
        class_id id = census->types[census->nodes[node].label].id;
        const struct layout *holder = lookup_find(&layouts_by_class, id);
        if (!holder) {
            findings_note_lack(&census->findings, id);
            verdict = VERDICT_WAIT;
        } else if (holder->kind == LAYOUT_REDACTED ||
                   (link->label == 0
                        ? has_secret_field(holder->element)
                        : is_in_secret_field(holder, link->label - OBJECT_FIELDS_OFFSET))) {
            return verdict == VERDICT_WAIT ? verdict : VERDICT_YES;
        } else if (only_leads_on(holder)) {
            break;
        }
    }
    return verdict;
}
