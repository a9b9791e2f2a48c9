/* Before the instruction of a line or of a return:
 *
 *     if (*armed) WATCH(&thread, &a, &b, site);
 *
 * A watch of throws has a local that says where the method is. The whole method, and each `try`
 * that has a catch, is lined with a filter. So the innermost one sees the values as they were at
 * the throw, before any catch or `finally` has run:
 *
 *     try {
 *         site = 1; ...; site = 2; ...
 *     } catch when ((site != 0 && *armed ? WATCH(&thread, &a, &b, site - 1) : 0, site = 0, false))
 * { }
 *
 * Such a method zeroes its locals, so that no probe meets what was left on the stack. */
#include "profiler/engines/rejit/rewrite/watch_points.h"

#include "profiler/engines/rejit/rewrite/argument_slots.h"
#include "profiler/engines/rejit/rewrite/validate.h"
#include "profiler/shared/image/signature.h"
#include "profiler/shared/image/watch.h"

#include <stdlib.h>

/* A local that takes the place of an argument, a local or a field, as argument_slots.h explains. */
struct stand_in {
    struct il_variable load;
    uint32_t field, local;
    bool is_mirror; /* it is written after each store to its local */
};

struct cursor {
    const struct watch_request *request;
    uint32_t next_site, site_local;
};

struct watch_points {
    uint16_t *depths; /* of the stack before each instruction; all ones where that is not known */
    uint32_t thread;  /* a local */
    bool loops, is_misplaced;
    struct VECTOR(struct stand_in) stand_ins;
    struct VECTOR(struct cursor) cursors;
};

bool watch_points_see_throws(const struct rewrite_request *request)
{
    for (const struct watch_request *each = request->watches; each; each = each->next)
        if (each->watch->purpose != WATCH_LINE)
            return true;
    return false;
}

static const struct stand_in *find_stand_in(const struct emitter *e, struct il_variable load,
                                            uint32_t field)
{
    FOR_EACH (known, &e->watches->stand_ins)
        if (known->load.access == load.access && known->load.index == load.index &&
            known->field == field)
            return known;
    return NULL;
}

static struct stand_in stand_in_for(struct emitter *e, struct stand_in wanted, struct reader type)
{
    const struct stand_in *known = find_stand_in(e, wanted.load, wanted.field);
    if (known)
        return *known;
    wanted.local = assembler_local_for(&e->code, type);
    vector_add(&e->watches->stand_ins, wanted);
    return wanted;
}

static bool has_address_taken(const struct il_body *body, uint32_t local)
{
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        struct il_variable used =
            il_variable_of(body->instructions[i].opcode, body->instructions[i].operand);
        if (used.access == IL_LOCAL_ADDRESS && used.index == local)
            return true;
    }
    return false;
}

/* The JIT keeps a local that a filter reads in memory, so each pass of a loop would wait for the
 * last one's store. The filter reads a mirror instead, and the local can stay in a register. */
static void add_mirrors(struct emitter *e, const struct watch *watch)
{
    for (uint32_t i = 0; i < watch->variable_count; i++) {
        const struct variable *variable = &watch->variables[i];
        enum element element = signature_element(variable->root_type);
        if (variable->flags & VARIABLE_STARTS_AT_LOCAL && element >= ELEMENT_BOOLEAN &&
            element <= ELEMENT_R8 && !has_address_taken(e->code.original, variable->root))
            stand_in_for(e, (struct stand_in){{IL_LOAD_LOCAL, variable->root}, .is_mirror = true},
                         variable->root_type);
    }
}

static void update_mirror(struct emitter *e, const struct il_instruction *copied)
{
    struct il_variable stored = il_variable_of(copied->opcode, copied->operand);
    const struct stand_in *stand_in =
        stored.access == IL_STORE_LOCAL
            ? find_stand_in(e, (struct il_variable){IL_LOAD_LOCAL, stored.index}, 0)
            : NULL;
    if (!stand_in || !stand_in->is_mirror)
        return;
    assembler_variable(&e->code, IL_LOAD_LOCAL, stored.index);
    assembler_variable(&e->code, IL_STORE_LOCAL, stand_in->local);
}

