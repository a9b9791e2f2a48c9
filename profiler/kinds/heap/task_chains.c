#include "profiler/kinds/heap/task_chains.h"

#include "profiler/kinds/heap/waiting_calls.h"
#include "profiler/kinds/heap/wanted_classes.h"
#include "profiler/os/pages.h"
#include "profiler/runtime/internals/continuations.h"
#include "profiler/values/reading/resolve.h"

enum {
    MAX_CALLS = 1 << 24,
    MAX_GROUPS = 4096,
    MAX_FRAMES = 64,
    MAX_STEPS = 12, /* from one call to the next */
    FRAME_MAX_BYTES = 32 << 10,
    EVENT_MAX_BYTES = 256 << 10,
    /* The values of most boxes are never shown, so at first only their neighbours are surveyed. */
    NEIGHBOURS = 32,
    SURVEYED_OBJECTS = 256,
    MAX_LATE_SURVEYS = 256,
};

#define NO_CALL UINT32_MAX

/* Events go to the app's own code first, and there to one call of each group first. */
enum phase {
    PHASE_INDEX,
    PHASE_LINK,
    PHASE_CUT_CYCLES,
    PHASE_GROUP,
    PHASE_FIRST_EVENTS,
    PHASE_OWN_EVENTS,
    PHASE_OTHER_EVENTS,
    PHASE_COUNT,
};

enum walk {
    WALK_NOT_BEGUN,
    WALK_UNDER_WAY,
    WALK_DONE,
};

struct call {
    uintptr_t object;
    uint32_t awaiter; /* its index, or NO_CALL */
    int32_t state;
    uint16_t group; /* MAX_GROUPS if there was no room */
    bool is_sure, is_awaiter, has_event;
    uint8_t walk; /* enum walk */
};

struct group {
    uint64_t hash, count;
    size_t count_at; /* in the findings' bytes */
    bool is_own, has_event;
};

/* Only the pages that are used become resident. */
struct chain_tables {
    struct group groups[MAX_GROUPS];
    uint16_t group_cells[2 * MAX_GROUPS]; /* an index plus 1 */
    struct call calls[MAX_CALLS];
    uint32_t call_cells[2 * MAX_CALLS]; /* likewise; as many are used as the calls need */
};

/* With it, a layout that is lacking always shows as `asked`. */
static const struct frame patient;

static struct findings *findings_of(const struct task_chains *chains)
{
    return &chains->job->snapshot.census->findings;
}

static void note_lack(struct task_chains *chains, const struct call *call, uint32_t survey_count)
{
    findings_of(chains)->lacks_layouts = true;
    findings_of(chains)->undecided += chains->job->frame.last_try;
    if (chains->late_surveys++ < MAX_LATE_SURVEYS)
        findings_survey(findings_of(chains), call->object, call->is_sure, survey_count);
}

static void begin_census(struct task_chains *chains)
{
    struct heap_job *job = chains->job;
    if (chains->tables && chains->pause == job->snapshot.pauses)
        return;
    task_chains_close(chains);
    task_chains_open(chains, job);
    chains->pause = job->snapshot.pauses;
    chains->tables = pages_map(sizeof *chains->tables);
}

static bool is_own(struct heap_job *job, const struct found_frame *frame)
{
    FOR_EACH (target, &job->targets)
        if (!target->asked.token && target->module && target->module->runtime_id == frame->module)
            return true;
    return false;
}

/* The machine is the last type argument of its box. */
static uint32_t survey_count_for(struct heap_job *job, class_id box)
{
    if (lookup_find(&layouts_by_class, box) || !wanted_classes_may_have(job, box))
        return 0;
    const struct class_definition machine =
        wanted_classes_definition(wanted_classes_last_argument(box));
    return is_own(job, &(struct found_frame){.module = machine.module}) ? SURVEYED_OBJECTS
                                                                        : NEIGHBOURS;
}

static void visit(void *context, const struct live_object *object)
{
    struct task_chains *chains = context;
    struct heap_job *job = chains->job;
    begin_census(chains);
    if (!chains->tables || chains->call_count == MAX_CALLS) {
        chains->visitor.own_bytes = INT64_MAX;
        return;
    }
    struct call call = {object->address, NO_CALL, .is_sure = object->is_sure};
    struct reading reading = reading_of(&patient);
    app_thread_enter(job->self);
    if (wanted_classes_admit(job, object, survey_count_for(job, object->type->id)) &&
        waiting_calls_is_one(&reading, resolve_object(&reading, call.object, call.is_sure),
                             &call.state)) {
        chains->tables->calls[chains->call_count++] = call;
        chains->visitor.own_bytes += sizeof call + 2 * sizeof(uint32_t);
    }
    if (reading.asked)
        note_lack(chains, &call, NEIGHBOURS);
    app_thread_leave(job->self);
}

