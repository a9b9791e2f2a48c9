#include "agent/conditions/declared.h"

#include "profiler/shared/image/fsharp.h"
#include "profiler/shared/image/getters.h"
#include "profiler/shared/image/names.h"

enum {
    MAX_DEPTH = 16,  /* of arguments and bases: `class Node : List<Node>` has no end */
    MAX_TYPES = 500, /* for one question */
};

const struct declared declared_open = {.sort = SORT_OPEN, .name = "object"};
const struct declared declared_bool = {.sort = SORT_BOOL, .name = "bool"};
const struct declared declared_int = {.sort = SORT_NUMBER, .name = "int"};
const struct declared declared_char = {.sort = SORT_CHAR, .name = "char"};
const struct declared declared_string = {.sort = SORT_TEXT, .name = "string"};
const struct declared declared_duration = {.sort = SORT_DURATION, .name = "duration"};
const struct declared declared_type = {.sort = SORT_TYPE, .name = "type"};

/* What a token of one module resolves to. Finding that out takes a search, and reading members
 * takes requests to the app, so both are kept. */
struct type_class {
    struct defined_type defined; /* its token is 0 if no loaded module defines it */
    struct readable_members members;
};

/* Where a signature stands. */
struct setting {
    struct declarations *all;
    struct catalog_module *module;
    const struct metadata *md;
    const struct declared *owner; /* gives the type's generic arguments; may be NULL */
    uint32_t context;
    unsigned depth;
    unsigned *types_left;
};

void declarations_free(struct declarations *all)
{
    for (uint32_t i = 0; i < all->classes.count; i++)
        members_free(&((struct type_class *)numbering_value(&all->classes, i))->members);
    numbering_free(&all->classes);
    arena_free(&all->types);
}

static struct type_class *class_of(struct declarations *all, struct catalog_module *module,
                                   uint32_t token)
{
    const uint32_t key[] = {module->id, token};
    all->classes.value_bytes = sizeof(struct type_class);
    uint32_t count = all->classes.count,
             number = numbering_add(&all->classes, reader_of(key, sizeof key));
    if (number == NUMBERING_NONE)
        return NULL;
    struct type_class *class = numbering_value(&all->classes, number);
    if (number == count && !resolve_type(all->catalog, module, token, &class->defined))
        class->defined.token = 0;
    return class;
}

static const struct declared *of_signature(struct setting setting, struct reader signature);
static const struct declared *of_token(struct setting setting, uint32_t token);

static struct declared *make(const struct setting *setting, struct writer *name)
{
    struct arena *arena = &setting->all->types;
    struct declared *type = arena_allocate(arena, 1, sizeof *type);
    if (type)
        type->name = arena_copy(arena, name->data, name->size);
    writer_free(name);
    return type && type->name ? type : NULL;
}

static const struct declared *argument_at(const struct declared *type, uint32_t index)
{
    return index < type->argument_count ? type->arguments[index] : &declared_open;
}

static void become_known(struct declared *type, const struct known_type *known)
{
    const char *name = type->name;
    if (known->traits & KNOWN_NULLABLE) {
        *type = *argument_at(type, 0);
        type->name = name;
        type->nullable = true;
        return;
    }
    type->known = known;
    type->abstract &= known->sort == SORT_OBJECT;
    type->sort = known->sort;
    type->key = argument_at(type, 0);
    type->item = argument_at(type, known->sort == SORT_MAP);
    if (known->traits & KNOWN_SPAN && type->item->sort == SORT_CHAR)
        type->sort = SORT_TEXT;
}