bool watch_points_begin(struct emitter *e)
{
    const struct rewrite_request *request = e->request;
    if (!request->watches)
        return true;
    size_t depths_bytes = e->code.original->instruction_count * sizeof(uint16_t);
    struct watch_points *w = e->watches = calloc(1, sizeof *w + depths_bytes);
    if (!w)
        return false;
    w->depths = memset(w + 1, 0xff, depths_bytes);
    validate_find_depths(request->metadata, request->method, request->body, w->depths);
    w->loops = argument_slots_has_loop(e->code.original);
    w->thread = assembler_local(&e->code, ELEMENT_OBJECT);
    e->code.zeroes_locals = true;
    for (const struct watch_request *each = request->watches; each; each = each->next) {
        bool has_local = each->watch->purpose != WATCH_LINE;
        vector_add(&w->cursors,
                   (struct cursor){each, 0, has_local ? assembler_local(&e->code, ELEMENT_I4) : 0});
        if (has_local && w->loops)
            add_mirrors(e, each->watch);
    }
    return !w->cursors.failed;
}

bool watch_points_end(struct emitter *e, struct error *err)
{
    struct watch_points *w = e->watches;
    if (!w)
        return true;
    bool is_placed = !w->is_misplaced, has_failed = w->stand_ins.failed;
    FOR_EACH (cursor, &w->cursors)
        is_placed &= cursor->next_site == cursor->request->watch->site_count;
    vector_free(&w->stand_ins);
    vector_free(&w->cursors);
    free(w);
    e->watches = NULL;
    return has_failed
               ? error_out_of_memory(err)
               : is_placed || error_set(err, ERR_UNSUPPORTED,
                                        "its PDB names a place in its IL that can take no probe");
}

/* Emits the copying, if there is any. */
static struct argument_slot prepare_slot(struct emitter *e, const struct variable *variable)
{
    bool is_local = variable->flags & VARIABLE_STARTS_AT_LOCAL;
    struct reader type =
        variable->root_type.failed ? argument_slots_type_of_this(e) : variable->root_type;
    enum copying copying =
        e->watches->loops || variable->is_fetched ? argument_slots_copying(e, type) : COPYING_NONE;
    if (copying == COPYING_NONE && !variable->is_fetched)
        return (struct argument_slot){
            {is_local ? IL_LOCAL_ADDRESS : IL_ARGUMENT_ADDRESS, variable->root}, false};
    const struct il_variable load = {is_local ? IL_LOAD_LOCAL : IL_LOAD_ARGUMENT, variable->root};
    uint32_t field = variable->is_fetched ? variable->fields[0] : 0;
    struct stand_in stand_in = stand_in_for(e, (struct stand_in){load, .field = field}, type);
    if (!stand_in.is_mirror) {
        assembler_variable(&e->code, load.access, load.index);
        if (field)
            assembler_op_with(&e->code, IL_LDFLD, field);
        assembler_variable(&e->code, IL_STORE_LOCAL, stand_in.local);
    }
    return (struct argument_slot){{IL_LOCAL_ADDRESS, stand_in.local}, copying == COPYING_OBJECT};
}

/* `site` is NULL in a filter. A variable that is absent at the site is given any address. */
static void emit_point(struct emitter *e, const struct cursor *cursor,
                       const struct watch_site *site, bool allows_no_try)
{
    struct assembler *code = &e->code;
    const struct watch_request *request = cursor->request;
    const struct watch *watch = request->watch;
    uint32_t done = assembler_label(code), after = assembler_label(code);
    emitter_test_word(e, request->armed, IL_BRFALSE, after);
    struct argument_slots slots = {.count = watch->variable_count};
    for (uint32_t i = 0; i < slots.count; i++)
        slots.at[i] = site && site->presences[i] == PRESENCE_NONE
                          ? (struct argument_slot){{IL_LOCAL_ADDRESS, e->watches->thread}, false}
                          : prepare_slot(e, &watch->variables[i]);

    struct point_call call = emitter_begin_call_of(e, &request->point, request->context);
    call.allows_no_try = allows_no_try;
    emitter_slot(e, &call, IL_LOCAL_ADDRESS, e->watches->thread);
    if (request->pass_type_arguments)
        emitter_all_type_argument_slots(e, &call);
    argument_slots_pass(e, &call, &slots);
    if (site) {
        assembler_op_with(code, IL_LDC_I4, (uint64_t)(site - watch->sites));
    } else {
        assembler_variable(code, IL_LOAD_LOCAL, cursor->site_local);
        assembler_op_with(code, IL_LDC_I4, 1);
        assembler_op(code, IL_SUB);
    }
    assembler_op(code, IL_CONV_I);
    if (++call.slot_count > PROBE_MAX_SLOTS) {
        e->watches->is_misplaced = true;
        return;
    }
    emitter_call_and_wait(e, &call, done);
    assembler_op_with(code, IL_CALL, added_core_method(&e->added, CORE_CURRENT_THREAD));
    assembler_variable(code, IL_STORE_LOCAL, e->watches->thread);
    emitter_repeat(e, &call);

    assembler_place(code, done);
    argument_slots_clear(e, &slots);
    assembler_place(code, after);
}