static uint32_t *call_cell(const struct task_chains *chains, uintptr_t object)
{
    const size_t count = 2 * (size_t)chains->call_count;
    for (size_t at = lookup_mix(0, object) % count;; at = (at + 1) % count) {
        uint32_t *cell = &chains->tables->call_cells[at];
        if (*cell == 0 || chains->tables->calls[*cell - 1].object == object)
            return cell;
    }
}

static void link_call(struct task_chains *chains, struct call *call)
{
    struct reading reading = reading_of(&patient);
    struct value step = resolve_object(&reading, call->object, call->is_sure);
    for (int i = 0; i < MAX_STEPS && call->awaiter == NO_CALL; i++) {
        step = waiting_calls_step(&reading, step);
        if (value_is_absent(step))
            break;
        call->awaiter = *call_cell(chains, step.address - OBJECT_FIELDS_OFFSET) - 1;
    }
    if (call->awaiter != NO_CALL)
        chains->tables->calls[call->awaiter].is_awaiter = true;
    if (reading.asked)
        note_lack(chains, call, 4 * NEIGHBOURS);
}

static struct call *awaiter_of(const struct task_chains *chains, const struct call *call)
{
    return call->awaiter == NO_CALL ? NULL : &chains->tables->calls[call->awaiter];
}

/* A stack starts at a call that awaits no other, and a deadlock has none. */
static void cut_cycle(struct task_chains *chains, struct call *first)
{
    struct call *last = NULL, *call = first;
    for (; call && call->walk == WALK_NOT_BEGUN; call = awaiter_of(chains, call)) {
        call->walk = WALK_UNDER_WAY;
        last = call;
    }
    if (call && last && call->walk == WALK_UNDER_WAY) {
        last->awaiter = NO_CALL;
        call->is_awaiter = false;
        findings_of(chains)->has_cycle = true;
    }
    for (call = first; call && call->walk == WALK_UNDER_WAY; call = awaiter_of(chains, call))
        call->walk = WALK_DONE;
}

struct chain {
    uint32_t count;
    struct found_frame frames[MAX_FRAMES];
    struct value machines[MAX_FRAMES];
    const struct call *calls[MAX_FRAMES];
};

static void add_frame(struct chain *chain, const struct call *call, struct found_frame frame,
                      struct value machine)
{
    if (chain->count == MAX_FRAMES) {
        chain->frames[MAX_FRAMES - 1] = (struct found_frame){0};
        return;
    }
    chain->calls[chain->count] = call;
    chain->frames[chain->count] = frame;
    chain->machines[chain->count++] = machine;
}

/* A machine that is a struct is the last type argument of its box. */
static void add_frames_of(struct chain *chain, struct reading *reading, const struct call *call)
{
    struct value box = resolve_object(reading, call->object, call->is_sure);
    struct value machine = waiting_calls_machine(reading, box);
    if (value_is_absent(machine)) {
        uintptr_t at = continuations_first(call->object);
        for (int i = 0; at && i <= MAX_FRAMES; i++, at = continuations_next(at)) {
            const struct found_frame frame = {.code = continuations_code_of(at)};
            if (frame.code)
                add_frame(chain, call, frame, machine);
        }
        return;
    }
    class_id id = 0;
    bool is_inside = waiting_calls_holds_struct(box);
    if (!value_read(reading, is_inside ? box : machine, -(size_t)OBJECT_FIELDS_OFFSET, &id,
                    sizeof id))
        return;
    const struct class_definition type =
        wanted_classes_definition(is_inside ? wanted_classes_last_argument(id) : id);
    add_frame(chain, call, (struct found_frame){type.module, type.token, .state = call->state},
              machine);
}

static void follow(const struct task_chains *chains, const struct call *call, struct chain *chain)
{
    chain->count = 0;
    for (int i = 0; call && i <= MAX_FRAMES; i++) {
        struct reading reading = reading_of(&patient);
        add_frames_of(chain, &reading, call);
        call = awaiter_of(chains, call);
    }
}

/* The room for the groups is never used up by events, since those come later. */
static void add_group(struct task_chains *chains, const struct chain *chain, uint64_t hash)
{
    struct findings *findings = findings_of(chains);
    struct writer out = writer_fixed(findings->bytes, FINDINGS_MAX_BYTES);
    _Static_assert(MAX_GROUPS * (sizeof chain->frames + 16) < FINDINGS_MAX_BYTES, "they fit");
    out.size = findings->size;
    writer_u8(&out, RECORD_TASK_GROUP);
    size_t record = writer_block_begin(&out);
    struct group *group = &chains->tables->groups[chains->group_count++];
    *group = (struct group){hash, .count_at = record};
    writer_u64(&out, 0);
    writer_bytes(&out, chain->frames, chain->count * sizeof *chain->frames);
    writer_block_end(&out, record);
    findings->size = out.size;
    for (uint32_t i = 0; i < chain->count; i++)
        group->is_own |= is_own(chains->job, &chain->frames[i]);
}