static void inherit(struct setting setting, struct declared *type)
{
    const struct defined_type *defined = &type->definition->defined;
    struct type_row row;
    metadata_type(defined->md, defined->token, &row);
    type->abstract = row.flags & (TYPE_FLAG_INTERFACE | TYPE_FLAG_ABSTRACT);
    type->sort = row.flags & TYPE_FLAG_INTERFACE ? SORT_OPEN : SORT_OBJECT;
    if (metadata_type_is(defined->md, row.extends, "System", "Enum"))
        type->sort = SORT_ENUM;
    if (fsharp_is_union(defined->md, defined->token))
        type->sort = SORT_OPEN;
    if (metadata_find_attribute(defined->md, defined->token, COMPILER_SERVICES,
                                "InlineArrayAttribute", NULL) ||
        strstr(row.name, ">e__FixedBuffer")) {
        type->sort = SORT_LIST;
        type->item = &declared_open;
    }
    if (type->sort != SORT_OBJECT || !row.extends)
        return;

    setting.module = defined->module;
    setting.md = defined->md;
    setting.owner = type;
    setting.context = defined->token;
    const struct declared *base = of_token(setting, row.extends);
    if (base->sort == SORT_OPEN) {
        type->abstract |= !base->known;
        return;
    }
    type->base = base;
    type->known = base->known;
    type->sort = base->sort;
    type->key = base->key;
    type->item = base->item;
}

/* Whether a path can step into its fields and properties. */
static bool has_members(const struct known_type *known, const char *name)
{
    bool is_plain = known->sort == SORT_OPEN || known->sort == SORT_BOOL ||
                    known->sort == SORT_CHAR || known->sort == SORT_NUMBER ||
                    known->sort == SORT_TYPE;
    return known->members || (!is_plain && strcmp(name, "String") != 0);
}

/* `type` has its name and arguments. */
static void define(struct setting setting, struct declared *type, uint32_t token)
{
    struct type_row row;
    metadata_type(setting.md, token, &row);
    const struct known_type *known = known_type_named(row.namespace_name, row.name);
    struct type_class *class = !known || has_members(known, row.name)
                                   ? class_of(setting.all, setting.module, token)
                                   : NULL;
    if (class && class->defined.token) {
        type->definition = class;
        inherit(setting, type);
    }
    type->unloaded = !known && !type->definition;
    if (known)
        become_known(type, known);
}

static bool go_deeper(struct setting *setting)
{
    if (!setting->md || ++setting->depth > MAX_DEPTH || *setting->types_left == 0)
        return false;
    --*setting->types_left;
    return true;
}

static const struct declared *of_token(struct setting setting, uint32_t token)
{
    if (!go_deeper(&setting))
        return &declared_open;
    if (token_table(token) == TABLE_TYPE_SPEC)
        return of_signature(setting, metadata_signature(setting.md, token));
    struct writer name = {0};
    names_type_token(&name, setting.md, token, NAME_SHORT);
    struct declared *type = make(&setting, &name);
    if (!type)
        return &declared_open;
    define(setting, type, token);
    return type;
}

static void take_arguments(struct setting setting, struct declared *type, struct type_list list)
{
    const struct declared **arguments =
        arena_allocate(&setting.all->types, list.count, sizeof *arguments);
    for (uint32_t i = 0; arguments && i < list.count; i++)
        arguments[type->argument_count++] = of_signature(setting, signature_next_type(&list.types));
    type->arguments = arguments;
}

static enum sort sort_of_element(enum element element)
{
    if (element == ELEMENT_BOOLEAN)
        return SORT_BOOL;
    if (element == ELEMENT_CHAR)
        return SORT_CHAR;
    if (element == ELEMENT_STRING)
        return SORT_TEXT;
    if (element == ELEMENT_SZARRAY || element == ELEMENT_ARRAY)
        return SORT_LIST;
    bool is_number = (element >= ELEMENT_I1 && element <= ELEMENT_R8) || element == ELEMENT_I ||
                     element == ELEMENT_U || element == ELEMENT_PTR || element == ELEMENT_FNPTR;
    return is_number ? SORT_NUMBER : SORT_OPEN;
}

