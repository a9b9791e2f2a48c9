/* The profiler's half of the kind `exceptions`.
 * It follows each exception from its throw to the catch in the source that ends it, which after an
 * await is on another thread. All but the start and the stop runs on the resolver's thread. */
#include "profiler/kinds/exceptions/exceptions.h"

#include "profiler/capture/admission.h"
#include "profiler/capture/capture.h"
#include "profiler/capture/features.h"
#include "profiler/capture/outbox.h"
#include "profiler/events/subscribers.h"
#include "profiler/kinds/exceptions/recent.h"
#include "profiler/kinds/exceptions/sites.h"
#include "profiler/kinds/exceptions/throws.h"
#include "profiler/runtime/lookup.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/glob.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/secrets/secret_text.h"
#include "profiler/shared/wire/events.h"
#include "profiler/stacks/frames.h"
#include "profiler/stacks/method_frames.h"
#include "profiler/stacks/places.h"
#include "profiler/values/reading/redaction.h"
#include "profiler/values/views/exception_views.h"

#include <stdlib.h>

enum {
    TICK_MS = 10,
    SWEEP_MS = 200, /* looking through all flights at each tick would take 1% of a core */
    /* A faulted task may never be awaited, so the wait for a further catch has to end. */
    TIMEOUT_MS = 3000,
};

/* Decides which exceptions become events, and counts the rest by group. One thread at a time. */

/* An exception that has been thrown. Its frames have been announced. */
struct thrown_exception {
    uint64_t type_hash;
    uint32_t caught_in; /* a frame id, or 0 */
    bool is_unhandled, has_values;
    uint64_t callers; /* the ids of the frames that may be the app's nearest, mixed */
    struct exception_head head;
    uint64_t request_tag;
    struct writer frames;       /* u32 ids; at least one */
    struct writer details;      /* what follows the head in RECORD_EXCEPTION */
    struct writer fingerprints; /* of the secrets in its messages, for a request */
};

struct exception_groups {
    struct capture *capture;
    struct admission admission;
    bool keep_counting, for_requests;
    bool
        awaits_values[EXCEPTION_MAX_GROUPS + 1]; /* one event with them is kept beyond the limits */
    bool wants_values;
    struct lookup by_key; /* to an element of `unsent` */
    uint32_t last_number;
    uint64_t unsent[EXCEPTION_MAX_GROUPS + 1]; /* counts that the agent has yet to hear of */
    struct writer record;
};

/* `groups` is zeroed. */
static void groups_init(struct exception_groups *groups, struct capture *capture,
                        const struct exceptions_request *request)
{
    groups->capture = capture;
    groups->keep_counting = request->keep_counting;
    admission_init(&groups->admission, request->max_events, request->max_per_second);
}

static void groups_free(struct exception_groups *groups)
{
    lookup_clear(&groups->by_key);
    writer_free(&groups->record);
}

static bool send_event(struct exception_groups *groups, const struct thrown_exception *exception,
                       uint32_t group, enum ring_priority priority)
{
    struct writer *record = &groups->record;
    struct exception_head head = exception->head;
    head.group =
        group | EXCEPTION_HAS_TRACE_ID | (exception->is_unhandled ? EXCEPTION_UNHANDLED : 0);
    writer_rewind(record, 0);
    if (groups->for_requests) {
        writer_u64(record, exception->request_tag);
        writer_block(record, writer_contents(&exception->fingerprints));
    }
    writer_block(record, writer_contents(&exception->frames));
    writer_block(record, reader_of(&exception->caught_in,
                                   exception->caught_in ? sizeof exception->caught_in : 0));
    writer_bytes(record, &head, sizeof head);
    writer_bytes(record, exception->details.data, exception->details.size);
    return !record->failed &&
           outbox_write(priority,
                        groups->for_requests ? RECORD_REQUEST_EXCEPTION : RECORD_EXCEPTION,
                        groups->capture->slot, writer_contents(record));
}