static void count_in_group(struct task_chains *chains, struct call *call)
{
    struct chain_tables *tables = chains->tables;
    struct chain chain;
    follow(chains, call, &chain);
    uint64_t hash = 1;
    for (const struct found_frame *at = chain.frames; at < chain.frames + chain.count; at++)
        hash = lookup_mix(lookup_mix(hash, at->module ^ at->code),
                          (uint64_t)at->token << 32 | (uint32_t)at->state);
    size_t at = hash % COUNT_OF(tables->group_cells);
    while (tables->group_cells[at] && tables->groups[tables->group_cells[at] - 1].hash != hash)
        at = (at + 1) % COUNT_OF(tables->group_cells);
    if (!tables->group_cells[at] && chains->group_count < MAX_GROUPS) {
        add_group(chains, &chain, hash);
        tables->group_cells[at] = (uint16_t)chains->group_count;
    }
    struct findings *findings = findings_of(chains);
    findings->count++;
    findings->matched++;
    findings->on_stacks += !call->is_sure;
    call->group = tables->group_cells[at] ? tables->group_cells[at] - 1 : MAX_GROUPS;
    if (call->group == MAX_GROUPS)
        return;
    struct group *group = &tables->groups[call->group];
    group->count++;
    memcpy(findings->bytes + group->count_at, &group->count, sizeof group->count);
}

static void add_event(struct task_chains *chains, struct call *call)
{
    struct findings *findings = findings_of(chains);
    findings->ran_out_of_room = findings->size + EVENT_MAX_BYTES > FINDINGS_MAX_BYTES;
    if (findings->ran_out_of_room)
        return;
    struct chain chain;
    follow(chains, call, &chain);
    struct writer out = writer_fixed(findings->bytes + findings->size, EVENT_MAX_BYTES);
    writer_u8(&out, RECORD_HEAP_EVENT);
    size_t record = writer_block_begin(&out);
    writer_u32(&out, call->group);
    for (uint32_t i = 0; i < chain.count; i++) {
        size_t frame = writer_block_begin(&out);
        size_t share = (out.capacity - out.size) / (chain.count - i) - sizeof(uint32_t);
        struct writer variables = writer_fixed(out.data + out.size, MIN_OF(share, FRAME_MAX_BYTES));
        if (is_own(chains->job, &chain.frames[i]) &&
            !waiting_calls_write_variables(chains->job, chain.machines[i], &variables))
            note_lack(chains, chain.calls[i], SURVEYED_OBJECTS);
        out.size += variables.size;
        writer_block_end(&out, frame);
    }
    writer_block_end(&out, record);
    findings->size += out.size;
    chains->event_count++;
    call->has_event = chains->tables->groups[call->group].has_event = true;
}

static bool wants_event(const struct task_chains *chains, const struct call *call)
{
    if (call->has_event || call->group == MAX_GROUPS ||
        chains->event_count == chains->job->snapshot.request.max_events)
        return false;
    const struct group *group = &chains->tables->groups[call->group];
    return chains->phase == PHASE_OTHER_EVENTS ||
           (group->is_own && (chains->phase == PHASE_OWN_EVENTS || !group->has_event));
}

/* One call's part of one phase, so that the marker can watch the time. */
static bool conclude(void *context)
{
    struct task_chains *chains = context;
    begin_census(chains);
    if (chains->call_count == 0)
        return false;
    struct call *call = &chains->tables->calls[chains->next_call];
    app_thread_enter(chains->job->self);
    if (chains->phase == PHASE_INDEX)
        *call_cell(chains, call->object) = chains->next_call + 1;
    else if (chains->phase == PHASE_LINK)
        link_call(chains, call);
    else if (chains->phase == PHASE_CUT_CYCLES)
        cut_cycle(chains, call);
    else if (!call->is_awaiter && chains->phase == PHASE_GROUP)
        count_in_group(chains, call);
    else if (!call->is_awaiter && wants_event(chains, call))
        add_event(chains, call);
    app_thread_leave(chains->job->self);
    chains->next_call = (chains->next_call + 1) % chains->call_count;
    chains->phase += chains->next_call == 0;
    return chains->phase < PHASE_COUNT;
}

void task_chains_open(struct task_chains *chains, struct heap_job *job)
{
    *chains = (struct task_chains){{visit, conclude, .context = chains}, .job = job};
}

void task_chains_close(struct task_chains *chains)
{
    pages_unmap(chains->tables, sizeof *chains->tables);
}
