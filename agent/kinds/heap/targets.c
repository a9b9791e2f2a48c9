#include "agent/kinds/heap/targets.h"

#include "agent/conditions/conditions.h"
#include "agent/methods/dotted_name.h"
#include "agent/support/nearest.h"
#include "profiler/shared/base/word_list.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/secrets/secret_fields.h"
#include "profiler/shared/wire/bytecode.h"

enum {
    FIELD_IS_CONSTANT = 0x40,
    FIELD_IS_IN_IMAGE = 0x100,
    TYPE_IS_INTERFACE = 0x20,
};

struct search;

/* Adds what the pattern means in one TypeDef, whose path is in search->name. */
typedef void type_visitor(struct search *search, uint32_t type);

struct search {
    struct heap_targets *targets;
    struct recording *recording;
    struct catalog *catalog;
    struct secret_names rules;
    type_visitor *visit;
    const char *what;

    /* Of one pattern. */
    const char *typed;
    struct span assembly, spelling, arguments;
    struct writer glob;
    bool is_array, has_wildcard;
    enum letter_case letter_case;
    size_t found;
    struct error obstacle; /* why a match was left out; its detail is "" for none */
    struct nearest nearest;
    struct writer nearest_name;

    struct catalog_module *module;
    const struct metadata *md;
    struct writer name;
};

void heap_targets_free(struct heap_targets *targets)
{
    arena_free(&targets->arena);
    vector_free(&targets->names);
    vector_free(&targets->roots);
    writer_free(&targets->sent);
}

static struct span span_in(struct writer *text)
{
    return span_of(writer_as_text(text));
}

/* A suggestion is judged by as many of its last parts as the pattern has. */
static bool matches_name(struct search *s)
{
    struct span name = span_in(&s->name);
    if (dotted_name_ends_with(span_in(&s->glob), name, s->letter_case))
        return true;
    const char *tail = name.text;
    for (struct span rest = name, glob = span_in(&s->glob); glob.length > 0 && rest.length > 0;) {
        span_take_last_part(&glob, ".");
        tail = span_take_last_part(&rest, ".").text;
    }
    if (!s->module->framework && !strchr(name.text, '<') && nearest_consider(&s->nearest, tail)) {
        writer_rewind(&s->nearest_name, 0);
        writer_text(&s->nearest_name, name.text);
        s->nearest.best = writer_as_text(&s->nearest_name);
    }
    return false;
}

/* False if it is there already. */
static bool add(struct search *s, struct heap_target target)
{
    struct heap_targets *targets = s->targets;
    const struct method_ref root = {s->module->id, s->is_array ? 0 : target.token};
    s->found++;
    FOR_EACH (known, &targets->roots)
        if (token_table(target.token) == TABLE_FIELD && memcmp(known, &root, sizeof root) == 0)
            return false;
    if (targets->roots.count > HEAP_MAX_TARGETS)
        return false;
    target.module_id = s->module->id;
    heap_target_write(&targets->sent, &target);
    vector_add(&targets->roots, root);
    return true;
}

static void leave_out(struct search *s, const char *reason)
{
    error_set(&s->obstacle, ERR_UNSUPPORTED, "%.300s %s", writer_as_text(&s->name), reason);
}

/* As C# spells it: "int", "List<T>". */
static bool is_defined_as(struct search *s, uint32_t type, struct span end)
{
    struct writer text = {0};
    names_type_token(&text, s->md, type, NAME_FULL);
    struct span name = span_in(&text);
    bool is_so = name.length >= end.length &&
                 memcmp(span_end(name) - end.length, end.text, end.length) == 0 &&
                 (name.length == end.length || *end.text == '<');
    writer_free(&text);
    return is_so;
}