static uint64_t key_of(const struct thrown_exception *exception)
{
    uint32_t thrown_in;
    memcpy(&thrown_in, exception->frames.data, sizeof thrown_in);
    uint64_t place =
        lookup_mix(exception->type_hash, (uint64_t)thrown_in << 32 | exception->caught_in);
    return lookup_mix(place + exception->is_unhandled, exception->callers);
}

/* A group exists only once the agent has its first event, from which it learns what it is. */
static bool begin_group(struct exception_groups *groups, const struct thrown_exception *exception)
{
    uint32_t number = groups->last_number + 1;
    if (!send_event(groups, exception, number, RING_CLOSING))
        return false;
    groups->last_number = number;
    groups->awaits_values[number] = groups->wants_values && !exception->has_values;
    /* Without the memory, the next one begins a group again, and the agent merges the two. */
    bool is_kept = lookup_add(&groups->by_key, key_of(exception), &groups->unsent[number], false);
    (void)is_kept;
    return true;
}

static void groups_add(struct exception_groups *groups, const struct thrown_exception *exception)
{
    if (!groups->keep_counting && !exception->is_unhandled &&
        admission_is_over(&groups->admission)) {
        capture_count(groups->capture, COUNTER_SKIPPED);
        return;
    }
    const uint64_t *known = lookup_find(&groups->by_key, key_of(exception));
    uint32_t number = known ? (uint32_t)(known - groups->unsent) : EXCEPTION_NO_GROUP;
    bool is_first = !known && groups->last_number < EXCEPTION_MAX_GROUPS;
    bool is_admitted = admission_admit(&groups->admission) || exception->is_unhandled;
    bool is_awaited = exception->has_values && groups->awaits_values[number];
    bool is_sent = is_first ? begin_group(groups, exception)
                            : (is_admitted || is_awaited) &&
                                  send_event(groups, exception, number, RING_OPENING);
    groups->awaits_values[number] &= !(is_awaited && is_sent);
    if (!is_sent) {
        groups->unsent[number]++;
        capture_count(groups->capture, is_first || is_admitted ? COUNTER_DROPPED : COUNTER_SKIPPED);
    }
    *groups->capture->counters.settled += is_admitted;
}

static void groups_send_counts(struct exception_groups *groups)
{
    for (uint32_t number = 0; number <= groups->last_number; number++) {
        const struct exceptions_counted counted = {groups->unsent[number], number};
        if (counted.count > 0 &&
            outbox_write(RING_LOSS, RECORD_EXCEPTIONS_COUNTED, groups->capture->slot,
                         reader_of(&counted, sizeof counted)))
            groups->unsent[number] = 0;
    }
}

struct flight {
    uint64_t number; /* 0 while it is free */
    int64_t deadline_ns;
    bool was_caught;
    struct thrown_exception exception;
};

struct exceptions {
    struct writer patterns; /* as in the request */
    struct class_names names;
    struct sites sites;
    struct exception_groups groups;
    uint64_t last_number;
    size_t flight_count;
    int64_t next_sweep_ns;
    struct flight flights[RECENT_EXCEPTION_COUNT]; /* by number, modulo their count */
    int64_t next_tick_ns;
};

static bool is_wanted(const struct exceptions *self, const struct named_class *thrown)
{
    for (struct reader rest = writer_contents(&self->patterns); rest.left > 0 && !rest.failed;) {
        struct reader assembly = reader_block(&rest), path = reader_block(&rest);
        for (const struct named_class *type = thrown; type; type = type->parent)
            if (glob_matches(assembly, reader_of(type->assembly, strlen(type->assembly)), true) &&
                glob_matches_end(path, reader_of(type->path, strlen(type->path)), true))
                return true;
    }
    return self->patterns.size == 0;
}

static void forget(struct exceptions *self, struct flight *flight)
{
    writer_free(&flight->exception.frames);
    writer_free(&flight->exception.details);
    writer_free(&flight->exception.fingerprints);
    *flight = (struct flight){0};
    self->flight_count--;
}

