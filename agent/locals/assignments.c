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
    /* A `switch` gives the variable of a pattern its value before it enters that `case`. */
    MAY_BE_BOUND = 64,
};

enum {
    MAX_FINALLY_DEPTH = 3, /* each level multiplies the work */
    MAX_STEPS_TO_TEST = 6,
};

struct flow {
    const struct body *body;
    const struct source_variable *variable;
    enum body_view view;
    uint32_t first, end; /* it follows only these instructions */
    uint8_t *states;     /* one for each of them */
    int depth;           /* of `finally` blocks */
    struct VECTOR(uint32_t) pending;
};

enum effect {
    EFFECT_NONE,
    EFFECT_STORE,
    EFFECT_MATCH,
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

static bool loads_variable(const struct flow *f, uint32_t index)
{
    const struct variable *place = &f->variable->place;
    if (place->field_count > 0)
        return f->body->code.instructions[index].opcode == IL_LDFLD &&
               f->body->facts[index].field == place->fields[place->field_count - 1];
    struct il_variable used = body_variable_at(f->body, index);
    return used.access == IL_LOAD_LOCAL && used.index == place->root;
}

/* `x is string s` stores the result of its cast in s, and then tests it. So s is null where the
 * source has given it no value. */
static enum effect effect_of_store(const struct flow *f, uint32_t index)
{
    const struct il_instruction *all = f->body->code.instructions;
    uint32_t end =
        MIN_OF(index + 2 + f->variable->place.field_count, f->body->code.instruction_count - 1);
    if (index == 0 || all[index - 1].opcode == IL_UNBOX_ANY)
        return EFFECT_STORE;
    for (uint32_t i = index + 1; i < end && !f->body->facts[i].starts_point; i++) {
        enum il_opcode next = il_long_form(all[i + 1].opcode);
        if (loads_variable(f, i) && (next == IL_BRFALSE || next == IL_BRTRUE || next == IL_LDNULL))
            return EFFECT_MATCH;
    }
    return EFFECT_STORE;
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
        return opcode == IL_STFLD ? effect_of_store(f, index) : EFFECT_PROMISE;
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
    return used.access == IL_STORE_LOCAL     ? effect_of_store(f, index)
           : used.access == IL_LOCAL_ADDRESS ? EFFECT_PROMISE
                                             : EFFECT_NONE;
}

static uint8_t after(enum effect effect, uint8_t state)
{
    static const uint8_t results[] = {[EFFECT_STORE] = MAY_BE_ASSIGNED,
                                      [EFFECT_MATCH] = MAY_BE_ASSIGNED | MAY_BE_ZEROS,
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

static uint8_t with_replaced(uint8_t state, uint8_t old, uint8_t new)
{
    return state & old ? (uint8_t)((state & ~old) | new) : state;
}

/* What a variable holds as control moves into its scope, or on the way there. */
static uint8_t across_scope(const struct flow *f, uint32_t from, uint32_t to, uint8_t state)
{
    const struct source_variable *variable = f->variable;
    if (!variable->has_scope)
        return state;
    if (!is_in_scope(f, to))
        return to <= from || f->body->facts[to].starts_statement
                   ? with_replaced(state, MAY_BE_BOUND, MAY_BE_STALE)
                   : state;
    if (is_in_scope(f, from) && f->body->code.instructions[to].offset != variable->scope.start)
        return state;
    if (variable->home == HOME_CLOSURE)
        return MAY_BE_ZEROS;
    return state & (MAY_BE_ASSIGNED | PROMISED)
               ? MAY_BE_STALE
               : with_replaced(state, MAY_BE_BOUND, MAY_BE_ASSIGNED);
}

static bool holds(uint32_t start, uint32_t end, uint32_t index)
{
    return index >= start && index < end;
}

static void arrive(struct flow *f, uint32_t from, uint32_t to, uint8_t state)
{
    if (!holds(f->first, f->end, to))
        return;
    state = across_scope(f, from, to, state);
    if (f->body->facts[to].starts_statement)
        state = with_replaced(state, PROMISED, MAY_BE_ASSIGNED);
    if (!(state & ~f->states[to - f->first]))
        return;
    f->states[to - f->first] |= state;
    vector_add(&f->pending, to);
}

static bool follow_all(struct flow *f, uint8_t first_state);

/* Whether this `endfinally` is that of the clause, and not of one inside it. */
static bool ends_handler(const struct il_body *code, const struct il_clause *clause, uint32_t index)
{
    for (const struct il_clause *inner = code->clauses; inner < clause; inner++)
        if (holds(inner->handler_start, inner->handler_end, index))
            return false;
    return code->instructions[index].opcode == IL_ENDFINALLY;
}

/* The block's own states also hold what an exception brings, so it is followed apart from them. */
static uint8_t through_finally(struct flow *f, const struct il_clause *clause, uint8_t state)
{
    struct flow block = {f->body,
                         f->variable,
                         f->view,
                         clause->handler_start,
                         clause->handler_end,
                         .depth = f->depth + 1};
    bool has_effect = f->variable->home == HOME_STRUCT_CLOSURE;
    for (uint32_t i = block.first; i < block.end && !has_effect; i++)
        has_effect = effect_of(f, i) != EFFECT_NONE;
    if (!has_effect || block.first >= block.end)
        return state;
    block.states = calloc(block.end - block.first, 1);
    bool is_followed = block.states && follow_all(&block, state);
    uint8_t result = is_followed ? 0 : MAY_BE_STALE;
    for (uint32_t i = block.first; is_followed && i < block.end; i++)
        if (ends_handler(&f->body->code, clause, i))
            result |= with_promise_open(block.states[i - block.first]);
    free(block.states);
    return result;
}

/* A `leave` runs each `finally` that it leaves, inner ones first. */
static uint8_t through_finally_blocks(struct flow *f, uint32_t index, uint8_t state)
{
    const struct il_body *code = &f->body->code;
    for (const struct il_clause *c = code->clauses; c && c < code->clauses + code->clause_count;
         c++)
        if (c->kind == IL_FINALLY && holds(c->try_start, c->try_end, index) &&
            !holds(c->try_start, c->try_end, (uint32_t)code->instructions[index].operand))
            state = through_finally(f, c, state);
    return state;
}

/* A Debug build makes a 0 or a 1 of `a && b`, and so does each filter. Such a constant settles the
 * branch that tests it, and taking both ways would mix up the paths that have assigned a variable
 * and those that have not. False if it is no such constant. */
static bool follow_constant(struct flow *f, uint32_t index, uint8_t state)
{
    const struct body *body = f->body;
    int32_t value;
    if (!body_constant_at(body, index, &value))
        return false;
    for (uint32_t at = index + 1, steps = 0; steps < MAX_STEPS_TO_TEST; steps++) {
        if (at + 1 >= body->code.instruction_count || body->facts[at].starts_statement ||
            effect_of(f, at) != EFFECT_NONE)
            return false;
        enum il_opcode opcode = il_long_form(body->code.instructions[at].opcode);
        uint32_t target = (uint32_t)body->code.instructions[at].operand;
        struct il_variable stored = body_variable_at(body, at),
                           next = body_variable_at(body, at + 1);
        if (opcode == IL_BRFALSE || opcode == IL_BRTRUE) {
            arrive(f, index, (value != 0) == (opcode == IL_BRTRUE) ? target : at + 1, state);
            return true;
        }
        if (opcode == IL_BR)
            at = target;
        else if (stored.access == IL_STORE_LOCAL && next.access == IL_LOAD_LOCAL &&
                 stored.index == next.index && !body->facts[at + 1].starts_statement)
            at += 2;
        else
            return opcode == IL_ENDFILTER && value == 0;
    }
    return false;
}

static void follow(struct flow *f, uint32_t index)
{
    const struct il_body *code = &f->body->code;
    const struct source_variable *variable = f->variable;
    uint8_t state = f->states[index - f->first];
    for (const struct il_clause *c = code->clauses; c && c < code->clauses + code->clause_count;
         c++)
        if (holds(c->try_start, c->try_end, index))
            arrive(f, index, c->kind == IL_FILTER ? c->filter_start : c->handler_start,
                   with_promise_open(state));
    enum effect effect = effect_of(f, index);
    state = after(effect, state);
    if ((effect == EFFECT_STORE || effect == EFFECT_MATCH) && variable->has_scope &&
        code->instructions[index].offset < variable->scope.start)
        state = with_replaced(state, MAY_BE_ASSIGNED, MAY_BE_BOUND);
    enum il_opcode opcode = il_long_form(code->instructions[index].opcode);
    if (opcode == IL_CALL && variable->home == HOME_STRUCT_CLOSURE)
        state |= MAY_BE_ASSIGNED; /* by a local function, which would outlast this pass of a loop */
    if (opcode == IL_LEAVE)
        state = through_finally_blocks(f, index, state);
    if (opcode == IL_ENDFILTER && index + 1 < code->instruction_count)
        arrive(f, index, index + 1, state);
    if (follow_constant(f, index, state))
        return;
    for (uint32_t i = 0; i < body_successor_count(f->body, index, f->view); i++)
        arrive(f, index, body_successor(f->body, index, f->view, i), state);
}

/* False when out of memory, or when `finally` blocks are nested too deeply. */
static bool follow_all(struct flow *f, uint8_t first_state)
{
    if (f->depth > MAX_FINALLY_DEPTH)
        return false;
    f->states[0] = first_state;
    vector_add(&f->pending, f->first);
    while (f->pending.count > 0 && !f->pending.failed)
        follow(f, f->pending.at[--f->pending.count]);
    bool is_whole = !f->pending.failed;
    vector_free(&f->pending);
    return is_whole;
}

/* The locals of a MoveNext's IL start anew at each run, and what its machine holds does not. */
bool assignments_follow(struct body *body, struct source_variable *variable)
{
    struct flow f = {body, variable,
                     variable->place.flags & VARIABLE_STARTS_AT_LOCAL ? VIEW_IL : VIEW_SOURCE,
                     .end = body->code.instruction_count,
                     .states = arena_allocate(&body->arena, body->code.instruction_count, 1)};
    variable->states = f.states;
    return f.states && follow_all(&f, variable->starts_assigned             ? MAY_BE_ASSIGNED
                                      : variable->home == HOME_OUT_ARGUMENT ? MAY_BE_STALE
                                                                            : MAY_BE_ZEROS);
}

/* A captured variable may also be assigned by a lambda. */
enum presence assignments_presence(const struct source_variable *variable, uint32_t first,
                                   uint32_t end)
{
    if (variable->sure_end > 0 && first >= variable->sure_end)
        return PRESENCE_NONE;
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