static void add_type(struct search *s, uint32_t type)
{
    bool is_core = s->module->core_library;
    if (!matches_name(s) && !(is_core && is_defined_as(s, type, span_in(&s->glob))))
        return;
    const char *name = writer_as_text(&s->name);
    if (is_core &&
        word_list_has(s->is_array ? " System.Char System.Byte " : " System.String ", name)) {
        leave_out(s, s->is_array ? "arrays are not listed, since no name says which hold secrets"
                                 : "objects are not listed, since no name says which are secrets");
        s->obstacle.kind = ERR_INVALID;
        error_append(&s->obstacle, "; a `heap` capture shows what holds them");
    } else if (!s->is_array && metadata_cell(s->md, type, COL_TYPE_DEF_FLAGS) & TYPE_IS_INTERFACE) {
        leave_out(s, "is an interface; name a class that implements it");
    } else if (is_core && !s->is_array && word_list_has(" System.Object System.Array ", name)) {
        leave_out(s, "stands for strings and bytes too; a `heap` capture counts all types");
    } else {
        bool has_arguments = s->arguments.text && !is_defined_as(s, type, s->arguments);
        bool is_exact = !s->has_wildcard && (s->is_array || has_arguments);
        s->targets->has_type_arguments |= is_exact && has_arguments;
        add(s, (struct heap_target){.token = type,
                                    .flags = s->is_array ? TARGET_IS_ARRAY : 0,
                                    .name = is_exact ? s->spelling.text : ""});
    }
}

static void add_field(struct search *s, uint32_t type, uint32_t field, const char *own_name)
{
    struct token_range generics = metadata_generic_params(s->md, type);
    if (metadata_cell(s->md, field, COL_FIELD_FLAGS) & FIELD_IS_CONSTANT) {
        if (!s->has_wildcard)
            leave_out(s, "is a constant, so its value is in the source and in no field");
    } else if (s->module->flags & MODULE_COLLECTIBLE) {
        leave_out(s, "is in a collectible assembly, whose static fields cannot be read safely; "
                     "`objects` finds what it refers to by its type");
    } else if (generics.first < generics.end) {
        leave_out(s, "belongs to a generic class, whose static fields the runtime does not give; "
                     "`objects` finds what it refers to by its type");
    } else if (metadata_find_attribute(s->md, field, "System", "ThreadStaticAttribute", NULL)) {
        leave_out(s, "has a value for each thread; `objects` finds those by their type");
    } else if (add(s, (struct heap_target){.token = field,
                                           .flags = secret_fields_judge_static(&s->rules, s->md,
                                                                               field, own_name)})) {
        struct heap_targets *targets = s->targets;
        vector_add(&targets->names, arena_copy_text(&targets->arena, writer_as_text(&s->name)));
    }
}

/* The field of a property goes by its name, and no other that the compiler made is shown. */
static void add_fields(struct search *s, uint32_t type)
{
    const size_t path_size = s->name.size;
    struct token_range fields = metadata_fields(s->md, type);
    for (uint32_t field = fields.first; field < fields.end; field++) {
        uint32_t flags = metadata_cell(s->md, field, COL_FIELD_FLAGS);
        if ((flags & (MEMBER_FLAG_STATIC | FIELD_IS_IN_IMAGE)) != MEMBER_FLAG_STATIC)
            continue;
        struct span name = span_of(metadata_name(s->md, field));
        if (span_take_suffix(&name, ">k__BackingField"))
            span_take_prefix(&name, "<");
        writer_rewind(&s->name, path_size);
        writer_u8(&s->name, '.');
        names_text(&s->name, name.text, name.length);
        const char *whole = writer_as_text(&s->name);
        if (!s->name.failed && !strchr(whole, '<') && matches_name(s))
            add_field(s, type, field, whole + path_size + 1);
    }
}

static void search_modules(struct search *s, bool framework)
{
    for (size_t i = 0; i < catalog_count(s->catalog); i++) {
        s->module = catalog_at(s->catalog, i);
        if (s->module->framework != framework ||
            (s->assembly.text &&
             !dotted_name_matches(s->assembly, span_of(s->module->name), CASE_ANY)))
            continue;
        s->md = catalog_metadata(s->catalog, s->module, NULL);
        struct token_range types =
            s->md ? metadata_all(s->md, TABLE_TYPE_DEF) : (struct token_range){0};
        for (uint32_t type = types.first; type < types.end; type++) {
            writer_rewind(&s->name, 0);
            names_type_path(&s->name, s->md, type);
            s->visit(s, type);
        }
        if (framework)
            catalog_trim_module(s->module);
    }
}

