#include "profiler/values/layouts/view_matching.h"

#include "profiler/runtime/internals/self_checks.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/members.h"
#include "profiler/shared/image/rows.h"
#include "profiler/values/layouts/hidden_types.h"
#include "profiler/values/layouts/property_names.h"
#include "profiler/values/layouts/unions.h"

/* An app's DbContext has fields of its own, and a provider's connection only more innards. */
static void finish_service(const struct view_draft *draft)
{
    bool is_context =
        type_is(draft->lineage->types[draft->level], "Microsoft.EntityFrameworkCore", "DbContext");
    view_show_fields(draft, is_context ? draft->level : 0);
}

static const struct view *find_view(const struct builder *builder, const struct type *type)
{
    static const struct view of_service = {"", "", LAYOUT_OBJECT, .finish = finish_service};
    if (!type->module)
        return NULL;
    const char *name = metadata_name(type->module->metadata, type->token);
    const char *namespace_name = type_namespace(type);
    for (const struct view *const *list = builder->views; *list; list++)
        for (const struct view *view = *list; view->name; view++)
            if (strcmp(view->name, name) == 0 && strcmp(view->namespace_name, namespace_name) == 0)
                return view;
    return hidden_types_is_service(type) ? &of_service : NULL;
}

static bool has_type(const struct layout *type, enum field_type expected)
{
    bool is_integer = type->kind == LAYOUT_INTEGER || type->kind == LAYOUT_ENUM;
    switch (expected) {
    case FIELD_REFERENCE:
    case FIELD_UNLABELLED:
        return type == &layout_reference;
    case FIELD_BYREF:
        return type->kind == LAYOUT_BYREF;
    case FIELD_INTEGER:
        return is_integer || type == &layout_bool;
    case FIELD_INT32:
        return is_integer && type->size == sizeof(int32_t);
    case FIELD_INT64:
        return is_integer && type->size == sizeof(int64_t);
    default:
        return true;
    }
}

/* F# may add a line's number, as in tree@690. */
static bool is_named(const struct member *field, const char *name)
{
    return strcspn(field->field_name, "@") == strlen(name) && starts_with(field->field_name, name);
}

static bool find_parts(const struct layout *layout, const struct view *view, uint32_t first_field,
                       const struct member **parts)
{
    for (int part = 0; part < VIEW_MAX_PARTS; part++) {
        if (!view->parts[part].name)
            continue;
        uint32_t i = first_field;
        while (i < layout->field_count && !is_named(&layout->fields[i], view->parts[part].name))
            i++;
        if (i == layout->field_count || !has_type(layout->fields[i].type, view->parts[part].type))
            return false;
        parts[part] = &layout->fields[i];
        if (view->parts[part].type == FIELD_UNLABELLED)
            ((struct member *)parts[part])->secrecy = SECRET_ALWAYS;
    }
    return true;
}

static const struct member *make_summary(struct draft *draft, const struct view *view)
{
    struct member *members = arena_allocate(&draft->memory, view->summary_count, sizeof *members);
    for (uint32_t i = 0; members && i < view->summary_count; i++) {
        members[i] = view->summary[i];
        members[i].is_indirect = members[i].path;
        if (members[i].path)
            members[i].getter = property_names_path(draft, members[i].path);
    }
    return members;
}

/* A summary's names stand where the view's class begins, as overrides. One that is just its
 * property needs no name. Lengths are counted by the view. */
static void rename_members(struct draft *draft, struct layout *layout, uint32_t level)
{
    const struct view *view = layout->view;
    const struct member *summary = make_summary(draft, view);
    struct member_name *names =
        arena_allocate(&draft->memory, layout->name_count + view->summary_count, sizeof *names);
    if (!names || !summary)
        return;
    uint32_t count = 0, next = 0;
    while (next < layout->name_count && layout->names[next].level < level)
        names[count++] = layout->names[next++];
    for (const struct member *member = summary; member < summary + view->summary_count; member++)
        if (!member->path || strcmp(member->path, member->name) != 0)
            names[count++] = (struct member_name){member->name, member, .level = (uint8_t)level,
                                                  .is_virtual = true, .overrides = true};
    for (; next < layout->name_count; next++)
        if (view->kind == LAYOUT_OBJECT || !properties_is_length(layout->names[next].name))
            names[count++] = layout->names[next];
    for (uint32_t i = 0; i < count && view->trusts_subclasses; i++)
        if (properties_is_length(names[i].name))
            names[i].name = "";
    layout->names = names;
    layout->name_count = count;
    if (view->kind != LAYOUT_OBJECT || view->summary) {
        layout->members = summary;
        layout->member_count = view->summary_count - view->unshown_count;
    }
}

