#include "agent/captures/pending.h"

#include "agent/captures/batch.h"
#include "agent/kinds/kinds.h"
#include "agent/methods/pending_search.h"
#include "agent/render/members.h"
#include "agent/support/document.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/loads.h"
#include "profiler/shared/wire/records.h"

enum {
    MAX_BATCHES = BATCH_MAX_SLOTS,
    MAX_ROWS = UINT16_MAX, /* by which a tree's nodes name their methods */
    FRAMES_PER_BATCH = 1 << 24,
    MAX_EXPLAINED = 3,
};

struct pending {
    const struct kind *kind;
    const json_t *values;
    struct recording *recording;
    struct pending_search search;
    struct batch *batches[MAX_BATCHES];
    size_t count;
    uint32_t row_count;
    uint64_t events_left;
    uint64_t loads, unawaited_loads; /* the counters as the last search began */
    int64_t deadline_ns;
    bool is_ending;
};

static const json_t *patterns_of(const struct pending *self)
{
    const char *field = self->kind->pending->patterns_field;
    return field ? json_object_get(self->values, field) : NULL;
}

static uint64_t count_loads(const struct pending *self, enum counter counter)
{
    return counters_sum(&self->recording->tally.counters, 0, counter);
}

static uint64_t count_settled(const struct pending *self)
{
    uint64_t settled = 0;
    for (size_t i = 0; i < self->count; i++)
        settled += *self->batches[i]->recording.tally.counters.settled;
    return settled;
}

/* A later batch gets what is left of max_events. */
static json_t *values_for_batch(const struct pending *self)
{
    uint64_t most = (uint64_t)fields_number(self->values, "max_events");
    uint64_t left = most - MIN_OF(count_settled(self), most - 1);
    return document_set(json_copy((json_t *)self->values), "max_events",
                        json_integer((json_int_t)left));
}

static struct batch *prepare_batch(struct pending *self, struct error *err)
{
    const struct recording_part part = {self->recording, &self->search, self->row_count,
                                        (uint32_t)self->count * FRAMES_PER_BATCH,
                                        &self->events_left};
    struct batch *batch = batch_prepare(self->kind, values_for_batch(self), part, err);
    self->recording->details_changed = true;
    if (!batch || (self->count < MAX_BATCHES &&
                   self->row_count + batch->recording.tally.counters.rows <= MAX_ROWS))
        return batch;
    batch_free(batch);
    error_set(err, ERR_UNSUPPORTED, BATCH_LIMIT_MESSAGE, MAX_BATCHES);
    return NULL;
}

static void add_batch(struct pending *self, struct batch *batch)
{
    self->batches[self->count++] = batch;
    self->row_count += batch->recording.tally.counters.rows;
    self->recording->is_waiting = false;
}

static uint32_t ms_left(const struct pending *self)
{
    return (uint32_t)MAX_OF((self->deadline_ns - clock_monotonic_ns()) / NS_PER_MS, 0) + 1;
}

/* What the batches' recordings have to tell the capture. */
static void collect(struct pending *self)
{
    struct recording *whole = self->recording;
    whole->recompiled = 0;
    for (size_t i = 0; i < self->count; i++) {
        struct recording *part = &self->batches[i]->recording;
        whole->details_changed |= part->details_changed;
        whole->out_of_memory |= part->out_of_memory;
        whole->recompiled += part->recompiled;
        part->details_changed = false;
    }
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    (void)request;
    struct pending *self = state;
    self->kind = kinds_find(fields_text(values, "kind"));
    self->values = values;
    self->recording = recording;
    self->events_left = (uint64_t)fields_number(values, "max_events");
    recording->is_waiting = true;
    if (!pending_search_open(&self->search, json_array_size(patterns_of(self)), err))
        return false;
    struct batch *first = prepare_batch(self, err);
    if (first)
        add_batch(self, first);
    collect(self);
    return first || pending_search_found_nothing(err);
}

static void release(void *state)
{
    struct pending *self = state;
    while (self->count > 0)
        batch_free(self->batches[--self->count]);
    pending_search_free(&self->search);
}

