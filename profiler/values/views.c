#include "profiler/values/views.h"

#include "profiler/base/unicode.h"
#include "profiler/image/rows.h"
#include "profiler/runtime/self_checks.h"

const struct view *const view_lists[] = {scalar_views,    text_views, list_views,
                                         map_views,       tree_views, summary_views,
                                         exception_views, http_views, NULL};

struct value view_first_part(struct reading *reading, struct value value)
{
    (void)reading;
    return view_stored(value, 0);
}

static const struct view *find_view(const struct type *type)
{
    struct type_row row, outermost;
    if (!type->module || !metadata_type(type->module->metadata, type->token, &row))
        return NULL;
    outermost = row;
    for (int i = 0; outermost.enclosing && i < METADATA_MAX_NESTING; i++)
        metadata_type(type->module->metadata, outermost.enclosing, &outermost);

    for (const struct view *const *list = view_lists; *list; list++)
        for (const struct view *view = *list; view->name; view++)
            if (strcmp(view->name, row.name) == 0 &&
                strcmp(view->namespace_name, outermost.namespace_name) == 0)
                return view;
    return NULL;
}

static bool has_type(const struct layout *type, enum field_type expected)
{
    bool is_integer = type->kind == LAYOUT_INTEGER || type->kind == LAYOUT_ENUM;
    switch (expected) {
    case FIELD_REFERENCE:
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

static bool find_parts(const struct layout *layout, const struct view *view, uint32_t first_field,
                       const struct member **parts)
{
    for (int part = 0; part < VIEW_MAX_PARTS && view->parts[part].name; part++) {
        uint32_t i = first_field;
        while (i < layout->field_count &&
               strcmp(layout->fields[i].field_name, view->parts[part].name) != 0)
            i++;
        if (i == layout->field_count || !has_type(layout->fields[i].type, view->parts[part].type))
            return false;
        parts[part] = &layout->fields[i];
    }
    return true;
}

/* What remains are the summary's names, and those of the fields that subclasses add. */
static void hide_innards(struct draft *draft, struct layout *layout, uint32_t first_hidden)
{
    const struct view *view = layout->view;
    struct member_name *names =
        arena_allocate(&draft->memory, layout->name_count + view->summary_count, sizeof *names);
    if (!names)
        return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < layout->name_count; i++)
        if (layout->names[i].member < layout->fields + first_hidden)
            names[count++] = layout->names[i];
    for (uint32_t i = 0; i < view->summary_count; i++)
        names[count++] = (struct member_name){view->summary[i].name, &view->summary[i]};
    layout->names = names;
    layout->name_count = count;
    layout->members = view->summary;
    layout->member_count = view->summary_count;
}

void views_apply(struct draft *draft, struct layout *layout, const struct lineage *lineage)
{
    uint32_t level = 0;
    const struct view *view = NULL;
    while (level < lineage->count && !(view = find_view(lineage->types[level])))
        level++;
    const struct member **parts =
        view ? arena_allocate(&draft->memory, VIEW_MAX_PARTS, sizeof *parts) : NULL;
    uint32_t first_field = view && !view->is_abstract ? lineage->first_field[level] : 0;
    if (!parts)
        return;
    bool has_parts = find_parts(layout, view, first_field, parts);
    if (!has_parts && self_checks_version_is_tested())
        return;
    /* Its fields are not shown in its place, since those of a map would escape redaction by key. */
    if (!has_parts || !self_checks_pass_for_type(view->namespace_name, view->name)) {
        *layout = (struct layout){.kind = LAYOUT_UNREADABLE,
                                  .size = layout->size,
                                  .name = "this version of .NET stores it in an unknown way"};
        return;
    }

    layout->view = view;
    layout->parts = parts;
    layout->kind = view->kind;
    layout->resolve = view->resolve;
    if (view->kind != LAYOUT_OBJECT || view->summary)
        hide_innards(draft, layout, first_field);
    if (view->finish)
        view->finish(&(struct view_draft){draft, layout, lineage, level});
}

const struct type *views_type_argument(const struct view_draft *draft)
{
    static const struct type none = {.storage = STORED_BY_REFERENCE, .name = "object"};
    const struct type_arguments *arguments = &draft->lineage->types[draft->level]->arguments;
    return arguments->count > 0 ? arguments->at[0] : &none;
}

const struct literal *views_literal(struct draft *draft, const char *text)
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
