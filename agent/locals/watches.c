#include "agent/locals/watches.h"

#include "agent/locals/assignments.h"
#include "agent/locals/null_cause.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/wire/records.h"

void watches_free(struct watches *watches)
{
    FOR_EACH (planned, &watches->list)
        free(planned->watch);
    vector_free(&watches->list);
    arena_free(&watches->arena);
}

static bool find_variables(struct watchable *method, const struct secret_names *rules)
{
    bool is_whole = variables_find(&method->body, rules, &method->variables);
    FOR_EACH (variable, &method->variables.list)
        is_whole = is_whole && assignments_follow(&method->body, variable);
    return is_whole;
}

static bool holds(struct il_scope scope, uint32_t offset)
{
    return offset >= scope.start && offset < scope.end;
}

/* A parameter's own field is out of date once MoveNext has copied it into a closure. */
static void drop_moved_parameters(struct source_variables *own, struct source_variables *outer)
{
    size_t kept = 0;
    FOR_EACH (variable, &own->list) {
        bool is_current = !(variable->place.flags & VARIABLE_IS_PARAMETER);
        FOR_EACH (found, &outer->list)
            is_current |= found->home == HOME_MACHINE && !found->has_scope &&
                          strcmp(found->place.name, variable->place.name) == 0;
        if (is_current)
            own->list.at[kept++] = *variable;
    }
    vector_cut(&own->list, kept);
}

/* An iterator's `finally` block is a method of its own, and its variables are those that MoveNext
 * has where it runs the block. A Dispose may run it from any earlier place. */
static bool borrow_from_move_next(struct watchable *method, struct watchable *outer)
{
    struct body *body = &method->body;
    uint32_t call = 0, count = outer->body.code.instruction_count;
    while (call < count &&
           strcmp(metadata_name(body->md,
                                method_code_callee(body->md, &outer->body.code.instructions[call])),
                  metadata_name(body->md, body->method)) != 0)
        call++;
    drop_moved_parameters(&method->variables, &outer->variables);
    bool is_whole = true;
    FOR_EACH (found, &outer->variables.list) {
        if (call == count || !found->has_scope || found->place.flags & VARIABLE_STARTS_AT_LOCAL ||
            !holds(found->scope, outer->body.code.instructions[call].offset))
            continue;
        struct source_variable variable = *found;
        variable.place.name = arena_copy_text(&body->arena, found->place.name);
        variable.home = HOME_CLOSURE;
        variable.has_scope = false;
        variable.sure_end = 0;
        if (assignments_presence(found, call, call + 1) == PRESENCE_NONE)
            continue;
        is_whole &= assignments_follow(body, &variable);
        vector_add(&method->variables.list, variable);
    }
    return is_whole && !method->variables.list.failed;
}

bool watchable_open(struct watchable *method, struct catalog *catalog, struct method_ref ref,
                    const struct secret_names *rules, struct error *err)
{
    *method = (struct watchable){0};
    if (!body_open(&method->body, catalog, ref, err))
        return false;
    const struct metadata *md = method->body.md;
    if (!find_variables(method, rules))
        return error_out_of_memory(err);
    if (!method->body.state_field || !starts_with(metadata_name(md, ref.token), "<>m__Finally"))
        return true;
    struct watchable outer;
    ref.token = metadata_find_method(md, metadata_owner(md, ref.token), "MoveNext");
    bool is_open = watchable_open(&outer, catalog, ref, rules, err) &&
                   (borrow_from_move_next(method, &outer) || error_out_of_memory(err));
    watchable_free(&outer);
    return is_open;
}

void watchable_free(struct watchable *method)
{
    variables_free(&method->variables);
    body_free(&method->body);
}

/* The instructions from `first` up to `end`. */
struct stretch {
    uint32_t first, end;
    bool is_return;
    bool is_late; /* the call has returned or thrown earlier */
};

struct plan {
    struct watches *watches;
    struct watchable *method;
    enum watch_purpose purpose;
    struct VECTOR(struct stretch) stretches;
    const struct source_variable *chosen[WATCH_MAX_VARIABLES];
    uint32_t chosen_count, left_out;
};

/* The jump that ends an async method's source may lie just past the scope of its locals. */
static bool is_in_scope(const struct plan *plan, struct il_scope scope, struct stretch stretch)
{
    const struct body *body = &plan->method->body;
    uint32_t offset = body->code.instructions[stretch.first].offset;
    return holds(scope, offset) ||
           (stretch.is_return && offset == scope.end &&
            !body->facts[stretch.first].starts_statement && !body->facts[stretch.first].is_target);
}