static const struct declared *of_signature(struct setting setting, struct reader signature)
{
    struct signature_type outer;
    if (!signature_decode_type(signature, &outer))
        return &declared_open;
    if (outer.element == ELEMENT_CLASS || outer.element == ELEMENT_VALUETYPE)
        return of_token(setting, outer.token);
    if (!go_deeper(&setting))
        return &declared_open;
    if (outer.element == ELEMENT_BYREF)
        return of_signature(setting, outer.inner);
    if (outer.element == ELEMENT_VAR && setting.owner &&
        outer.number < setting.owner->argument_count)
        return setting.owner->arguments[outer.number];

    struct writer name = {0};
    names_type(&name, setting.md, signature, setting.context, NAME_SHORT);
    struct declared *type = make(&setting, &name);
    if (!type)
        return &declared_open;
    type->sort = sort_of_element(outer.element);
    if (type->sort == SORT_LIST)
        type->item = of_signature(setting, outer.inner);
    if (outer.element == ELEMENT_GENERICINST) {
        take_arguments(setting, type, outer.arguments);
        define(setting, type, outer.token);
    }
    return type;
}

static struct setting setting_in(struct declarations *all, struct catalog_module *module,
                                 uint32_t context, unsigned *types_left)
{
    *types_left = MAX_TYPES;
    return (struct setting){.all = all,
                            .module = module,
                            .md = catalog_metadata(all->catalog, module, NULL),
                            .context = context,
                            .types_left = types_left};
}

const struct declared *declared_of_signature(struct declarations *all,
                                             struct catalog_module *module, struct reader signature,
                                             uint32_t context)
{
    unsigned types_left;
    return of_signature(setting_in(all, module, context, &types_left), signature);
}

const struct declared *declared_of_token(struct declarations *all, struct catalog_module *module,
                                         uint32_t token)
{
    unsigned types_left;
    return of_token(setting_in(all, module, token, &types_left), token);
}

const struct defined_type *declared_definition(const struct declared *type)
{
    return &type->definition->defined;
}

enum {
    MAX_GETTER_DEPTH = 6
};

struct body_source {
    struct catalog *catalog;
    struct catalog_module *module;
};

static struct reader read_body(const void *context, uint32_t method)
{
    const struct body_source *source = context;
    return catalog_method_body(source->catalog, source->module, method);
}

const struct readable_members *declared_members(struct declarations *all,
                                                const struct declared *type)
{
    struct type_class *class = type->definition;
    struct body_source source = {all->catalog, class->defined.module};
    if (!class->members.at &&
        !members_read(class->defined.md, class->defined.token, read_body, &source, &class->members))
        all->types.failed = true;
    return &class->members;
}

/* `depth` bounds getters that call each other. A virtual one may have a plain override. */
static bool can_follow(const struct body_source *source, const struct metadata *md, uint32_t getter,
                       int depth)
{
    struct getter_code code;
    struct method_row row;
    if (!metadata_method(md, getter, &row) || depth == 0 || !row.rva ||
        !getter_read(md, getter, read_body(source, getter), &code))
        return false;
    for (uint32_t i = 0; i < code.step_count; i++) {
        struct getter_operation read = code.steps[i].read;
        bool is_fixed = read.action >= GETTER_CALL && metadata_method(md, read.token, &row) &&
                        (read.action == GETTER_CALL || !members_can_be_overridden(row.flags));
        if (is_fixed && !can_follow(source, md, read.token, depth - 1))
            return false;
    }
    return true;
}

bool declared_can_follow(struct declarations *all, const struct declared *type, uint32_t getter)
{
    const struct defined_type *defined = declared_definition(type);
    return can_follow(&(struct body_source){all->catalog, defined->module}, defined->md, getter,
                      MAX_GETTER_DEPTH);
}

const struct declared *declared_of_member(struct declarations *all, const struct declared *type,
                                          uint32_t member)
{
    const struct defined_type *defined = declared_definition(type);
    uint32_t owner = metadata_owner(defined->md, member);
    struct method_signature getter;
    struct reader signature = metadata_signature(defined->md, member);
    if (!signature_field(signature, &getter.result) && !signature_method(signature, &getter))
        return &declared_open;
    unsigned types_left;
    struct setting setting = setting_in(all, defined->module, owner, &types_left);
    setting.owner = owner == defined->token ? type : NULL;
    return of_signature(setting, getter.result);
}