static void set_site(struct emitter *e, const struct cursor *cursor, uint32_t number)
{
    assembler_op_with(&e->code, IL_LDC_I4, number);
    assembler_variable(&e->code, IL_STORE_LOCAL, cursor->site_local);
}

/* An exception that is caught inside a `finally` does not end the call, and must not replace the
 * values of the return or the throw that does. So a watch of exits leaves it to the next filter. */
static struct il_clause emit_filter(struct emitter *e, uint32_t try_start, bool skips_exits)
{
    struct assembler *code = &e->code;
    struct il_clause clause = {.kind = IL_FILTER, .try_start = try_start};
    clause.try_end = clause.filter_start = assembler_here(code);
    assembler_op(code, IL_POP);
    FOR_EACH (cursor, &e->watches->cursors) {
        enum watch_purpose purpose = cursor->request->watch->purpose;
        if (purpose == WATCH_LINE || (purpose == WATCH_EXITS && skips_exits))
            continue;
        uint32_t done = assembler_label(code);
        assembler_variable(code, IL_LOAD_LOCAL, cursor->site_local);
        assembler_op_with(code, IL_BRFALSE, done);
        emit_point(e, cursor, NULL, true);
        assembler_place(code, done);
        set_site(e, cursor, 0);
    }
    emitter_end_filter(e, &clause);
    return clause;
}

void watch_points_emit_filter(struct emitter *e, uint32_t try_start)
{
    if (watch_points_see_throws(e->request))
        assembler_outer_clause(&e->code, emit_filter(e, try_start, false));
}

static bool is_in_finally(const struct il_body *body, uint32_t index)
{
    for (uint32_t i = 0; i < body->clause_count; i++)
        if (body->clauses[i].kind >= IL_FINALLY && index >= body->clauses[i].handler_start &&
            index < body->clauses[i].handler_end)
            return true;
    return false;
}

/* Of several catches of one block, the first is lined. */
static void line_try_that_ends_at(struct emitter *e, uint32_t index)
{
    const struct il_body *original = e->code.original;
    for (uint32_t i = 0; i < original->clause_count; i++) {
        const struct il_clause *clause = &original->clauses[i];
        if (clause->try_end == index && (clause->kind == IL_CATCH || clause->kind == IL_FILTER)) {
            assembler_lining_clause(
                &e->code, i,
                emit_filter(e, clause->try_start, is_in_finally(original, clause->try_start)));
            return;
        }
    }
}

static bool is_in_filter(const struct il_body *body, uint32_t index)
{
    for (uint32_t i = 0; i < body->clause_count; i++)
        if (body->clauses[i].kind == IL_FILTER && index >= body->clauses[i].filter_start &&
            index < body->clauses[i].handler_start)
            return true;
    return false;
}

/* An await of a runtime-async method is copied in one piece, so a site inside it is passed over. */
static void emit_sites(struct emitter *e, struct cursor *cursor, uint32_t index)
{
    const struct il_body *original = e->code.original;
    const struct watch *watch = cursor->request->watch;
    uint32_t offset = original->instructions[index].offset;
    while (cursor->next_site < watch->site_count &&
           watch->sites[cursor->next_site].il_offset <= offset) {
        const struct watch_site *site = &watch->sites[cursor->next_site++];
        bool is_filtering = is_in_filter(original, index);
        bool fits = site->il_offset == offset &&
                    (index == 0 || !il_is_prefix(original->instructions[index - 1].opcode));
        if (watch->purpose != WATCH_LINE && !site->is_return) {
            if (fits && !is_filtering)
                set_site(e, cursor, cursor->next_site);
        } else if (fits) {
            emit_point(e, cursor, site, is_filtering || e->watches->depths[index] != 0);
        } else {
            e->watches->is_misplaced = true;
        }
    }
}

void watch_points_place(struct emitter *e, uint32_t index)
{
    if (e->watches && index > 0)
        update_mirror(e, &e->code.original->instructions[index - 1]);
    if (watch_points_see_throws(e->request))
        line_try_that_ends_at(e, index);
    assembler_place(&e->code, index);
    if (!e->watches)
        return;
    FOR_EACH (cursor, &e->watches->cursors)
        emit_sites(e, cursor, index);
}
