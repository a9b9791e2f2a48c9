/* A `counters` report from history. It also has a `timeline`, whose steps look like events and hold
 * each counter's highest value, so that no spike is averaged away. */
#include "agent/kinds/counters/counter_report.h"
#include "agent/render/times.h"
#include "agent/support/document.h"

struct merged {
    struct merge_request request;
    struct counter_report whole, step;
    int64_t step_index;
    struct period step_period; /* that its events cover; zero while it has none */
    json_t *timeline;
};

static bool begin(void *state, const struct merge_request *request)
{
    struct merged *self = state;
    self->request = *request;
    self->timeline = json_array();
    return self->timeline;
}

static void release(void *state)
{
    struct merged *self = state;
    counter_report_free(&self->whole);
    counter_report_free(&self->step);
    json_decref(self->timeline);
}

static void end_step(struct merged *self)
{
    const struct period period = self->step_period;
    if (period.to_ns > 0)
        self->timeline = document_append(
            self->timeline, json_pack("{s:o, s:I, s:o}", "time", times_to_json(period.to_ns),
                                      "duration_ns", (json_int_t)(period.to_ns - period.from_ns),
                                      "values", counter_report_highest(&self->step)));
    counter_report_free(&self->step);
    self->step = (struct counter_report){0};
    self->step_period = (struct period){0};
}

static void add_event(void *state, struct reader body, const struct definitions *definitions,
                      struct period part)
{
    struct merged *self = state;
    const struct counter_event event = counter_event_open(body, definitions);
    if (event.values.failed || !period_holds(part, event.wall_ns))
        return;
    counter_report_add(&self->whole, event);
    const struct period whole = self->request.period;
    if (self->request.points == 0)
        return;
    int64_t index = (event.wall_ns - whole.from_ns) /
                    ((whole.to_ns - whole.from_ns) / self->request.points + 1);
    if (index > self->step_index)
        end_step(self);
    self->step_index = MAX_OF(index, self->step_index);
    if (self->step_period.to_ns == 0)
        self->step_period.from_ns = event.wall_ns - event.length_ns;
    self->step_period.to_ns = event.wall_ns;
    counter_report_add(&self->step, event);
}

static json_t *report(void *state)
{
    struct merged *self = state;
    end_step(self);
    return document_set(counter_report_json(&self->whole), "timeline", json_incref(self->timeline));
}

const struct merger counter_merger = {sizeof(struct merged), begin, release, .add_event = add_event,
                                      .report = report};
