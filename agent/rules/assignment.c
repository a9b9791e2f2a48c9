#include "agent/rules/assignment.h"

#include "agent/render/members.h"
#include "agent/support/log.h"

enum {
    MAX_RETRY_MS = 60000,
    INTERVAL_SLACK_MS = 250, /* ten intervals of a second may add up to a little less than ten */
    MISSING_EVENTS = 5,
    TRIGGER_FRAMES = 10,
};

static void fail(struct assignment *self, const struct rule_process *process,
                 const struct error *why)
{
    self->is_healthy = false;
    rule_set_note_failure(process->services.set, self->rule, &process->process, why);
}

static void succeed(struct assignment *self, const struct rule_process *process)
{
    if (!self->is_healthy)
        rule_set_note_success(process->services.set, self->rule, &process->process);
    self->is_healthy = true;
}

static uint32_t count_requests(const struct assignment *self)
{
    return (uint32_t)json_array_size(self->rule->requests);
}

static int64_t tend_always(struct assignment *self, struct rule_process *process)
{
    int64_t due_ns = INT64_MAX;
    bool is_healthy = true;
    for (uint32_t i = 0; i < count_requests(self); i++) {
        struct succession *succession = &self->requests[i];
        int64_t next_ns = succession_tend(succession, process, self->rule, i);
        due_ns = MIN_OF(due_ns, next_ns);
        is_healthy &= succession->is_healthy;
        if (succession->started_count > self->firing_count) {
            self->firing_count++;
            rule_set_note_firing(process->services.set, self->rule, &process->process);
        }
    }
    if (is_healthy)
        succeed(self, process);
    self->is_healthy = is_healthy;
    return due_ns;
}

static void tend_captures(struct assignment *self, struct rule_process *process)
{
    for (uint32_t i = 0; i < count_requests(self); i++) {
        struct rule_capture *capture = &self->requests[i].capture;
        struct error why;
        if (!capture->live || rule_capture_tend(capture, process, &why) == END_NONE)
            continue;
        rule_capture_release(capture, process);
        if (*why.detail)
            fail(self, process, &why);
    }
}

static bool may_fire(const struct assignment *self, const struct rule_process *process)
{
    for (uint32_t i = 0; i < count_requests(self); i++)
        if (self->requests[i].capture.live)
            return false;
    if (process->has_exited || !backoff_is_over(&self->backoff))
        return false;
    int64_t fired_ms = rule_set_fired_ms(process->services.set, self->rule, &process->process);
    int64_t since_ms = clock_wall_ns() / NS_PER_MS - fired_ms;
    /* A clock that was set back must not silence the rule. */
    return fired_ms == 0 || (self->rule->on != ON_START &&
                             (since_ms < 0 || since_ms >= MAX_OF(self->rule->cooldown_ms, 1000)));
}

static void note_firing(struct assignment *self, const struct rule_process *process)
{
    const struct runtime_info *info = &process->process.info;
    self->backoff = (struct backoff){0};
    rule_set_note_firing(process->services.set, self->rule, &process->process);
    log_line("rule %s fired in %s (pid %llu)", self->rule->name, info->name,
             (unsigned long long)info->pid);
}

/* True if any capture has started. `why` is the first failure, or empty. */
static bool start_captures(struct assignment *self, struct rule_process *process, json_t *trigger,
                           struct error *why)
{
    bool has_started = false;
    *why = (struct error){0};
    for (uint32_t i = 0; i < count_requests(self); i++) {
        const struct rule_start start = {self->rule, ROLE_FIRING, i,
                                         json_array_get(self->rule->requests, i),
                                         .trigger = trigger};
        struct error err;
        if (rule_capture_start(&self->requests[i].capture, process, &start, &err)) {
            has_started = true;
        } else if (!*why->detail) {
            *why = err;
            error_wrap(why, "cannot start `%s`", member_text(start.request, "kind"));
        }
    }
    return has_started;
}

static void conclude_firing(struct assignment *self, const struct rule_process *process,
                            bool has_fired, const struct error *why)
{
    if (has_fired)
        note_firing(self, process);
    else
        backoff_extend(&self->backoff, clock_monotonic_ns(), MAX_RETRY_MS);
    if (*why->detail)
        fail(self, process, why);
    else
        succeed(self, process);
}

/* Takes the trigger. */
static void fire(struct assignment *self, struct rule_process *process, json_t *trigger)
{
    struct error why;
    bool has_fired = start_captures(self, process, trigger, &why);
    conclude_firing(self, process, has_fired, &why);
    json_decref(trigger);
}

static json_t *describe_exception(const json_t *event)
{
    json_t *stack = json_object_get(event, "stack");
    while (json_array_size(stack) > TRIGGER_FRAMES)
        json_array_remove(stack, json_array_size(stack) - 1);
    return json_pack("{s:O*, s:O*, s:O*, s:O*}", "exception", json_object_get(event, "type"),
                     "time", json_object_get(event, "time"), "message",
                     json_object_get(event, "message"), "stack", stack);
}

