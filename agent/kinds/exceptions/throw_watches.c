#include "agent/kinds/exceptions/throw_watches.h"

#include "agent/recording/fields.h"
#include "agent/recording/side_capture.h"
#include "agent/render/call_parts.h"
#include "agent/support/numbering.h"
#include "profiler/shared/base/clock.h"

#include <stdlib.h>

enum {
    CHANGE_INTERVAL_MS = 200, /* each change has methods compiled again */
    FRAMES_PER_EXCEPTION = 8,
    KEPT_BYTES = 2 << 20, /* twice over; most frames are of exceptions that get no event */
    NO_WATCH = UINT32_MAX,
};

struct indexes VECTOR(uint32_t); /* of watches */

struct group {
    bool is_seen, has_values;
    struct indexes watches;
};

struct side {
    struct side_capture capture;
    struct indexes rows;
};

/* Each is followed by a block with the parts. */
struct kept_frame {
    uint32_t watch, thread_id;
    struct throw_part throw;
};

struct throw_watches {
    struct recording *recording;
    const json_t *values;
    struct secret_names rules;
    struct watches watches;
    struct numbering by_method; /* to the index of its watch, or NO_WATCH */
    struct group groups[EXCEPTION_MAX_GROUPS + 1];
    struct side sides[2];
    uint32_t newest_side;
    struct writer young, old;
    int64_t young_until_ns, old_until_ns, forgotten_until_ns; /* the latest throw among each */
    int64_t change_due_ns, lossy_until_ns;
    uint64_t known_losses[2];
    bool has_given_up;
};

struct throw_watches *throw_watches_create(struct recording *recording, const json_t *values,
                                           struct error *err)
{
    struct throw_watches *self = calloc(1, sizeof *self);
    if (!self) {
        error_out_of_memory(err);
        return NULL;
    }
    self->recording = recording;
    self->values = values;
    self->by_method.value_bytes = sizeof(uint32_t);
    if (recording_check_locals(recording, &self->rules, err))
        return self;
    free(self);
    return NULL;
}

void throw_watches_destroy(struct throw_watches *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < COUNT_OF(self->sides); i++) {
        side_capture_free(&self->sides[i].capture);
        vector_free(&self->sides[i].rows);
    }
    for (size_t i = 0; i < COUNT_OF(self->groups); i++)
        vector_free(&self->groups[i].watches);
    secret_names_free(&self->rules);
    watches_free(&self->watches);
    numbering_free(&self->by_method);
    writer_free(&self->young);
    writer_free(&self->old);
    free(self);
}

static uint32_t plan(struct throw_watches *self, struct method_ref method)
{
    struct error why;
    struct watchable body;
    struct catalog *catalog = target_borrow_catalog(self->recording->target);
    bool is_planned = watchable_open(&body, catalog, method, &self->rules, &why) &&
                      watches_add_whole(&self->watches, &body, WATCH_THROWS, &why);
    watchable_free(&body);
    target_return_catalog(self->recording->target);
    if (is_planned)
        return (uint32_t)self->watches.list.count - 1;
    recording_warn(self->recording, "Some frames have no values, as %s.", why.detail);
    return NO_WATCH;
}

static uint32_t watch_of(struct throw_watches *self, struct method_ref method)
{
    struct reader key = reader_of(&method, sizeof method);
    uint32_t number = numbering_find(&self->by_method, key);
    if (number != NUMBERING_NONE)
        return *(uint32_t *)numbering_value(&self->by_method, number);
    int64_t most = fields_number(self->values, "max_methods");
    if (self->watches.list.count >= (size_t)most) {
        recording_warn(self->recording,
                       "Some frames have no values, as %lld methods have been probed; raise "
                       "max_methods, or narrow the capture with `types`.",
                       (long long)most);
        return NO_WATCH;
    }
    number = numbering_add(&self->by_method, key);
    if (number == NUMBERING_NONE)
        return NO_WATCH;
    return *(uint32_t *)numbering_value(&self->by_method, number) = plan(self, method);
}