/* What a summary hides is hidden in its field too, where a path could reach it. */
static void guard_secrets(struct layout *layout)
{
    const struct view *view = layout->view;
    for (const struct member *shown = view->summary; shown < view->summary + view->summary_count;
         shown++) {
        const struct member_query query = {.name = shown->path};
        struct member *own = shown->path ? (struct member *)member_lookup(layout, &query) : NULL;
        if (!own || !own->field_name)
            continue;
        own->is_label |= shown->is_label;
        if (own->secrecy == SECRET_NEVER)
            own->secrecy = shown->secrecy;
    }
}

static bool subclass_replaces_items(const struct view *view, const struct lineage *lineage,
                                    uint32_t level)
{
    bool has_items = view->kind == LAYOUT_LIST || view->kind == LAYOUT_MAP ||
                     (view->kind == LAYOUT_WRAPPER && lineage->types[level]->module &&
                      members_declare_method(lineage->types[level]->module->metadata,
                                             lineage->types[level]->token, "GetEnumerator"));
    for (uint32_t i = 0; has_items && !view->is_abstract && !view->trusts_subclasses && i < level;
         i++)
        if (!lineage->types[i]->module ||
            members_replace_items(lineage->types[i]->module->metadata, lineage->types[i]->token))
            return true;
    return false;
}

static void make_absent(struct layout *layout, enum layout_kind kind, const char *reason)
{
    *layout = (struct layout){.kind = kind, .size = layout->size, .name = reason};
}

void view_apply(struct draft *draft, struct layout *layout, const struct lineage *lineage)
{
    if (hidden_types_holds_key(lineage)) {
        make_absent(layout, LAYOUT_REDACTED, "");
        return;
    }
    uint32_t level = 0;
    const struct view *view = NULL;
    while (level < lineage->count && !(view = find_view(draft->builder, lineage->types[level])))
        level++;
    if (!view)
        unions_apply(draft, layout, lineage);
    const struct member **parts =
        view ? arena_allocate(&draft->memory, VIEW_MAX_PARTS, sizeof *parts) : NULL;
    uint32_t first_field = view && !view->is_abstract ? lineage->first_field[level] : 0;
    if (!parts)
        return;
    bool has_parts = find_parts(layout, view, first_field, parts);
    if ((!has_parts && self_checks_version_is_tested()) ||
        subclass_replaces_items(view, lineage, level))
        return;
    /* Its fields are not shown in its place, since those of a map would escape redaction by key. */
    if (!has_parts || !self_checks_pass_for_type(view->namespace_name, view->name)) {
        make_absent(layout, LAYOUT_UNREADABLE, "this version of .NET stores it in an unknown way");
        return;
    }
    layout->view = view;
    layout->parts = parts;
    layout->kind = view->kind;
    layout->resolve = view->resolve;
    if (view->summary)
        guard_secrets(layout);
    rename_members(draft, layout, level);
    if (view->finish)
        view->finish(&(struct view_draft){draft, layout, lineage, level});
}

static bool is_shown(const struct layout *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->member_count; i++)
        if (strcmp(layout->members[i].name, name) == 0)
            return true;
    return false;
}

void view_show_fields(const struct view_draft *draft, uint32_t level_count)
{
    struct layout *layout = draft->layout;
    uint32_t count = draft->lineage->first_field[level_count];
    uint32_t kept = layout->view->summary_count - layout->view->unshown_count;
    struct member *members = arena_allocate(&draft->draft->memory, kept + count, sizeof *members);
    if (!members)
        return;
    for (uint32_t i = 0; i < kept; i++)
        members[i] = layout->members[i];
    layout->members = members;
    layout->member_count = kept;
    for (const struct member *field = layout->fields; field < layout->fields + count; field++)
        if (!is_shown(layout, field->name))
            members[layout->member_count++] = *field;
}

const struct layout *view_second_layout(const struct view_draft *draft, struct layout second)
{
    struct layout *kept = arena_allocate(&draft->draft->memory, 1, sizeof *kept);
    if (kept) {
        *kept = second;
        kept->view = draft->layout->view;
        kept->parts = draft->layout->parts;
    }
    return kept;
}

const struct type *view_type_argument(const struct view_draft *draft)
{
    static const struct type none = {.storage = STORED_BY_REFERENCE, .name = "object"};
    const struct type_arguments *arguments = &draft->lineage->types[draft->level]->arguments;
    return arguments->count > 0 ? arguments->at[0] : &none;
}

const struct literal *view_literal(struct draft *draft, const char *text)
{
    size_t most_bytes = strlen(text) * sizeof(uint16_t);
    struct literal *literal = arena_allocate(&draft->memory, 1, sizeof *literal + most_bytes);
    if (literal) {
        struct writer units = writer_fixed(literal->units, most_bytes);
        utf16_from_utf8(&units, text);
        literal->length = (uint32_t)(units.size / sizeof(uint16_t));
    }
    return literal;
}
