#include "agent/locals/assignments.h"

#include <stdlib.h>

/* A variable's state before an instruction is the set of these that some path can bring. */
enum {
    MAY_BE_ZEROS = 1,
    MAY_BE_STALE = 2,
    MAY_BE_ASSIGNED = 4,
    /* Its address has been taken, as for an `out` argument, so it has a value once that statement
     * is over. If the statement throws, it may be as it was. */
    PROMISE_SHIFT = 3,
    UNASSIGNED = MAY_BE_ZEROS | MAY_BE_STALE,
    PROMISED = UNASSIGNED << PROMISE_SHIFT,
};

struct flow {
    const struct body *body;
    const struct source_variable *variable;
    enum body_view view;
    uint8_t *states;
    struct VECTOR(uint32_t) pending;
};

enum effect {
    EFFECT_NONE,
    EFFECT_STORE,
    EFFECT_PROMISE,
    EFFECT_CLEAR,
    EFFECT_LOSS,
};

/* The compiler lets go of what a state machine's fields hold. Unlike `x = null;`, that is no
 * statement of its own. */
static bool is_clearing(const struct body *body, uint32_t index)
{
    const struct il_instruction *at = &body->code.instructions[index];
    if (at->opcode == IL_STFLD)
        return index >= 2 && at[-1].opcode == IL_LDNULL && !body->facts[index - 2].starts_statement;
    return index >= 1 && index + 1 < body->code.instruction_count && at[1].opcode == IL_INITOBJ &&
           !body->facts[index - 1].starts_statement;
}

static enum effect effect_of(const struct flow *f, uint32_t index)
{
    const struct variable *place = &f->variable->place;
    enum il_opcode opcode = f->body->code.instructions[index].opcode;
    if (place->field_count > 0) {
        if (f->body->facts[index].field != place->fields[place->field_count - 1] ||
            opcode == IL_LDFLD)
            return EFFECT_NONE;
        if (f->variable->home == HOME_MACHINE && is_clearing(f->body, index))
            return EFFECT_CLEAR;
        return opcode == IL_STFLD ? EFFECT_STORE : EFFECT_PROMISE;
    }
    if (f->variable->is_fleeting && body_awaits_at(f->body, index))
        return EFFECT_LOSS;
    struct il_variable used = body_variable_at(f->body, index);
    if (used.index != place->root)
        return EFFECT_NONE;
    if (f->variable->home == HOME_OUT_ARGUMENT)
        return used.access == IL_LOAD_ARGUMENT ? EFFECT_PROMISE : EFFECT_NONE;
    if (f->variable->home != HOME_LOCAL)
        return EFFECT_NONE;
    return used.access == IL_STORE_LOCAL     ? EFFECT_STORE
           : used.access == IL_LOCAL_ADDRESS ? EFFECT_PROMISE
                                             : EFFECT_NONE;
}

static uint8_t after(enum effect effect, uint8_t state)
{
    static const uint8_t results[] = {[EFFECT_STORE] = MAY_BE_ASSIGNED,
                                      [EFFECT_CLEAR] = MAY_BE_ZEROS,
                                      [EFFECT_LOSS] = MAY_BE_STALE};
    if (effect == EFFECT_PROMISE)
        return (uint8_t)((state & ~UNASSIGNED) | (state & UNASSIGNED) << PROMISE_SHIFT);
    return effect == EFFECT_NONE ? state : results[effect];
}

static uint8_t with_promise_open(uint8_t state)
{
    return state & PROMISED
               ? (uint8_t)((state & ~PROMISED) | state >> PROMISE_SHIFT | MAY_BE_ASSIGNED)
               : state;
}

static bool is_in_scope(const struct flow *f, uint32_t index)
{
    uint32_t offset = f->body->code.instructions[index].offset;
    return offset >= f->variable->scope.start && offset < f->variable->scope.end;
}