/* The frame's module has had its warning if it has no lines. */
void throw_watches_note_group(struct throw_watches *self, uint32_t number,
                              const struct frame_table *frames, struct stack reach)
{
    if (number == EXCEPTION_NO_GROUP || number > EXCEPTION_MAX_GROUPS)
        return;
    struct group *group = &self->groups[number];
    for (size_t i = 0; !group->is_seen && i < reach.count; i++) {
        struct frame frame = frame_table_get(frames, reach.frames[i]);
        struct method_ref method = frame_table_method(frames, reach.frames[i]);
        uint32_t watch =
            method.token && frame.line > 0 && !frame.framework ? watch_of(self, method) : NO_WATCH;
        if (watch != NO_WATCH &&
            (group->watches.count == 0 || group->watches.at[group->watches.count - 1] != watch))
            vector_add(&group->watches, watch);
    }
    group->is_seen = true;
}

void throw_watches_note_values(struct throw_watches *self, uint32_t number)
{
    if (number <= EXCEPTION_MAX_GROUPS)
        self->groups[number].has_values = true;
}

static void give_up(struct throw_watches *self, const char *reason)
{
    self->has_given_up = true;
    recording_warn(self->recording, "Later exceptions have no values, as %s.", reason);
}

static void keep_frame(struct throw_watches *self, const struct side *side, struct reader payload)
{
    struct call_entry entry;
    struct part part;
    reader_copy(&payload, &entry, sizeof entry);
    if (entry.method_index >= side->rows.count || !call_parts_find(payload, PART_THROW, &part))
        return;
    if (self->young.size > KEPT_BYTES) {
        const struct writer spare = self->old;
        self->old = self->young;
        self->young = spare;
        writer_rewind(&self->young, 0);
        self->forgotten_until_ns = self->old_until_ns;
        self->old_until_ns = self->young_until_ns;
    }
    struct kept_frame kept = {side->rows.at[entry.method_index], .thread_id = entry.thread_id};
    reader_copy(&part.value, &kept.throw, sizeof kept.throw);
    self->young_until_ns = MAX_OF(self->young_until_ns, kept.throw.thrown_ns);
    writer_bytes(&self->young, &kept, sizeof kept);
    writer_block(&self->young, payload);
}

static void take_reply(struct throw_watches *self, struct reader reply)
{
    struct clock_pair clocks;
    if (!clock_pair_read(&reply, &clocks))
        return;
    for (struct method_status status;
         reply.left > sizeof(uint32_t) && method_status_read(&reply, &status);)
        if (status.state == METHOD_REFUSED)
            recording_warn(self->recording, "The frames of a method have no values, as %.300s.",
                           status.reason);
    self->recording->recompiled += reader_u32(&reply);
}

static void take_records(struct throw_watches *self, size_t index)
{
    struct side *side = &self->sides[index];
    if (!side->capture.is_open)
        return;
    side_capture_take(&side->capture);
    const struct feed_batch *batch = &side->capture.batch;
    take_reply(self, writer_contents(&batch->reply));
    for (struct reader records = writer_contents(&batch->records);
         records.left > 0 && !records.failed;) {
        uint8_t type = reader_u8(&records);
        struct reader payload = reader_block(&records);
        if (type == RECORD_CALL_ENTRY)
            keep_frame(self, side, payload);
        if (type == RECORD_OVER_BUDGET)
            give_up(self, "the probes took more of the app's CPU time than max_overhead allows");
    }
    if (batch->ending.how == FEED_FAILED)
        give_up(self, batch->ending.error.detail);
    tally_update(&side->capture.tally);
    struct stats total = tally_total(&side->capture.tally);
    if (total.skipped + total.dropped != self->known_losses[index])
        self->lossy_until_ns = clock_wall_ns() - self->recording->stored.wall_offset_ns;
    self->known_losses[index] = total.skipped + total.dropped;
}

static void open_side(struct throw_watches *self, struct side *side)
{
    const json_t *values = self->values;
    struct writer methods = {0}, request = {0};
    FOR_EACH (row, &side->rows)
        writer_bytes(&methods, &self->watches.list.at[*row].method, sizeof(struct method_ref));
    const struct arguments_request settings = {
        .max_events = UINT32_MAX,
        .max_per_second = (uint32_t)fields_number(values, "max_per_second") * FRAMES_PER_EXCEPTION,
        .limits = {(uint32_t)fields_number(values, "depth"),
                   (uint32_t)fields_number(values, "items"),
                   (uint32_t)fields_number(values, "chars")},
        .with_this = true,
        .methods = writer_contents(&methods)};
    arguments_request_write(&request, &settings);
    writer_u32(&request, (uint32_t)fields_number(values, "max_overhead"));
    writer_u32(&request, (uint32_t)side->rows.count);
    FOR_EACH (row, &side->rows)
        writer_block(&request, self->watches.list.at[*row].watch->bytes);
    struct error why;
    const struct source_start start = {.kind = CAPTURE_LOCALS,
                                       .duration_ms = (uint32_t)fields_number(values, "duration"),
                                       .counter_rows = (uint32_t)side->rows.count,
                                       .request = writer_contents(&request)};
    self->recording->recompiled += side->rows.count;
    self->recording->out_of_memory |= methods.failed || request.failed;
    if (!self->recording->out_of_memory &&
        !side_capture_open(&side->capture, self->recording->target, start, &why))
        give_up(self, why.detail);
    writer_free(&methods);
    writer_free(&request);
}