/* The batch that has the new methods, or NULL. */
static struct batch *arm_new_methods(struct pending *self, struct error *err)
{
    if (self->count > 0 && self->kind->pending->extend)
        return batch_extend(self->batches[0], ms_left(self), err) ? self->batches[0] : NULL;
    struct batch *batch = prepare_batch(self, err);
    bool is_armed = batch && batch_arm(batch, ms_left(self), self->count > 0, err);
    if (batch && batch->is_armed) /* it lists its methods, even if all were refused */
        add_batch(self, batch);
    else
        batch_free(batch);
    return is_armed ? batch : NULL;
}

/* Only a failure before anything is armed is the capture's. */
static bool search_again(struct pending *self, bool may_be_late, struct error *err)
{
    uint64_t unawaited_loads = self->unawaited_loads;
    self->unawaited_loads = count_loads(self, LOADS_UNAWAITED_COUNTER);
    self->loads = count_loads(self, LOADS_COUNTER);
    bool had_methods = self->count > 0;
    struct batch *batch = arm_new_methods(self, err);
    if (batch && may_be_late && count_loads(self, LOADS_UNAWAITED_COUNTER) != unawaited_loads)
        self->kind->pending->note_late(batch->state);
    *self->recording->tally.counters.settled = self->loads;
    if (had_methods && self->search.has_new_own_code && self->kind->pending->warning_of_load)
        recording_warn(self->recording, "%s", self->kind->pending->warning_of_load);
    if (batch || pending_search_found_nothing(err) || link_is_broken(self->recording->target->link))
        return true;
    if (had_methods)
        recording_warn(self->recording, "Some methods that loaded later are left out: %s.",
                       err->detail);
    return had_methods;
}

/* The second search is for what loaded between `prepare` and now. */
static bool armed(void *state, struct reader reply, struct error *err)
{
    (void)reply;
    struct pending *self = state;
    self->deadline_ns = clock_deadline_ns(self->recording->duration_ms);
    bool is_armed = (self->count == 0 || batch_arm(self->batches[0], ms_left(self), false, err)) &&
                    search_again(self, false, err);
    self->is_ending = !is_armed;
    collect(self);
    return is_armed;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    (void)state, (void)payload;
    return type == RECORD_MODULE_LOADED;
}

static enum end_reason tend_batch(struct pending *self, struct batch *batch, struct error *err)
{
    batch_take(batch);
    enum end_reason reason = batch->kind->progress(batch->state, err);
    if (reason == END_OVERHEAD || (reason != END_NONE && self->count == 1))
        return reason;
    *err = batch->ending.error;
    if (batch->ending.how == FEED_MASKED)
        recording_warn(self->recording,
                       "The capture was stopped because a mask that it needs was switched off.");
    return batch->ending.how == FEED_MASKED   ? END_STOPPED
           : batch->ending.how == FEED_FAILED ? END_ERROR
                                              : END_NONE;
}

static enum end_reason progress(void *state, struct error *err)
{
    struct pending *self = state;
    enum end_reason reason = END_NONE;
    for (size_t i = 0; i < self->count && reason == END_NONE; i++)
        reason = tend_batch(self, self->batches[i], err);
    if (reason == END_NONE && !fields_number(self->values, "keep_counting") &&
        count_settled(self) >= (uint64_t)fields_number(self->values, "max_events"))
        reason = END_MAX_EVENTS;
    if (reason == END_NONE && !self->is_ending && count_loads(self, LOADS_COUNTER) != self->loads &&
        !search_again(self, true, err))
        reason = END_ERROR;
    self->is_ending |= reason != END_NONE;
    for (size_t i = 0; i < self->count && self->is_ending; i++)
        batch_ask_to_stop(self->batches[i]);
    collect(self);
    return reason;
}

static void committed(void *state, bool is_stored)
{
    struct pending *self = state;
    for (size_t i = 0; i < self->count; i++)
        tally_note_commit(&self->batches[i]->recording.tally, is_stored);
}

static json_t *list_unmatched(const struct pending *self)
{
    const json_t *patterns = patterns_of(self);
    json_t *unmatched = json_array();
    for (size_t i = 0; i < self->search.count; i++)
        if (!self->search.patterns[i].is_matched)
            unmatched = document_append(unmatched, json_incref(json_array_get(patterns, i)));
    return unmatched;
}

