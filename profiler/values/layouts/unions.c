#include "profiler/values/layouts/unions.h"

#include "profiler/runtime/modules.h"
#include "profiler/runtime/types/types.h"
#include "profiler/shared/image/fsharp.h"
#include "profiler/shared/image/parameters.h"
#include "profiler/shared/image/rows.h"
#include "profiler/values/layouts/view_matching.h"
#include "profiler/values/reading/redaction.h"
#include "profiler/values/reading/view.h"

#include <string.h>
#include <strings.h>

/* They are the draft's own until it is published. */
static struct member *fields_of(const struct layout *layout)
{
    return (struct member *)layout->fields;
}

static struct member *field_named(const struct layout *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->field_count; i++)
        if (strcmp(layout->fields[i].field_name, name) == 0)
            return &fields_of(layout)[i];
    return NULL;
}

static void guard(struct member *member, const struct member *tag, uint64_t bits)
{
    member->is_indirect = true;
    member->guard = tag;
    member->guard_bits = bits;
}

/* F# */

static struct value resolve_to_tag(struct reading *reading, struct value value)
{
    (void)reading;
    const struct member *tag = &value.layout->fields[0];
    return (struct value){tag->type, value.address + tag->offset, value.trusted};
}

static struct value resolve_to_case(struct reading *reading, struct value value)
{
    (void)reading;
    return value_of_literal(value.layout->text);
}

static bool takes(const struct metadata *md, uint32_t method, const char *field)
{
    struct parameters list;
    struct parameter parameter;
    for (bool more = parameters_begin(&list, md, method);
         more && parameters_next(&list, &parameter);)
        if (strcasecmp(parameter.name + strspn(parameter.name, "_"), field + strspn(field, "_")) ==
            0)
            return true;
    return false;
}

/* A struct has the fields of all its cases. Those of one case are the parameters of its NewCase
 * method, and one that several cases share is always shown. */
static void guard_by_case(struct member *field, const struct member *tag, const struct type *type,
                          struct draft *draft)
{
    const struct metadata *md = type->module->metadata;
    const struct enum_constant *owner = NULL;
    for (uint32_t i = 0; i < tag->type->constant_count; i++) {
        struct writer name = {0};
        writer_format(&name, "New%s", tag->type->constants[i].name);
        uint32_t maker =
            metadata_find_method(md, type->token, arena_take_text(&draft->builder->scratch, &name));
        if (!maker || !takes(md, maker, field->field_name))
            continue;
        if (owner)
            return;
        owner = &tag->type->constants[i];
    }
    if (owner)
        guard(field, tag, owner->bits);
}

/* A union of few cases has no tag, and a subclass such as _Lost for each that has no fields. */
static void show_fsharp_union(struct draft *draft, struct layout *layout,
                              const struct lineage *lineage, uint32_t level)
{
    const struct type *type = lineage->types[level];
    const struct metadata *md = type->module->metadata;
    struct member *tag = field_named(layout, "_tag");
    uint32_t tags = metadata_find_type(md, TABLE_TYPE_DEF, type->token, "", "Tags");
    if (tag && tags && tag->type == &layout_int) {
        tag->type = draft_enum(draft, tag->type, type, tags);
        for (uint32_t i = 0; level == 0 && i < layout->field_count; i++)
            guard_by_case(&fields_of(layout)[i], tag, type, draft);
        if (layout->field_count == 1)
            layout->resolve = resolve_to_tag;
    } else if (level == 1 && layout->field_count == 0 &&
               lineage->types[0]->module == type->module) {
        const char *name = metadata_name(md, lineage->types[0]->token);
        layout->text = view_literal(draft, name + (name[0] == '_'));
        layout->resolve = resolve_to_case;
    }
    if (layout->resolve)
        layout->kind = LAYOUT_WRAPPER;
}

/* Protobuf */

/* The oneof `login` is the fields login_ and loginCase_. */
static const struct member *case_of_oneof(struct draft *draft, const struct layout *layout,
                                          const struct member *field)
{
    size_t length = strlen(field->field_name);
    if (field->type != &layout_reference || length == 0 || field->field_name[length - 1] != '_')
        return NULL;
    struct writer name = {0};
    writer_format(&name, "%.*sCase_", (int)length - 1, field->field_name);
    const struct member *tag =
        field_named(layout, arena_take_text(&draft->builder->scratch, &name));
    return tag && tag->type->kind == LAYOUT_ENUM ? tag : NULL;
}

/* Each case is a member under its own name, and the name of its property leads there too. */
static void add_cases(struct layout *layout, struct member *members, const struct type *type,
                      struct member *field, const struct member *tag)
{
    bool is_secret = field->secrecy == SECRET_ALWAYS;
    for (uint32_t i = 0; i < tag->type->constant_count; i++) {
        const struct enum_constant *constant = &tag->type->constants[i];
        if (constant->bits == 0)
            continue;
        struct member *member = &members[layout->member_count++];
        *member = (struct member){constant->name, field->type, .offset = field->offset};
        guard(member, tag, constant->bits);
        if ((is_secret || redaction_covers(constant->name, "")) &&
            !redaction_exempts(type->module->metadata, type->token, constant->name))
            member->secrecy = field->secrecy = SECRET_ALWAYS;
        for (uint32_t n = 0; n < layout->name_count; n++)
            if (strcmp(layout->names[n].name, constant->name) == 0)
                ((struct member_name *)layout->names)[n].member = member;
    }
}

static void show_message(struct draft *draft, struct layout *layout, const struct lineage *lineage)
{
    struct member *unknown = field_named(layout, "_unknownFields");
    size_t case_count = 0;
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const struct member *tag = case_of_oneof(draft, layout, &layout->fields[i]);
        case_count += tag ? tag->type->constant_count : 0;
    }
    struct member *members =
        unknown || case_count > 0
            ? arena_allocate(&draft->memory, layout->field_count + case_count, sizeof *members)
            : NULL;
    if (!members)
        return;
    layout->members = members;
    layout->member_count = 0;
    for (struct member *field = fields_of(layout); field < layout->fields + layout->field_count;
         field++) {
        const struct member *tag = case_of_oneof(draft, layout, field);
        field->optional = field == unknown || strcmp(field->field_name, "_extensions") == 0;
        if (tag)
            add_cases(layout, members, lineage->types[field->level], field, tag);
        else
            members[layout->member_count++] = *field;
    }
}

void unions_apply(struct draft *draft, struct layout *layout, const struct lineage *lineage)
{
    for (uint32_t level = 0; level < MIN_OF(lineage->count, 2); level++) {
        const struct type *type = lineage->types[level];
        if (type->module && fsharp_is_union(type->module->metadata, type->token)) {
            show_fsharp_union(draft, layout, lineage, level);
            return;
        }
    }
    show_message(draft, layout, lineage);
}
