#include "agent/rules/trigger.h"

#include "agent/captures/stream.h"
#include "agent/support/log.h"

enum {
    MAX_PAUSE_MS = 60000
};

bool trigger_open(struct trigger *trigger, struct rule_process *process, const struct rule *rule,
                  const json_t *request, struct error *err)
{
    if (trigger->capture.live || !backoff_is_over(&trigger->backoff))
        return true;
    backoff_extend(&trigger->backoff, clock_monotonic_ns(), MAX_PAUSE_MS);
    const struct rule_start start = {rule, ROLE_TRIGGER, .request = request};
    if (!rule_capture_start(&trigger->capture, process, &start, err))
        return process->has_exited;
    trigger->stream =
        stream_open_events(process->services.registry, live_capture_id(trigger->capture.live)->text,
                           &(struct event_query){.limit = UINT64_MAX, .follow = true}, err);
    if (!trigger->stream)
        trigger_close(trigger, process);
    return trigger->stream;
}

static void stop_reading(struct trigger *trigger)
{
    stream_close(trigger->stream);
    trigger->stream = NULL;
    writer_free(&trigger->lines);
    trigger->given_bytes = 0;
}

void trigger_close(struct trigger *trigger, struct rule_process *process)
{
    stop_reading(trigger);
    rule_capture_discard(&trigger->capture, process);
}

void trigger_keep(struct trigger *trigger, struct rule_process *process, const struct rule *rule)
{
    struct capture_owner owner = {ROLE_FIRING, .request = RULE_MAX_CAPTURES};
    memcpy(owner.rule, rule->name, sizeof owner.rule);
    memcpy(owner.process, process->process.id, sizeof owner.process);
    struct error err;
    stop_reading(trigger);
    if (!store_set_owner(registry_store(process->services.registry),
                         live_capture_id(trigger->capture.live), &owner, &err))
        log_line("rule %s cannot keep the capture that fired it: %s", rule->name, err.detail);
    rule_capture_release(&trigger->capture, process);
}

bool trigger_tend(struct trigger *trigger, struct rule_process *process, struct error *err)
{
    if (!trigger->capture.live || rule_capture_tend(&trigger->capture, process, err) == END_NONE)
        return true;
    trigger_close(trigger, process);
    return !*err->detail;
}

json_t *trigger_next_event(struct trigger *trigger)
{
    struct writer *lines = &trigger->lines;
    struct error ignored;
    if (trigger->stream && trigger->given_bytes == lines->size) {
        writer_rewind(lines, 0);
        trigger->given_bytes = 0;
        stream_read(trigger->stream, lines, &ignored);
    }
    size_t left = lines->size - trigger->given_bytes;
    if (left == 0)
        return NULL;
    const char *line = (const char *)lines->data + trigger->given_bytes;
    const char *end = memchr(line, '\n', left);
    size_t size = end ? (size_t)(end - line) + 1 : left;
    trigger->given_bytes += size;
    return json_loadb(line, size, 0, NULL);
}
