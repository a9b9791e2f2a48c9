#include "agent/rules/runner.h"

#include "agent/render/members.h"
#include "agent/rules/assignment.h"
#include "profiler/shared/wire/loads.h"

enum {
    SILENCE_S = 10,
    TICK_MS = 200,
    ATTACH_RETRY_MS = 5,
    COUNTERS_DURATION_S = 3600, /* after which their file is erased, and a new one begun */
};

struct runner {
    pthread_t thread;
    atomic_bool is_listed, was_seen, is_stopping, has_ended, waits;
    _Atomic uint64_t version; /* of the rule set, as it has taken it in */
    struct monitor monitor;
    bool is_awake; /* inside the monitor */

    /* The thread's own, but for the process's id. */
    struct rule_process process;
    struct VECTOR(struct assignment) assignments;
    struct trigger counters; /* for all rules on counters */
    int64_t counters_heard_ns;
    json_t *counters_request; /* NULL if there is no such rule */
};

static bool is_among(const struct rule_statuses *rules, const struct rule *rule)
{
    FOR_EACH (status, rules)
        if (status->rule == rule)
            return true;
    return false;
}

static void assign(struct runner *self, struct rule *rule)
{
    FOR_EACH (assignment, &self->assignments)
        if (assignment->rule == rule)
            return;
    vector_add(&self->assignments, (struct assignment){.rule = rule});
    if (!self->assignments.failed)
        rule_hold(rule);
}

/* A Meter's counter is named METER/INSTRUMENT. */
static json_t *request_for_counters(const struct runner *self)
{
    json_t *meters = NULL, *known = json_object();
    FOR_EACH (assignment, &self->assignments) {
        if (assignment->rule->on != ON_COUNTER)
            continue;
        const char *name = member_text(assignment->rule->condition, "counter");
        size_t length = strcspn(name, "/");
        meters = meters ? meters : json_array();
        if (name[length] && !json_object_getn(known, name, length)) {
            json_object_setn_new(known, name, length, json_true());
            json_array_append_new(meters, json_stringn(name, length));
        }
    }
    json_decref(known);
    return meters ? json_pack("{s:s, s:i, s:o}", "kind", "counters", "duration",
                              COUNTERS_DURATION_S, "meters", meters)
                  : NULL;
}

static void update_counters_request(struct runner *self)
{
    json_t *request = request_for_counters(self);
    if (!json_equal(request, self->counters_request)) {
        trigger_close(&self->counters, &self->process);
        self->counters.backoff = (struct backoff){0};
    }
    json_decref(self->counters_request);
    self->counters_request = request;
}

static void update_assignments(struct runner *self)
{
    struct rule_set *set = self->process.services.set;
    uint64_t version = rule_set_version(set);
    struct rule_statuses rules = {0};
    if (version != self->version && rule_set_list(set, &rules)) {
        size_t kept = 0;
        FOR_EACH (assignment, &self->assignments)
            if (is_among(&rules, assignment->rule))
                self->assignments.at[kept++] = *assignment;
            else
                assignment_end(assignment, &self->process,
                               "The capture was stopped as its rule was changed or deleted.");
        vector_cut(&self->assignments, kept);
        FOR_EACH (status, &rules)
            if (rule_applies_to(status->rule, self->process.process.info.name))
                assign(self, status->rule);
        update_counters_request(self);
        self->version = self->assignments.failed ? 0 : version;
    }
    rule_statuses_free(&rules);
}

static void tend_counters(struct runner *self)
{
    struct rule_process *process = &self->process;
    const int64_t now_ns = clock_monotonic_ns();
    if (!self->counters.capture.live)
        self->counters_heard_ns = now_ns;
    for (json_t *event; (event = trigger_next_event(&self->counters)); json_decref(event)) {
        self->counters_heard_ns = now_ns;
        FOR_EACH (assignment, &self->assignments)
            if (assignment->rule->on == ON_COUNTER)
                assignment_take_counters(assignment, process, event);
    }

    struct error why;
    if (trigger_tend(&self->counters, process, &why) &&
        (process->has_exited ||
         trigger_open(&self->counters, process, NULL, self->counters_request, &why))) {
        if (now_ns - self->counters_heard_ns < SILENCE_S * NS_PER_S)
            return;
        self->counters_heard_ns = now_ns;
        error_set(&why, ERR_UNSUPPORTED,
                  "the runtime has sent none for %d s; it is paused, or the app was built with "
                  "EventSourceSupport=false",
                  SILENCE_S);
    }
    error_wrap(&why, "cannot read the counters");
    FOR_EACH (assignment, &self->assignments)
        if (assignment->rule->on == ON_COUNTER)
            assignment_lose_counters(assignment, process, &why);
}