static void take_apart(struct search *s, const char *typed)
{
    struct span rest = span_of(typed + strspn(typed, " "));
    const char *mark = strchr(rest.text, '!');
    s->typed = typed;
    s->assembly = mark ? span_between(rest.text, mark) : (struct span){0};
    s->spelling = rest = mark ? span_between(mark + 1, span_end(rest)) : rest;
    rest = span_trim(rest);
    s->has_wildcard = memchr(rest.text, '*', rest.length);
    s->is_array = false;
    while (span_take_suffix(&rest, "[]") || span_take_suffix(&rest, "[,]") ||
           span_take_suffix(&rest, "[,,]"))
        s->is_array = true;
    writer_rewind(&s->glob, 0);
    dotted_name_write(&s->glob, rest);
    s->arguments = (struct span){0};
    for (struct dotted_part part; dotted_name_next(&rest, &part);)
        if (part.arguments.text)
            s->arguments = span_between(part.arguments.text - 1, span_end(part.arguments) + 1);
    s->nearest = (struct nearest){.typed = writer_as_text(&s->glob)};
    s->found = 0;
    s->obstacle.detail[0] = '\0';
}

static bool search_pattern(struct search *s, const char *typed, struct error *err)
{
    take_apart(s, typed);
    for (int round = 0; round < 4 && s->found == 0 && !*s->obstacle.detail; round++) {
        s->letter_case = round < 2 ? CASE_EXACT : CASE_ANY;
        search_modules(s, round % 2);
    }
    if (s->targets->roots.count > HEAP_MAX_TARGETS)
        return error_set(err, ERR_INVALID, "the patterns match more than %d %ss; narrow \"%.200s\"",
                         HEAP_MAX_TARGETS, s->what, typed);
    if (s->found > 0 && *s->obstacle.detail && s->visit == add_fields)
        recording_warn(s->recording, "Not all that matches is shown: %s.", s->obstacle.detail);
    if (s->found > 0)
        return true;
    *err = s->obstacle;
    if (*s->obstacle.detail)
        return false;
    error_set(err, ERR_NOT_FOUND, "no loaded assembly has a %s that matches \"%.200s\"", s->what,
              typed);
    return s->nearest.best && error_append(err, "; did you mean \"%.300s\"?", s->nearest.best);
}

static bool write_request(const struct search *s, const json_t *values,
                          struct heap_request settings, struct writer *request, struct error *err)
{
    const struct heap_targets *targets = s->targets;
    if (targets->sent.failed || targets->roots.failed || targets->names.failed ||
        targets->arena.failed)
        return error_out_of_memory(err);
    const char *paths[BYTECODE_MAX_PATHS];
    const struct conditions_source source = {
        fields_text(values, "when"), paths,
        .select_count = fields_texts(values, "select", paths, COUNT_OF(paths))};
    struct conditions_code code;
    bool is_compiled =
        conditions_compile(s->catalog, &source, targets->roots.at, targets->roots.count,
                           s->recording->target->redaction, &code, err);
    settings.condition = writer_contents(&code.condition);
    settings.selection = writer_contents(&code.selection);
    settings.targets = writer_contents(&targets->sent);
    heap_request_write(request, &settings);
    recording_warn_all(s->recording, writer_contents(&code.warnings));
    conditions_code_free(&code);
    return is_compiled;
}

static bool request_all(struct search *s, const json_t *values, const json_t *patterns,
                        struct heap_request settings, struct writer *request, struct error *err)
{
    struct target *target = s->recording->target;
    s->catalog = target_borrow_catalog(target);
    bool is_done =
        (secret_names_load(&s->rules, target->redaction->redact, target->redaction->unredact) ||
         error_out_of_memory(err)) &&
        catalog_refresh(s->catalog, err);
    for (size_t i = 0; is_done && i < json_array_size(patterns); i++)
        is_done = search_pattern(s, json_string_value(json_array_get(patterns, i)), err);
    is_done = is_done && write_request(s, values, settings, request, err);
    target_return_catalog(target);
    secret_names_free(&s->rules);
    writer_free(&s->glob);
    writer_free(&s->name);
    writer_free(&s->nearest_name);
    return is_done;
}

bool heap_targets_request_objects(struct heap_targets *targets, const json_t *values,
                                  struct recording *recording, struct heap_request settings,
                                  struct writer *request, struct error *err)
{
    struct search search = {targets, recording, .visit = add_type, .what = "type"};
    return request_all(&search, values, json_object_get(values, "types"), settings, request, err);
}

bool heap_targets_request_statics(struct heap_targets *targets, const json_t *values,
                                  struct recording *recording, struct heap_request settings,
                                  struct writer *request, struct error *err)
{
    struct search search = {targets, recording, .visit = add_fields, .what = "static field"};
    return request_all(&search, values, json_object_get(values, "fields"), settings, request, err);
}