static struct indexes list_wanted(const struct throw_watches *self, bool is_over)
{
    struct indexes wanted = {0};
    bool *is_wanted = calloc(self->watches.list.count + 1, sizeof *is_wanted);
    for (size_t number = 0; is_wanted && !self->has_given_up && number < COUNT_OF(self->groups);
         number++) {
        const struct group *group = &self->groups[number];
        for (size_t i = 0; !(is_over && group->has_values) && i < group->watches.count; i++)
            is_wanted[group->watches.at[i]] = true;
    }
    for (uint32_t i = 0; is_wanted && i < self->watches.list.count; i++)
        if (is_wanted[i])
            vector_add(&wanted, i);
    free(is_wanted);
    return wanted;
}

bool throw_watches_are_awaited(const struct throw_watches *self)
{
    struct indexes wanted = list_wanted(self, true);
    bool has_any = wanted.count > 0;
    vector_free(&wanted);
    return has_any;
}

static bool are_same(const struct indexes *a, const struct indexes *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->at, b->at, a->count * sizeof *a->at) == 0);
}

/* The last side goes only once the next is armed, so the methods that both have keep their code. */
void throw_watches_tend(struct throw_watches *self, bool is_over)
{
    for (size_t i = 0; i < COUNT_OF(self->sides); i++)
        take_records(self, i);
    struct side *newest = &self->sides[self->newest_side],
                *other = &self->sides[!self->newest_side];
    bool is_arming = newest->capture.is_open && !newest->capture.is_armed;
    if (!is_arming)
        side_capture_ask_to_stop(&other->capture);
    if (is_arming || other->capture.is_open || clock_monotonic_ns() < self->change_due_ns)
        return;
    struct indexes wanted = list_wanted(self, is_over);
    if (are_same(&wanted, &newest->rows)) {
        vector_free(&wanted);
        return;
    }
    vector_free(&other->rows);
    other->rows = wanted;
    self->newest_side = !self->newest_side;
    self->known_losses[self->newest_side] = 0;
    self->change_due_ns = clock_deadline_ns(CHANGE_INTERVAL_MS);
    if (wanted.count > 0)
        open_side(self, other);
}

static void find_in(const struct throw_watches *self, const struct writer *frames,
                    const struct exception_head *exception, struct passed_frames *out)
{
    for (struct reader in = writer_contents(frames); in.left > 0 && !in.failed;) {
        struct kept_frame kept;
        reader_copy(&in, &kept, sizeof kept);
        struct reader parts = reader_block(&in);
        if (kept.throw.thrown_ns == exception->time_ns && kept.thread_id == exception->thread_id)
            vector_add(
                out, (struct passed_frame){&self->watches.list.at[kept.watch], kept.throw, parts});
    }
}

/* While two sides are open, the order between their frames is not known. */
bool throw_watches_find(struct throw_watches *self, const struct exception_head *exception,
                        struct passed_frames *out)
{
    if (self->sides[0].capture.is_open && self->sides[1].capture.is_open)
        self->lossy_until_ns = clock_wall_ns() - self->recording->stored.wall_offset_ns;
    for (size_t i = 0; i < COUNT_OF(self->sides); i++)
        take_records(self, i);
    find_in(self, &self->old, exception, out);
    find_in(self, &self->young, exception, out);
    if (exception->time_ns > self->forgotten_until_ns)
        return exception->time_ns > self->lossy_until_ns;
    recording_warn(self->recording,
                   "Some frames may have no values, as they came faster than their "
                   "exceptions could be stored; lower `depth` or `items`.");
    return false;
}