static enum presence presence_of(const struct plan *plan, const struct source_variable *variable,
                                 struct stretch stretch)
{
    return stretch.is_late || (variable->has_scope && !is_in_scope(plan, variable->scope, stretch))
               ? PRESENCE_NONE
               : assignments_presence(variable, stretch.first, stretch.end);
}

static void choose_variables(struct plan *plan)
{
    FOR_EACH (variable, &plan->method->variables.list) {
        bool is_present = false;
        FOR_EACH (stretch, &plan->stretches)
            is_present = is_present || presence_of(plan, variable, *stretch) != PRESENCE_NONE;
        bool is_had_on_entry = variable->place.flags & (VARIABLE_IS_THIS | VARIABLE_IS_PARAMETER);
        if (!is_present || (plan->purpose == WATCH_EXITS && is_had_on_entry) ||
            (plan->purpose != WATCH_LINE && variable->is_fleeting))
            continue;
        if (plan->chosen_count < WATCH_MAX_VARIABLES)
            plan->chosen[plan->chosen_count++] = variable;
        else
            plan->left_out++;
    }
}

/* A closure that serves several blocks has the variables of all, so a name may come twice. */
static const uint8_t *list_presences(const struct plan *plan, struct stretch stretch)
{
    uint8_t *presences = arena_allocate(&plan->method->body.arena, plan->chosen_count + 1, 1);
    for (uint32_t i = 0; presences && i < plan->chosen_count; i++) {
        presences[i] = (uint8_t)presence_of(plan, plan->chosen[i], stretch);
        for (uint32_t other = 0; presences[i] && other < i; other++)
            if (presences[other] &&
                strcmp(plan->chosen[other]->place.name, plan->chosen[i]->place.name) == 0)
                presences[plan->chosen[i]->home >= HOME_CLOSURE ? i : other] = PRESENCE_NONE;
    }
    return presences;
}

static struct watch *describe(const struct plan *plan, struct error *err)
{
    struct body *body = &plan->method->body;
    struct variable variables[WATCH_MAX_VARIABLES];
    struct watch_site *sites =
        arena_allocate(&body->arena, plan->stretches.count + 1, sizeof *sites);
    for (uint32_t i = 0; i < plan->chosen_count; i++)
        variables[i] = plan->chosen[i]->place;
    for (size_t i = 0; sites && i < plan->stretches.count; i++) {
        struct stretch stretch = plan->stretches.at[i];
        sites[i] = (struct watch_site){body->code.instructions[stretch.first].offset,
                                       stretch.is_return, list_presences(plan, stretch)};
    }
    struct writer bytes = {.failed = body->arena.failed || plan->stretches.failed};
    if (!bytes.failed)
        watch_write(&bytes,
                    &(struct watch){plan->purpose, plan->chosen_count,
                                    (uint32_t)plan->stretches.count, variables, .sites = sites});
    struct watch *watch = NULL;
    if (bytes.failed)
        error_out_of_memory(err);
    else
        watch = watch_read(writer_contents(&bytes), body->md, body->method, err);
    writer_free(&bytes);
    return watch;
}

static struct reader keep(struct arena *arena, struct writer *bytes)
{
    const char *copy = bytes->size > 0 ? arena_copy(arena, bytes->data, bytes->size) : NULL;
    struct reader kept = reader_of(copy, copy ? bytes->size : 0);
    arena->failed |= bytes->failed;
    writer_free(bytes);
    return kept;
}

static void write_named(struct writer *out, enum part_role role, const char *name,
                        struct reader value)
{
    size_t part = part_begin(out, role, 0);
    writer_string(out, name);
    writer_bytes(out, value.next, value.left);
    writer_block_end(out, part);
}

