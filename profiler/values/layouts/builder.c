#include "profiler/values/layouts/builder.h"

#include "profiler/shared/image/rows.h"
#include "profiler/values/layouts/catalog.h"
#include "profiler/values/layouts/fields.h"
#include "profiler/values/layouts/view_matching.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/resolve.h"

enum {
    MAX_STRUCT_NESTING = 64
};

static const struct layout too_deep = LAYOUT_OF_PROBLEM("its structs nest too deeply");

static const struct primitive {
    const char *name;
    const struct layout *layout;
} primitives[] = {
    {"Boolean", &layout_bool}, {"Char", &layout_char},     {"SByte", &layout_sbyte},
    {"Byte", &layout_byte},    {"Int16", &layout_short},   {"UInt16", &layout_ushort},
    {"Int32", &layout_int},    {"UInt32", &layout_uint},   {"Int64", &layout_long},
    {"UInt64", &layout_ulong}, {"IntPtr", &layout_long},   {"UIntPtr", &layout_ulong},
    {"Single", &layout_float}, {"Double", &layout_double}, {"String", &layout_string},
};

static const struct layout *built_in(const struct type *type)
{
    for (size_t i = 0; type->module == modules_core() && i < COUNT_OF(primitives); i++)
        if (type_is(type, "System", primitives[i].name))
            return primitives[i].layout;
    return NULL;
}

static void make_unreadable(struct draft *draft, struct layout *layout, const char *problem)
{
    *layout = (struct layout){.kind = LAYOUT_UNREADABLE,
                              .name = arena_copy_text(&draft->memory, problem)};
}

static void fill_array(struct draft *draft, struct layout *layout, const struct type *type)
{
    uint16_t stride = *(const uint16_t *)(type->id + METHOD_TABLE_COMPONENT_SIZE_OFFSET);
    uint32_t base_size = *(const uint32_t *)(type->id + METHOD_TABLE_BASE_SIZE_OFFSET);
    layout->kind = LAYOUT_LIST;
    layout->view = &view_of_array;
    layout->data_offset = base_size - OBJECT_OVERHEAD_BYTES;
    layout->element = draft_storage(draft, type->element);
    layout->is_bytes = layout->element == &layout_byte;
    if (layout->element->kind != LAYOUT_UNREADABLE && layout->element->size != stride)
        make_unreadable(draft, layout, "the size of its elements is not the one expected");
}

static void fill_enum(struct draft *draft, struct layout *layout, const struct type *type)
{
    const struct metadata *md = type->module->metadata;
    struct token_range fields = metadata_fields(md, type->token);
    struct enum_constant *constants =
        arena_allocate(&draft->memory, fields.end - fields.first, sizeof *constants);
    *layout = (struct layout){
        .kind = LAYOUT_ENUM,
        .name = layout->name,
        .size = layout->fields[0].type->size,
        .is_signed = layout->fields[0].type->is_signed,
        .is_flags = metadata_find_attribute(md, type->token, "System", "FlagsAttribute", NULL),
        .constants = constants};

    for (uint32_t field = fields.first; constants && field < fields.end; field++) {
        struct constant_row constant;
        uint64_t bits = 0;
        if (!metadata_constant(md, field, &constant))
            continue;
        reader_copy(&constant.value, &bits, layout->size);
        constants[layout->constant_count++] =
            (struct enum_constant){arena_copy_text(&draft->memory, metadata_name(md, field)),
                                   value_extend_bits(layout, &bits)};
    }
}

static bool is_enum(const struct layout *layout, const struct type *type)
{
    struct type_row row;
    return layout->field_count == 1 && layout->fields[0].type->kind >= LAYOUT_BOOL &&
           layout->fields[0].type->kind <= LAYOUT_INTEGER &&
           metadata_type(type->module->metadata, type->token, &row) &&
           metadata_type_is(type->module->metadata, row.extends, "System", "Enum");
}

/* An inline array or a fixed buffer declares its first element alone. */
static uint32_t inline_length(const struct layout *layout, const struct type *type)
{
    const struct metadata *md = type->module->metadata;
    struct reader arguments;
    if (layout->field_count != 1 || layout->fields[0].type->size == 0)
        return 0;
    uint32_t most = layout->size / layout->fields[0].type->size;
    if (metadata_find_attribute(md, type->token, COMPILER_SERVICES, "InlineArrayAttribute",
                                &arguments)) {
        uint32_t length = reader_u32(&arguments);
        return MIN_OF(length, most);
    }
    return strcmp(layout->fields[0].field_name, "FixedElementField") == 0 ? most : 0;
}

static bool fill_special_struct(struct draft *draft, struct layout *layout, const struct type *type)
{
    if (type->storage != STORED_IN_PLACE || !type->module)
        return false;
    if (is_enum(layout, type)) {
        fill_enum(draft, layout, type);
        return true;
    }
    layout->inline_length = inline_length(layout, type);
    if (layout->inline_length == 0)
        return false;
    layout->kind = LAYOUT_LIST;
    layout->view = &view_of_inline_array;
    layout->element = layout->fields[0].type;
    layout->member_count = layout->name_count = 0;
    return true;
}

