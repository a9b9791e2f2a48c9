#include "agent/rules/succession.h"

enum {
    STEADY_MS = 10000,   /* a capture that lasts this long is no part of a storm */
    SHORT_GAP_MS = 3000, /* and a pause up to this long is not worth an error */
    MAX_RETRY_MS = 60000,
};

static void fail(struct succession *self, const struct rule_process *process,
                 const struct rule *rule, const struct error *why)
{
    self->is_healthy = false;
    if (!process->has_exited)
        rule_set_note_failure(process->services.set, rule, &process->process, why);
}

/* The capture has ended before a successor was armed. */
static void pause_after(struct succession *self, struct rule_process *process,
                        const struct rule *rule, enum end_reason reason, struct error *why)
{
    int64_t started_ns = self->capture.started_ns, now_ns = clock_monotonic_ns();
    rule_capture_release(&self->capture, process);
    self->is_healthy |= reason == END_COMPLETE;
    backoff_extend(&self->backoff, started_ns, rule->cooldown_ms);
    if (reason == END_COMPLETE || reason == END_OVERHEAD)
        self->backoff.until_ns = started_ns + MAX_OF(rule->cooldown_ms * NS_PER_MS, NS_PER_S);
    else if (!*why->detail && self->backoff.until_ns > now_ns + SHORT_GAP_MS * NS_PER_MS)
        error_set(why, ERR_BUSY,
                  "its captures keep ending early, so it pauses between them, for up to its "
                  "cooldown; %s",
                  reason == END_MAX_EVENTS ? "raise max_events, or set keep_counting"
                                           : "delete the rule to stop it for good");
    if (*why->detail)
        fail(self, process, rule, why);
}

static void start_next(struct succession *self, struct rule_process *process,
                       const struct rule *rule, uint32_t index)
{
    const struct rule_start start = {
        rule, rule->source == RULE_BUILT_IN ? ROLE_BUILT_IN : ROLE_FIRING, index,
        json_array_get(rule->requests, index), .is_successor = self->capture.live != NULL};
    struct rule_capture next;
    struct error why;
    if (self->capture.live && !rule_capture_check_matched(&self->capture, &why))
        fail(self, process, rule, &why);
    bool is_started = rule_capture_start(&next, process, &start, &why);
    if (self->capture.live)
        live_capture_expire(self->capture.live);
    rule_capture_release(&self->capture, process);
    self->capture = next;
    self->started_count += is_started;
    if (is_started)
        return;
    backoff_extend(&self->backoff, clock_monotonic_ns(), MAX_RETRY_MS);
    fail(self, process, rule, &why);
}

int64_t succession_tend(struct succession *self, struct rule_process *process,
                        const struct rule *rule, uint32_t index)
{
    struct rule_capture *capture = &self->capture;
    struct error why;
    enum end_reason reason = capture->live ? rule_capture_tend(capture, process, &why) : END_NONE;
    int64_t age_ns = clock_monotonic_ns() - capture->started_ns;
    if (capture->live && age_ns >= MIN_OF(capture->duration_ns, STEADY_MS * NS_PER_MS)) {
        self->backoff = (struct backoff){0};
        self->is_healthy |= !live_capture_is_waiting(capture->live);
    }
    if (reason != END_NONE)
        pause_after(self, process, rule, reason, &why);
    /* However short its duration, a capture has a second, as each makes a file. */
    int64_t length_ns = MAX_OF(capture->duration_ns, NS_PER_S);
    if (!process->has_exited &&
        (capture->live ? age_ns >= length_ns : backoff_is_over(&self->backoff)))
        start_next(self, process, rule, index);
    return capture->live ? capture->started_ns + MAX_OF(capture->duration_ns, NS_PER_S)
                         : self->backoff.until_ns;
}