static struct site_notes *take_notes(const struct plan *plan, const struct watch *watch)
{
    const struct body *body = &plan->method->body;
    struct arena *arena = &plan->watches->arena;
    struct site_notes *notes = arena_allocate(arena, plan->stretches.count + 1, sizeof *notes);
    struct null_finder *nulls =
        plan->purpose == WATCH_THROWS ? null_finder_open(&plan->method->body, watch) : NULL;
    const char *file = "";
    for (uint32_t i = 0, document = 0; notes && i < plan->stretches.count; i++) {
        struct stretch stretch = plan->stretches.at[i];
        const struct instruction_facts *facts = &body->facts[stretch.first];
        struct writer text = {0};
        if (facts->document != document) {
            pdb_write_document(&text, body->pdb, document = facts->document);
            file = arena_take_text(arena, &text);
        }
        notes[i] =
            (struct site_notes){.file = file, .line = facts->line, .is_late = stretch.is_late};
        FOR_EACH (constant, &plan->method->variables.constants)
            if (is_in_scope(plan, constant->scope, stretch))
                write_named(&text, PART_STORED_LOCAL, constant->name, constant->value);
        notes[i].constants = keep(arena, &text);
        if (nulls)
            null_finder_write(nulls, &text, stretch.end);
        notes[i].dereferences = keep(arena, &text);
    }
    return notes;
}

static bool finish(struct plan *plan, struct error *err)
{
    const struct body *body = &plan->method->body;
    choose_variables(plan);
    struct planned_watch planned = {
        {body->module->id, body->method}, describe(plan, err), .left_out = plan->left_out};
    if (planned.watch) {
        planned.sites = take_notes(plan, planned.watch);
        plan->watches->list.failed |= plan->watches->arena.failed || body->arena.failed;
        vector_add(&plan->watches->list, planned);
    }
    vector_free(&plan->stretches);
    if (!planned.watch || !plan->watches->list.failed)
        return planned.watch;
    free(planned.watch);
    return error_out_of_memory(err);
}

bool watches_add_line(struct watches *watches, struct watchable *method, uint32_t index,
                      struct error *err)
{
    struct plan plan = {watches, method, .purpose = WATCH_LINE};
    vector_add(&plan.stretches, (struct stretch){index, .end = index + 1});
    return finish(&plan, err);
}

static void mark_late_exits(struct plan *plan)
{
    struct instruction_list late = {0};
    sites_behind_awaiting_finally(&plan->method->body, &late);
    size_t next = 0;
    FOR_EACH (stretch, &plan->stretches) {
        while (next < late.count && late.at[next] < stretch->first)
            next++;
        stretch->is_late = next < late.count && late.at[next] == stretch->first;
    }
    plan->stretches.failed |= late.failed;
    vector_free(&late);
}

bool watches_add_whole(struct watches *watches, struct watchable *method,
                       enum watch_purpose purpose, struct error *err)
{
    struct plan plan = {watches, method, .purpose = purpose};
    struct instruction_list throws = {0}, returns = {0};
    sites_of_throws(&method->body, &throws);
    if (purpose == WATCH_EXITS)
        sites_of_returns(&method->body, &returns);
    for (size_t i = 0, next_return = 0; i < throws.count; i++) {
        uint32_t end =
            i + 1 < throws.count ? throws.at[i + 1] : method->body.code.instruction_count;
        vector_add(&plan.stretches, (struct stretch){throws.at[i], .end = end});
        for (; next_return < returns.count && returns.at[next_return] < end; next_return++)
            vector_add(&plan.stretches,
                       (struct stretch){returns.at[next_return], returns.at[next_return] + 1,
                                        .is_return = true});
    }
    if (purpose == WATCH_EXITS)
        mark_late_exits(&plan);
    plan.stretches.failed |= throws.failed || returns.failed;
    vector_free(&throws);
    vector_free(&returns);
    return finish(&plan, err);
}

bool watches_store_parts(struct writer *out, const struct planned_watch *planned, uint32_t site,
                         struct reader parts, bool with_constants)
{
    const struct watch *watch = planned->watch;
    if (site >= watch->site_count)
        return false;
    const struct site_notes *notes = &planned->sites[site];
    size_t place = part_begin(out, PART_STORED_PLACE, 0);
    writer_string(out, notes->file);
    writer_u32(out, notes->line);
    writer_block_end(out, place);
    for (struct part part; part_next(&parts, &part);) {
        uint32_t index = part.index + (uint32_t)watch_has_this(watch);
        if (part.role == PART_ARGUMENT && index >= watch->variable_count)
            return false;
        if (part.role == PART_ARGUMENT)
            write_named(out,
                        watch->variables[index].flags & VARIABLE_IS_PARAMETER ? PART_STORED_ARGUMENT
                                                                              : PART_STORED_LOCAL,
                        watch->variables[index].name, part.value);
        else if (part.role != PART_THROW)
            writer_bytes(out, part.value.next - PART_HEAD_BYTES, PART_HEAD_BYTES + part.value.left);
    }
    if (with_constants)
        writer_bytes(out, notes->constants.next, notes->constants.left);
    return !parts.failed;
}