static void fill(struct draft *draft, struct layout *layout, const struct type *type)
{
    struct lineage lineage;
    layout->kind = LAYOUT_OBJECT;
    layout->name = arena_copy_text(&draft->memory, type->name);
    if (type->problem)
        make_unreadable(draft, layout, type->problem);
    else if (type->element)
        fill_array(draft, layout, type);
    else if (!fields_fill(draft, layout, type, &lineage))
        make_unreadable(draft, layout, "the runtime does not say where its fields lie");
    else if (!fill_special_struct(draft, layout, type))
        view_apply(draft, layout, &lineage);
}

static const struct layout *publish(struct draft *draft, uint64_t key, struct layout *layout)
{
    layout->id = catalog_next_id();
    layout->collectible = draft->collectible;
    draft->memory.failed |= draft->builder->scratch.failed;
    if (!draft->memory.failed && !catalog_define(layout))
        draft->memory.failed = true;
    return catalog_publish(&layouts_by_class, key, layout, &draft->memory, draft->collectible)
               ? layout
               : NULL;
}

static const struct layout *find_or_build(struct builder *builder, uint64_t key,
                                          const struct type *type)
{
    const struct layout *known = lookup_find(&layouts_by_class, key);
    if (known)
        return known;
    struct draft draft = {builder, .collectible = type->collectible || type->problem};
    known = built_in(type);
    if (known)
        return catalog_publish(&layouts_by_class, key, known, &draft.memory, false) ? known : NULL;
    if (builder->depth == MAX_STRUCT_NESTING)
        return &too_deep;

    struct layout *layout = arena_allocate(&draft.memory, 1, sizeof *layout);
    if (!layout)
        return NULL;
    builder->depth++;
    fill(&draft, layout, type);
    builder->depth--;
    return publish(&draft, key, layout);
}

/* Structs that differ only in reference type arguments share an id, but not a name. */
static uint64_t key_of_struct(const struct type *type)
{
    uint64_t key = type->id;
    for (const char *next = type->name; !type->exact && *next; next++)
        key = lookup_mix(key, (uint8_t)*next);
    return key;
}

static const struct layout *own_storage(struct draft *draft, const struct type *type)
{
    struct layout *layout = arena_allocate(&draft->memory, 1, sizeof *layout);
    if (layout && type->storage == STORED_AS_BYREF)
        *layout = (struct layout){.kind = LAYOUT_BYREF,
                                  .resolve = resolve_byref,
                                  .size = sizeof(void *),
                                  .name = "ref",
                                  .element = draft_storage(draft, type->element)};
    else if (layout)
        make_unreadable(draft, layout, type->problem);
    return layout;
}

const struct layout *draft_storage(struct draft *draft, const struct type *type)
{
    if (type->storage == STORED_BY_REFERENCE)
        return &layout_reference;
    if (type->storage == STORED_AS_POINTER)
        return &layout_pointer;
    const struct layout *layout = type->storage == STORED_IN_PLACE
                                      ? find_or_build(draft->builder, key_of_struct(type), type)
                                      : own_storage(draft, type);
    draft->memory.failed |= !layout;
    draft->collectible |= layout && layout->collectible;
    return layout ? layout : &layout_unfamiliar;
}

const struct layout *draft_enum(struct draft *draft, const struct layout *integer,
                                const struct type *owner, uint32_t constants)
{
    struct layout *layout = arena_allocate(&draft->memory, 1, sizeof *layout);
    const struct member stored = {.type = integer};
    if (!layout)
        return integer;
    *layout =
        (struct layout){.name = arena_copy_text(&draft->memory, owner->name), .fields = &stored};
    fill_enum(draft, layout, &(struct type){.module = owner->module, .token = constants});
    layout->id = catalog_next_id();
    layout->collectible = draft->collectible;
    draft->memory.failed |= !catalog_define(layout);
    return layout;
}

void builder_add_class(struct builder *builder, class_id id)
{
    find_or_build(builder, id, type_of_class(&builder->scratch, id));
}

void builder_add_type_name(struct builder *builder, uint64_t key, class_id id)
{
    if (lookup_find(&layouts_by_class, key))
        return;
    const struct type *type = type_of_class(&builder->scratch, id);
    struct draft draft = {builder, .collectible = type->collectible || type->problem};
    struct layout *layout = arena_allocate(&draft.memory, 1, sizeof *layout);
    if (!layout)
        return;
    if (type->problem)
        make_unreadable(&draft, layout, type->problem);
    else
        *layout = (struct layout){.kind = LAYOUT_TYPE,
                                  .name = arena_copy_text(&draft.memory, type->name)};
    publish(&draft, key, layout);
}

void builder_add_static(struct builder *builder, uint64_t key, class_id id, uint32_t field)
{
    if (lookup_find(&layouts_by_class, key))
        return;
    const struct type *owner = type_of_class(&builder->scratch, id);
    struct draft draft = {builder, .collectible = owner->collectible};
    struct layout *layout = owner->module ? arena_allocate(&draft.memory, 1, sizeof *layout) : NULL;
    if (!layout)
        return;
    *layout =
        (struct layout){.kind = LAYOUT_BYREF,
                        .element = draft_storage(&draft, fields_type_of(&draft, owner, field))};
    publish(&draft, key, layout);
}

void builder_add_copy(struct builder *builder, uint64_t key, const struct layout *model)
{
    if (lookup_find(&layouts_by_class, key))
        return;
    struct draft draft = {.builder = builder};
    struct layout *layout = arena_allocate(&draft.memory, 1, sizeof *layout);
    if (!layout)
        return;
    *layout = *model;
    publish(&draft, key, layout);
}
