#include "agent/kinds/heap/awaits.h"

#include "agent/locals/assignments.h"
#include "agent/locals/watches.h"
#include "profiler/shared/secrets/secret_fields.h"
#include "profiler/shared/wire/records.h"
#include "profiler/shared/wire/values.h"

struct await_variable {
    const char *name, *path; /* as the profiler spells the fields that lead to it */
    uint8_t role;            /* enum part_role */
    bool is_sure, is_secret;
    bool hides_text; /* a local of GetPassword() holds the result before that is returned */
};

struct finding {
    struct awaits *awaits;
    struct secret_names rules;
    struct watchable method;
    struct VECTOR(struct await_variable) variables;
};

void awaits_free(struct awaits *awaits)
{
    numbering_free(&awaits->known);
    arena_free(&awaits->arena);
}

/* The instruction that stores the state, or the count if none does. C#, Visual Basic and F# each
 * have a name of their own for it. */
static uint32_t find_await(const struct body *body, uint32_t type, int32_t state)
{
    static const char *const names[] = {"<>1__state", "$State", "ResumptionPoint"};
    for (size_t name = 0; name < COUNT_OF(names); name++) {
        uint32_t field = metadata_find_field(body->md, type, names[name]);
        for (uint32_t i = 0; field && i < body->code.instruction_count; i++) {
            int32_t stored;
            if (body_stores_constant(body, i, field, &stored) && stored == state)
                return i;
        }
    }
    return body->code.instruction_count;
}

static bool is_in_secret_method(const struct finding *f)
{
    struct source_name source;
    source_name_of(f->method.body.md, f->method.body.method, &source);
    return secret_fields_cover_method(&f->rules, f->method.body.md, &source);
}

static void add_variable(struct finding *f, const struct source_variable *variable, uint32_t index)
{
    const struct body *body = &f->method.body;
    const struct variable *place = &variable->place;
    uint32_t offset = body->code.instructions[index].offset;
    enum presence presence = assignments_presence(variable, index, index + 1);
    if (place->flags & VARIABLE_STARTS_AT_LOCAL || place->field_count == 0 ||
        presence == PRESENCE_NONE ||
        (variable->has_scope && (offset < variable->scope.start || offset >= variable->scope.end)))
        return;
    FOR_EACH (known, &f->variables)
        if (strcmp(known->name, place->name) == 0)
            return;
    struct writer path = {0};
    for (uint32_t i = 0; i < place->field_count; i++)
        writer_format(&path, "%s%s", i > 0 ? "/" : "", metadata_name(body->md, place->fields[i]));
    uint8_t role = place->flags & VARIABLE_IS_THIS        ? PART_THIS
                   : place->flags & VARIABLE_IS_PARAMETER ? PART_STORED_ARGUMENT
                                                          : PART_STORED_LOCAL;
    /* The app judges a machine's own fields by its method, but a closure's have none. */
    bool is_judged_here =
        role == PART_STORED_LOCAL || (role != PART_THIS && place->field_count > 1);
    struct arena *arena = &f->awaits->arena;
    vector_add(&f->variables,
               (struct await_variable){arena_copy_text(arena, place->name),
                                       arena_take_text(arena, &path), role,
                                       presence == PRESENCE_SURE, place->flags & VARIABLE_IS_SECRET,
                                       is_judged_here && is_in_secret_method(f)});
}

/* Without a PDB there is neither a line nor a variable, and the namer warns of that. */
static uint32_t find_variables(struct finding *f, struct catalog *catalog, struct method_ref method,
                               struct task_frame frame)
{
    struct error ignored;
    if (!watchable_open(&f->method, catalog, method, &f->rules, &ignored))
        return FRAME_NO_OFFSET;
    const struct body *body = &f->method.body;
    uint32_t index = find_await(body, frame.token, frame.state);
    if (index == body->code.instruction_count)
        return FRAME_NO_OFFSET;
    FOR_EACH (variable, &f->method.variables.list)
        add_variable(f, variable, index);
    return body->code.instructions[index].offset;
}

static void describe(struct finding *f, struct catalog *catalog, struct task_frame frame,
                     struct await_place *place)
{
    struct awaits *awaits = f->awaits;
    struct error ignored;
    if (!catalog_find(catalog, frame.module_id) && !catalog_refresh(catalog, &ignored))
        return;
    struct method_ref method = {.module_id = frame.module_id};
    const struct metadata *md = catalog_metadata_of(catalog, method);
    struct frame_namer *namer = md ? frame_namer_open(catalog) : NULL;
    if (!namer)
        return;
    method.token = metadata_find_method(md, frame.token, "MoveNext");
    struct frame named;
    frame_namer_describe(namer, method.module_id, method.token,
                         find_variables(f, catalog, method, frame), &named);
    place->frame = frame_table_add(awaits->frames, &named);
    for (const char *warning; (warning = frame_namer_next_warning(namer));)
        recording_warn(awaits->recording, "%s", warning);
    frame_namer_close(namer);
    struct await_variable *kept =
        arena_allocate(&awaits->arena, f->variables.count + 1, sizeof *kept);
    for (size_t i = 0; kept && i < f->variables.count; i++)
        kept[place->variable_count++] = f->variables.at[i];
    place->variables = kept;
}

const struct await_place *awaits_find(struct awaits *awaits, struct task_frame frame)
{
    awaits->known.value_bytes = sizeof(struct await_place);
    uint32_t count = awaits->known.count,
             number = numbering_add(&awaits->known, reader_of(&frame, sizeof frame));
    if (number != count)
        return number == NUMBERING_NONE ? NULL : numbering_value(&awaits->known, number);
    struct await_place *place = numbering_value(&awaits->known, number);
    struct target *target = awaits->recording->target;
    struct finding finding = {.awaits = awaits};
    if (secret_names_load(&finding.rules, target->redaction->redact, target->redaction->unredact)) {
        describe(&finding, target_borrow_catalog(target), frame, place);
        watchable_free(&finding.method);
        target_return_catalog(target);
    }
    secret_names_free(&finding.rules);
    vector_free(&finding.variables);
    return awaits->arena.failed ? NULL : place;
}

static void store(struct writer *out, const struct await_variable *variable, struct reader value)
{
    uint8_t tag = value.left > 0 ? *value.next : VALUE_END;
    bool is_text = tag == VALUE_STRING || tag == VALUE_BYTES || tag == VALUE_TEXT;
    size_t start = part_begin(out, variable->role, 0);
    if (variable->role != PART_THIS)
        writer_string(out, variable->name);
    if (variable->is_secret || (variable->hides_text && is_text))
        value = reader_of(value_redacted, sizeof value_redacted);
    writer_bytes(out, value.next, value.left);
    writer_block_end(out, start);
}

void awaits_store_variables(struct writer *out, const struct await_place *place, struct reader sent)
{
    for (const struct await_variable *variable = place->variables;
         variable < place->variables + place->variable_count; variable++) {
        for (struct reader fields = sent; fields.left > 0 && !fields.failed;) {
            bool is_it = strcmp(reader_string(&fields), variable->path) == 0;
            bool is_zero = reader_u8(&fields);
            struct reader parts = reader_block(&fields);
            struct part part;
            if (is_it && (variable->is_sure || !is_zero) && part_next(&parts, &part))
                store(out, variable, part.value);
        }
    }
}