/* Where the process ends with the exception, the trigger's own capture is all that there is. */
static void fire_on_exception(struct assignment *self, struct rule_process *process)
{
    struct live_capture *live = self->exception.capture.live;
    live_capture_ask_to_stop(live, NULL);
    live_capture_await_end(live, INT64_MAX);
    json_t *event = trigger_next_event(&self->exception);
    /* A throw that was dropped in a flood counts as matched, though its type is not known. */
    if (!event) {
        trigger_close(&self->exception, process);
        return;
    }
    json_t *trigger = describe_exception(event);
    bool is_fatal = json_is_true(json_object_get(event, "unhandled"));
    struct error why;
    bool has_started = start_captures(self, process, trigger, &why);
    if (is_fatal && process->has_exited)
        *why.detail = '\0';
    bool is_kept = is_fatal || process->has_exited;
    if (is_kept)
        trigger_keep(&self->exception, process, self->rule);
    trigger_close(&self->exception, process);
    self->exception.backoff = (struct backoff){0};
    conclude_firing(self, process, has_started || is_kept, &why);
    json_decref(trigger);
    json_decref(event);
}

/* Nothing waits for the exception during the cooldown, so a storm costs the app nothing more. */
static void tend_exception(struct assignment *self, struct rule_process *process)
{
    struct trigger *trigger = &self->exception;
    struct live_capture *live = trigger->capture.live;
    struct error why;
    bool has_ended = live && live_capture_state(live) >= CAPTURE_ENDED;
    if (live && live_capture_matched(live) > 0) {
        fire_on_exception(self, process);
    } else if (has_ended && !trigger_tend(trigger, process, &why)) {
        fail(self, process, &why);
    } else if (!live && may_fire(self, process)) {
        json_t *request = rule_exception_request(self->rule);
        bool had_failed = trigger->backoff.pause_ns > 0;
        if (!trigger_open(trigger, process, self->rule, request, &why))
            fail(self, process, &why);
        else if (had_failed && trigger->capture.live)
            succeed(self, process);
        json_decref(request);
    }
}

int64_t assignment_tend(struct assignment *self, struct rule_process *process)
{
    if (self->rule->on == ON_ALWAYS)
        return tend_always(self, process);
    tend_captures(self, process);
    if (self->rule->on == ON_START && may_fire(self, process))
        fire(self, process, NULL);
    if (self->rule->on == ON_EXCEPTION)
        tend_exception(self, process);
    return INT64_MAX;
}

void assignment_retry_now(struct assignment *self)
{
    self->backoff.until_ns = self->exception.backoff.until_ns = 0;
    for (size_t i = 0; i < COUNT_OF(self->requests); i++)
        self->requests[i].backoff.until_ns = 0;
}

/* Once seen, a counter may rightly be absent, as a histogram is without records. */
static void check_counter_exists(struct assignment *self, const struct rule_process *process,
                                 bool is_there)
{
    struct error why;
    if (is_there && !self->has_seen_counter && self->missing_count > 0)
        succeed(self, process);
    self->has_seen_counter |= is_there;
    if (self->has_seen_counter || ++self->missing_count != MISSING_EVENTS)
        return;
    error_set(&why, ERR_NOT_FOUND,
              "the counter \"%s\" has had no value yet; `clrprobe counters` shows the names",
              member_text(self->rule->condition, "counter"));
    fail(self, process, &why);
}

void assignment_take_counters(struct assignment *self, struct rule_process *process,
                              const json_t *event)
{
    const struct rule *rule = self->rule;
    const char *name = member_text(rule->condition, "counter");
    json_t *value = json_object_get(json_object_get(event, "values"), name);
    check_counter_exists(self, process, json_is_number(value));
    if (!json_is_number(value) || json_number_value(value) <= rule->above) {
        self->above_ns = 0;
        return;
    }
    self->above_ns += (int64_t)member_count(event, "duration_ns");
    if (self->above_ns >= (rule->for_ms - INTERVAL_SLACK_MS) * NS_PER_MS && may_fire(self, process))
        fire(self, process,
             json_pack("{s:s, s:O*, s:O}", "counter", name, "time", json_object_get(event, "time"),
                       "value", value));
}

void assignment_lose_counters(struct assignment *self, const struct rule_process *process,
                              const struct error *why)
{
    self->above_ns = 0;
    self->has_seen_counter = false;
    self->missing_count = 1;
    fail(self, process, why);
}

void assignment_end(struct assignment *self, struct rule_process *process, const char *warning)
{
    int64_t deadline_ns = clock_deadline_ns(ASSIGNMENT_STOP_MS);
    for (size_t i = 0; warning && i < COUNT_OF(self->requests); i++)
        if (self->requests[i].capture.live)
            live_capture_ask_to_stop(self->requests[i].capture.live, warning);
    for (size_t i = 0; i < COUNT_OF(self->requests); i++) {
        struct rule_capture *capture = &self->requests[i].capture;
        if (capture->live && warning)
            live_capture_await_end(capture->live, deadline_ns);
        rule_capture_release(capture, process);
    }
    trigger_close(&self->exception, process);
    rule_release(self->rule);
}