/* A request for it alone, and not pending, is refused with the near matches. */
static void explain_unmatched(struct pending *self, json_t *pattern)
{
    json_t *values = document_set(json_copy((json_t *)self->values),
                                  self->kind->pending->patterns_field, json_pack("[O]", pattern));
    struct error why;
    bool is_alive = !link_is_broken(self->recording->target->link);
    struct batch *batch =
        batch_prepare(self->kind, values, (struct recording_part){.whole = self->recording}, &why);
    if (is_alive && !batch && *why.detail)
        recording_warn(self->recording, "By the end of the capture, %s%s", why.detail,
                       why.detail[strlen(why.detail) - 1] == '?' ? "" : ".");
    else
        recording_warn(self->recording, "Nothing that the app loaded matched %.200s.",
                       json_string_value(pattern));
    batch_free(batch);
}

static void finish(void *state, int64_t end_ns)
{
    (void)end_ns;
    struct pending *self = state;
    uint64_t unknown_records = 0;
    for (size_t i = 0; i < self->count; i++)
        batch_ask_to_stop(self->batches[i]);
    for (size_t i = 0; i < self->count; i++) {
        batch_finish(self->batches[i]);
        unknown_records += self->batches[i]->unknown_records;
    }
    if (unknown_records > 0)
        recording_warn(self->recording, "Some of the profiler's records were not understood.");
    json_t *unmatched = list_unmatched(self);
    for (size_t i = 0; i < MIN_OF(json_array_size(unmatched), MAX_EXPLAINED); i++)
        explain_unmatched(self, json_array_get(unmatched, i));
    json_decref(unmatched);
    if (self->count == 0 && !patterns_of(self))
        recording_warn(self->recording, "The app loaded no library that this kind can follow.");
    collect(self);
}

static uint64_t close_tallies(void *state)
{
    struct pending *self = state;
    uint64_t dropped = 0;
    for (size_t i = 0; i < self->count; i++) {
        struct batch *batch = self->batches[i];
        tally_close(&batch->recording.tally, batch->ending.time_ns == 0);
        dropped += tally_total(&batch->recording.tally).dropped;
    }
    return dropped;
}

/* Lists are joined and counts are added. Takes both. */
static json_t *join(json_t *sum, json_t *more)
{
    bool is_joined = sum && more;
    if (is_joined && json_is_array(sum)) {
        is_joined = json_array_extend(sum, more) == 0;
    } else if (is_joined && json_is_integer(sum)) {
        json_integer_set(sum, json_integer_value(sum) + json_integer_value(more));
    } else if (is_joined) {
        const char *name;
        json_t *value;
        json_object_foreach (more, name, value) {
            json_t *own = json_object_get(sum, name);
            is_joined &= json_object_set_new(sum, name,
                                             own ? join(json_incref(own), json_incref(value))
                                                 : json_incref(value)) == 0;
        }
    }
    json_decref(more);
    if (is_joined)
        return sum;
    json_decref(sum);
    return NULL;
}

static json_t *join_batches(const struct pending *self, json_t *(*describe)(void *state),
                            const char *if_none)
{
    json_t *sum = self->count > 0 && describe ? json_object() : json_loads(if_none, 0, NULL);
    for (size_t i = 0; describe && i < self->count; i++) {
        tally_update(&self->batches[i]->recording.tally);
        sum = join(sum, describe(self->batches[i]->state));
    }
    return sum;
}

static json_t *stats(void *state)
{
    const struct pending *self = state;
    return join_batches(self, self->kind->stats, self->kind->pending->empty_stats);
}

static json_t *details(void *state)
{
    const struct pending *self = state;
    return document_set(join_batches(self, self->kind->details, self->kind->pending->empty_details),
                        "pending", list_unmatched(self));
}

static json_t *report(void *state)
{
    const struct pending *self = state;
    return join_batches(self, self->kind->report, self->kind->pending->empty_report);
}

const struct kind pending_kind = {
    .name = "pending",
    .source = &profiler_source,
    .wire_kind = CAPTURE_LOADS,
    .state_bytes = sizeof(struct pending),
    .prepare = prepare,
    .release = release,
    .armed = armed,
    .record = record,
    .progress = progress,
    .committed = committed,
    .finish = finish,
    .close_tallies = close_tallies,
    .stats = stats,
    .details = details,
    .report = report,
};