/* The profiler listens a moment before its runtime is ready to be controlled. */
static struct target *reach_waiting(const struct runner *self)
{
    int64_t deadline_ns = clock_deadline_ns(LOADS_START_WAIT_MS);
    for (;; clock_nap(ATTACH_RETRY_MS * NS_PER_MS)) {
        struct error err;
        struct target *target =
            targets_attach(self->process.services.targets, self->process.process.id, &err);
        if (target || self->is_stopping || clock_monotonic_ns() >= deadline_ns)
            return target;
    }
}

static void let_start(struct target *target)
{
    struct message message = {.type = MESSAGE_LET_START, .fd = -1};
    struct error gone;
    bool has_started = link_call(target->link, &message, &gone);
    (void)has_started; /* it goes on by itself otherwise */
    message_clear(&message);
    target_release(target);
}

/* Returns the monotonic time of the next round. */
static int64_t run_round(struct runner *self)
{
    struct target *waiting = atomic_exchange(&self->waits, false) ? reach_waiting(self) : NULL;
    /* A process that is paused, or starved of CPU, looks like one that has exited. */
    if (atomic_exchange(&self->was_seen, false))
        self->process.has_exited = false;
    update_assignments(self);
    int64_t due_ns = INT64_MAX;
    FOR_EACH (assignment, &self->assignments) {
        if (waiting)
            assignment_retry_now(assignment);
        int64_t next_ns = self->is_stopping ? 0 : assignment_tend(assignment, &self->process);
        due_ns = MIN_OF(due_ns, next_ns);
    }
    if (waiting)
        let_start(waiting);
    if (self->counters_request && !self->is_stopping)
        tend_counters(self);
    return self->process.has_exited ? clock_deadline_ns(TICK_MS)
                                    : MIN_OF(due_ns, clock_deadline_ns(TICK_MS));
}

static bool has_work(const struct runner *self)
{
    return !self->is_stopping &&
           (self->process.running > 0 || self->waits ||
            (self->is_listed && !self->process.has_exited && self->assignments.count > 0));
}

static void *run(void *argument)
{
    struct runner *self = argument;
    for (int64_t due_ns; due_ns = run_round(self), has_work(self);) {
        monitor_enter(&self->monitor);
        while (!self->is_awake && monitor_wait_until(&self->monitor, due_ns)) {
        }
        self->is_awake = false;
        monitor_leave(&self->monitor);
    }
    FOR_EACH (assignment, &self->assignments)
        assignment_end(assignment, &self->process, NULL);
    vector_free(&self->assignments);
    trigger_close(&self->counters, &self->process);
    json_decref(self->counters_request);
    self->has_ended = true;
    return NULL;
}

struct runner *runner_start(const struct rule_services *services,
                            const struct dotnet_process *process, bool waits)
{
    struct runner *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (struct runner){.is_listed = true,
                            .waits = waits,
                            .monitor = MONITOR_INITIALIZER,
                            .process = {*services, .process = *process}};
    if (pthread_create(&self->thread, NULL, run, self) == 0)
        return self;
    free(self);
    return NULL;
}

const char *runner_process_id(const struct runner *runner)
{
    return runner->process.process.id;
}

void runner_wake(struct runner *runner)
{
    monitor_enter(&runner->monitor);
    runner->is_awake = true;
    monitor_notify(&runner->monitor);
    monitor_leave(&runner->monitor);
}

void runner_note_waiting(struct runner *runner)
{
    runner->waits = true;
    runner_wake(runner);
}

void runner_set_listed(struct runner *runner, bool is_listed)
{
    runner->is_listed = is_listed;
    runner->was_seen = is_listed;
}

void runner_ask_to_stop(struct runner *runner)
{
    runner->is_stopping = true;
    runner_wake(runner);
}

bool runner_is_up_to(const struct runner *runner, uint64_t version)
{
    return runner->has_ended || runner->version >= version;
}

bool runner_has_ended(const struct runner *runner)
{
    return runner->has_ended;
}

void runner_free(struct runner *runner)
{
    pthread_join(runner->thread, NULL);
    free(runner);
}