/* Only the agent knows which assemblies are the framework's. Its nearest frame of the app's is one
 * of these two, and it merges the groups that it finds alike. */
static uint64_t callers_of(const struct writer *frames)
{
    uint64_t callers = 0;
    struct reader ids = writer_contents(frames);
    uint32_t id = reader_u32(&ids);
    for (int with_microsoft = 0; with_microsoft <= 1; with_microsoft++) {
        while (ids.left > 0 && sites_is_in_library(id, with_microsoft))
            id = reader_u32(&ids);
        callers = callers << 32 | id;
    }
    return callers;
}

static void land(struct exceptions *self, struct flight *flight)
{
    if (!self->groups.for_requests)
        groups_add(&self->groups, &flight->exception);
    else if (!send_event(&self->groups, &flight->exception, EXCEPTION_NO_GROUP, RING_OPENING))
        capture_count(self->groups.capture, COUNTER_DROPPED);
    forget(self, flight);
}

static void land_overdue(struct exceptions *self, int64_t now_ns)
{
    bool is_due = now_ns >= self->next_sweep_ns;
    if (is_due)
        self->next_sweep_ns = clock_deadline_ns(SWEEP_MS);
    for (size_t i = 1; is_due && i <= COUNT_OF(self->flights) && self->flight_count > 0; i++) {
        struct flight *flight = &self->flights[(self->last_number + i) % COUNT_OF(self->flights)];
        if (flight->number && flight->deadline_ns <= now_ns)
            land(self, flight);
    }
    groups_send_counts(&self->groups);
}

static bool write_frames(struct capture *capture, struct reader addresses, struct writer *out)
{
    struct exceptions *self = capture->state;
    while (addresses.left > 0) {
        uint32_t id = places_find(reader_u64(&addresses)).frame_id;
        if (out->size == 0 && addresses.left > 0 && sites_is_hidden(&self->sites, id))
            continue;
        if (!frames_announce(capture->slot, id))
            return false;
        writer_u32(out, id);
    }
    if (out->size == 0)
        writer_u32(out, FRAME_ID_UNKNOWN);
    return !out->failed;
}

/* Whether its Message, when the field is null, is the sentence that System.Exception makes up. */
static bool has_default_message(const struct named_class *type)
{
    while (type && !type->overrides_message)
        type = type->parent;
    return type && strcmp(type->path, "System.Exception") == 0;
}

static void write_cause(struct exceptions *self, struct reader *copied,
                        struct thrown_exception *exception)
{
    struct writer *out = &exception->details;
    struct copied_cause cause;
    reader_copy(copied, &cause, sizeof cause);
    struct reader units = reader_block(copied);
    size_t unit_count = units.left / sizeof(uint16_t);
    const struct named_class *type = class_names_find(&self->names, cause.type);
    bool is_default = !cause.has_message && has_default_message(type);
    bool is_cut = cause.message_units > unit_count;
    const struct cause_head head = {is_cut ? cause.message_units : 0, true, cause.has_inner};
    writer_bytes(out, &head, sizeof head);
    writer_string(out, type->name);
    size_t block = writer_block_begin(out);
    if (is_default)
        writer_format(out, "Exception of type '%s' was thrown.", type->name);
    utf8_from_utf16(out, units.next, unit_count);
    secret_text_redact_written(redaction_rules(), out, block, false, is_cut,
                               self->groups.for_requests ? &exception->fingerprints : NULL);
    if (!is_default && !cause.has_message)
        writer_text(out, "<computed>");
    else if (cause.is_partial && cause.has_message && !is_cut)
        writer_text(out, EXCEPTION_PARTIAL_MARK);
    writer_block_end(out, block);
}

static void write_as_utf8(struct writer *out, struct reader units)
{
    size_t block = writer_block_begin(out);
    utf8_from_utf16(out, units.next, units.left / sizeof(uint16_t));
    writer_block_end(out, block);
}