static void arrive(struct flow *f, uint32_t from, uint32_t to, uint8_t state)
{
    const struct source_variable *variable = f->variable;
    bool enters_scope =
        variable->has_scope && is_in_scope(f, to) &&
        (!is_in_scope(f, from) || f->body->code.instructions[to].offset == variable->scope.start);
    if (enters_scope && variable->home == HOME_CLOSURE)
        state = MAY_BE_ZEROS;
    else if (enters_scope && state & ~UNASSIGNED)
        state = MAY_BE_STALE;
    if (f->body->facts[to].starts_statement && state & PROMISED)
        state = (uint8_t)((state & ~PROMISED) | MAY_BE_ASSIGNED);
    if (!(state & ~f->states[to]))
        return;
    f->states[to] |= state;
    vector_add(&f->pending, to);
}

static bool holds(uint32_t start, uint32_t end, uint32_t index)
{
    return index >= start && index < end;
}

/* A `leave` runs each `finally` that it leaves, and any of their stores may have happened. */
static uint8_t through_finally_blocks(const struct flow *f, uint32_t index, uint8_t state)
{
    const struct il_body *code = &f->body->code;
    for (const struct il_clause *c = code->clauses; c && c < code->clauses + code->clause_count;
         c++) {
        if (c->kind != IL_FINALLY || !holds(c->try_start, c->try_end, index) ||
            holds(c->try_start, c->try_end, (uint32_t)code->instructions[index].operand))
            continue;
        for (uint32_t i = c->handler_start; i < c->handler_end; i++)
            state |= with_promise_open(after(effect_of(f, i), state));
    }
    return state;
}

static void follow(struct flow *f, uint32_t index)
{
    const struct il_body *code = &f->body->code;
    uint8_t state = f->states[index];
    for (const struct il_clause *c = code->clauses; c && c < code->clauses + code->clause_count;
         c++)
        if (holds(c->try_start, c->try_end, index))
            arrive(f, index, c->kind == IL_FILTER ? c->filter_start : c->handler_start,
                   with_promise_open(state));
    state = after(effect_of(f, index), state);
    enum il_opcode opcode = il_long_form(code->instructions[index].opcode);
    if (opcode == IL_CALL && f->variable->home == HOME_STRUCT_CLOSURE)
        state |= MAY_BE_ASSIGNED; /* by a local function, which would outlast this pass of a loop */
    if (opcode == IL_LEAVE)
        state = through_finally_blocks(f, index, state);
    if (opcode == IL_ENDFILTER && index + 1 < code->instruction_count)
        arrive(f, index, index + 1, state);
    for (uint32_t i = 0; i < body_successor_count(f->body, index, f->view); i++)
        arrive(f, index, body_successor(f->body, index, f->view, i), state);
}

/* The locals of a MoveNext's IL start anew at each run, and what its machine holds does not. */
bool assignments_follow(struct body *body, struct source_variable *variable)
{
    struct flow f = {body, variable,
                     variable->place.flags & VARIABLE_STARTS_AT_LOCAL ? VIEW_IL : VIEW_SOURCE,
                     .states = arena_allocate(&body->arena, body->code.instruction_count, 1)};
    variable->states = f.states;
    if (!f.states)
        return false;
    f.states[0] = variable->starts_assigned             ? MAY_BE_ASSIGNED
                  : variable->home == HOME_OUT_ARGUMENT ? MAY_BE_STALE
                                                        : MAY_BE_ZEROS;
    vector_add(&f.pending, 0);
    while (f.pending.count > 0 && !f.pending.failed)
        follow(&f, f.pending.at[--f.pending.count]);
    bool is_whole = !f.pending.failed;
    vector_free(&f.pending);
    return is_whole;
}

/* A captured variable may also be assigned by a lambda. */
enum presence assignments_presence(const struct source_variable *variable, uint32_t first,
                                   uint32_t end)
{
    uint8_t state = 0;
    for (uint32_t i = first; i < end; i++)
        state |= with_promise_open(variable->states[i]);
    if (state == MAY_BE_ASSIGNED)
        return PRESENCE_SURE;
    if (state & MAY_BE_STALE)
        return PRESENCE_NONE;
    return state & MAY_BE_ASSIGNED || variable->home >= HOME_CLOSURE ? PRESENCE_IF_SET
                                                                     : PRESENCE_NONE;
}