static bool write_details(struct exceptions *self, struct reader copied,
                          struct thrown_exception *exception)
{
    struct writer *out = &exception->details;
    write_as_utf8(out, reader_block(&copied)); /* the thread's name */
    write_as_utf8(out, reader_block(&copied)); /* the trace id */
    while (copied.left > 0 && !copied.failed)
        write_cause(self, &copied, exception);
    return !out->failed && !exception->fingerprints.failed;
}

static void take_throw(struct capture *capture, const struct exception_notice *notice,
                       struct reader rest)
{
    struct exceptions *self = capture->state;
    const struct named_class *type = class_names_find(&self->names, notice->type);
    capture_count(capture, COUNTER_CALLS);
    if (!is_wanted(self, type))
        return;
    if (!self->groups.for_requests)
        capture_count(capture, COUNTER_MATCHED);

    struct flight *flight = &self->flights[notice->number % COUNT_OF(self->flights)];
    if (flight->number)
        land(self, flight);
    *flight =
        (struct flight){notice->number, clock_deadline_ns(TIMEOUT_MS),
                        .exception = {type->name_hash, .head = {notice->thrown.time_ns,
                                                                notice->thrown.thread_id, 0}}};
    flight->exception.request_tag = notice->thrown.request_tag;
    self->last_number = notice->number;
    self->flight_count++;
    struct reader addresses = reader_part(&rest, notice->frame_count * sizeof(uint64_t));
    if (write_frames(capture, addresses, &flight->exception.frames) &&
        write_details(self, rest, &flight->exception)) {
        flight->exception.callers = callers_of(&flight->exception.frames);
        return;
    }
    forget(self, flight);
    capture_count(capture, COUNTER_DROPPED);
}

static void put_first(struct writer *frames, uint32_t id)
{
    if (frames->size >= STACK_MAX_FRAMES * sizeof id || !writer_extend(frames, sizeof id))
        return;
    memmove(frames->data + sizeof id, frames->data, frames->size - sizeof id);
    writer_patch_u32(frames, 0, id);
}

/* The stack walk leaves out generated code, so it blamed that code's caller for a throw there. For
 * one inside a catch or finally block, it gave the line of the try. */
static void correct_throw_site(uint8_t slot, struct writer *frames, uint64_t address)
{
    struct reader ids = writer_contents(frames);
    struct frame_definition walked, traced;
    struct place place = places_find(address);
    uint32_t id = place.frame_id;
    if (place.kind == PLACE_DYNAMIC && frames_announce(slot, id))
        put_first(frames, id);
    else if (frames_describe(reader_u32(&ids), &walked) && frames_describe(id, &traced) &&
             walked.kind == FRAME_MANAGED && walked.module_id == traced.module_id &&
             walked.token == traced.token && frames_announce(slot, id))
        writer_patch_u32(frames, 0, id);
}

static void take_catch(struct capture *capture, const struct exception_notice *notice)
{
    struct exceptions *self = capture->state;
    struct flight *flight = &self->flights[notice->number % COUNT_OF(self->flights)];
    const struct trace_ends *ends = &notice->caught.ends;
    if (flight->number != notice->number)
        return;
    for (size_t i = 0; !flight->was_caught && i < COUNT_OF(ends->innermost) && ends->innermost[i];
         i++) {
        if (sites_is_hidden(&self->sites, places_find(ends->innermost[i]).frame_id))
            continue;
        correct_throw_site(capture->slot, &flight->exception.frames, ends->innermost[i]);
        break;
    }
    flight->was_caught = true;
    flight->exception.has_values |= notice->caught.has_values;
    flight->deadline_ns = clock_deadline_ns(TIMEOUT_MS);

    uint32_t id = ends->caught_at ? places_find(ends->caught_at).frame_id : FRAME_ID_UNKNOWN;
    if (id == FRAME_ID_UNKNOWN)
        id = method_frames_managed(notice->caught.function, FRAME_NO_OFFSET);
    const struct catch_site site =
        sites_find_catch(&self->sites, id, class_names_find(&self->names, notice->type));
    if (site.frame_id)
        flight->exception.caught_in =
            frames_announce(capture->slot, site.frame_id) ? site.frame_id : FRAME_ID_UNKNOWN;
    if (site.is_last)
        land(self, flight);
}

/* The process is about to end, so all that still waits for a catch is sent too. */
static void take_last_frame(struct capture *capture, const struct exception_notice *notice)
{
    struct exceptions *self = capture->state;
    struct flight *flight = &self->flights[notice->number % COUNT_OF(self->flights)];
    if (flight->number != notice->number ||
        sites_may_catch(places_find(notice->caught.ends.caught_at).frame_id,
                        class_names_find(&self->names, notice->type)))
        return;
    flight->exception.is_unhandled = true;
    flight->exception.caught_in = 0;
    land_overdue(self, INT64_MAX);
    throws_count_unhandled();
}

static void take_raw(struct capture *capture, struct reader bytes)
{
    struct exception_notice notice;
    reader_copy(&bytes, &notice, sizeof notice);
    if (notice.kind == NOTICE_THROWN)
        take_throw(capture, &notice, bytes);
    else if (notice.kind == NOTICE_CAUGHT)
        take_catch(capture, &notice);
    else if (notice.kind == NOTICE_AT_LAST_FRAME)
        take_last_frame(capture, &notice);
}

/* It is called after each throw too, and a pass over all flights would cost more than the throw. */
static int64_t tick(struct capture *capture)
{
    struct exceptions *self = capture->state;
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns >= self->next_tick_ns) {
        land_overdue(self, now_ns);
        self->next_tick_ns = clock_deadline_ns(TICK_MS);
    }
    return self->next_tick_ns;
}

static void free_state(struct exceptions *self)
{
    writer_free(&self->patterns);
    class_names_free(&self->names);
    sites_free(&self->sites);
    groups_free(&self->groups);
    free(self);
}

static bool begin(struct capture *capture, const struct exceptions_request *settings,
                  struct reader patterns, enum throws_use use, struct error *err)
{
    static const struct resolver_client client = {.take_raw = take_raw, .tick = tick};
    if (!features_use(capture, FEATURE_EXCEPTIONS, err))
        return false;
    struct exceptions *self = capture->state = calloc(1, sizeof *self);
    if (!self)
        return error_out_of_memory(err);
    groups_init(&self->groups, capture, settings);
    self->groups.for_requests = use == THROWS_OF_REQUESTS;
    self->groups.wants_values = use == THROWS_WITH_VALUES;
    writer_bytes(&self->patterns, patterns.next, patterns.left);
    if (self->patterns.failed ? error_out_of_memory(err) : throws_join(capture, &client, use, err))
        return true;
    free_state(self);
    return false;
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    (void)reply;
    struct exceptions_request settings;
    reader_copy(&request, &settings, sizeof settings);
    struct reader patterns = reader_block(&request);
    if (request.failed || settings.max_per_second == 0)
        return error_set(err, ERR_INVALID, "the request for exceptions is malformed");
    bool with_values = request.left > 0 && reader_u8(&request);
    return begin(capture, &settings, patterns, with_values ? THROWS_WITH_VALUES : THROWS_PLAIN,
                 err);
}

bool exceptions_start_for_requests(struct capture *capture, struct error *err)
{
    return begin(capture, &(struct exceptions_request){0}, (struct reader){0}, THROWS_OF_REQUESTS,
                 err);
}

void exceptions_stop(struct capture *capture)
{
    throws_leave(capture);
    land_overdue(capture->state, INT64_MAX);
    free_state(capture->state);
}

const struct kind exceptions_capture_kind = {.start = start, .stop = exceptions_stop};
