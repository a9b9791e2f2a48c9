/* `requests`: what the service was asked, and the SQL, HTTP calls, logs and exceptions of each. */
#include "agent/kinds/requests/requests.h"

#include "agent/kinds/requests/request_text.h"
#include "agent/methods/pending_search.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/secrets/secret_scan.h"
#include "profiler/shared/wire/records.h"

enum {
    MAX_EVENTS = 10000000,
    /* A parameter of a batch is a value in an object in a list, in an object in a list. */
    VALUE_DEPTH = 3,
    VALUE_ITEMS = 100,
    /* The profiler gives up on an exception's catch a little sooner. */
    EXCEPTION_WAIT_MS = 4000,
    LOOK_INTERVAL_MS = 5000, /* for libraries that have been loaded */
};

static const struct field fields[] = {
    {"path", FIELD_TEXT, .most = 1024, .example = "\"/orders/*\"",
     .about = "Only requests whose path or route fits this, with `*` for any text.",
     .label = "Path or route", .input = "code", .placeholder = "all, or such as /orders/*",
     .is_main = true},
    {"when", FIELD_TEXT, .most = SYNTAX_MAX_CHARACTERS, .example = "\"status >= 500\"",
     .about = "A condition that chooses the events. The report counts the other requests too.",
     .label = "Only when", .input = "code", .placeholder = "always",
     .hint = "As in C#: status >= 500, $duration > 500ms, $exception != null, verb == \"POST\"",
     .is_main = true},
    {"max_events", FIELD_NUMBER, .fallback = 100, .least = 1, .most = MAX_EVENTS,
     .about = "How many requests to record.", .label = "Requests to record", .is_main = true},
    {"max_per_second", FIELD_NUMBER, .fallback = 1000, .least = 1, .most = MAX_EVENTS,
     .about = "Further matches in a second are only counted.", .label = "Requests a second"},
    {"max_overhead", FIELD_SHARE, .fallback = OVERHEAD_WHOLE / 10, .most = OVERHEAD_WHOLE,
     .example = "0.25",
     .about = "The share of the app's CPU time that the probes may take. 1 is no limit.",
     .label = "Share of the app’s CPU at most"},
    {"chars", FIELD_NUMBER, .fallback = 4000, .least = 100, .most = 100000,
     .about = "Characters of each query, URL, message and value.", .label = "Characters of a text"},
    {"keep_counting", FIELD_FLAG, .fallback = true,
     .about = "After `max_events`, go on counting for the report until `duration`."},
    {"pending", FIELD_FLAG,
     .about = "Follow each library from when it loads, also if none has yet.",
     .label = "Wait for libraries that load later"},
    {0},
};

static bool check(const json_t *values, struct error *err)
{
    const char *path = fields_text(values, "path");
    if (path && *path && *path != '/' && *path != '*')
        return error_set(err, ERR_INVALID,
                         "\"path\" must start with / or *, as in \"path\": \"/orders/*\"");
    struct request_condition condition;
    bool is_valid = request_condition_parse(&condition, fields_text(values, "when"), err);
    request_condition_free(&condition);
    return is_valid;
}

/* The tally has a row for each method, one for events, and the profiler's for exceptions. */
static uint32_t row_of_events(const struct requests *self)
{
    return (uint32_t)MAX_OF(self->probes.probes.count, self->probes.room);
}

/* A request is stored and shown with its capture. */
static bool check_no_secret(const struct requests *self, const char *name, struct error *err)
{
    const char *text = fields_text(self->values, name);
    return !text || !secret_scan_finds_any(&self->rules, text) ||
           error_set(
               err, ERR_INVALID,
               "`%s` holds a secret, which is redacted in every request; use the part before it",
               name);
}

static bool is_pending(const struct requests *self)
{
    return self->recording->part.search;
}

/* For the libraries that have loaded since the last call. */
static bool write_request(void *state, struct writer *request, struct error *err)
{
    struct requests *self = state;
    const struct value_limits limits = {VALUE_DEPTH, VALUE_ITEMS,
                                        (uint32_t)fields_number(self->values, "chars")};
    if (!library_probes_prepare(&self->probes, self->recording, limits, request, err))
        return false;
    writer_u32(request, (uint32_t)fields_number(self->values, "max_overhead"));
    if (self->probes.probes.count > self->probes.first_new)
        return true;
    return is_pending(self)
               ? pending_search_finds_nothing(err)
               : error_set(err, ERR_UNSUPPORTED,
                           "%s has loaded no ASP.NET Core, HttpClient or database driver that "
                           "clrprobe knows; try again once it has used one, or set `pending`",
                           self->recording->target->process.info.name);
}

static void warn_if_no_server(const struct requests *self)
{
    if (!library_probes_have(&self->probes, ROLE_BEGIN))
        recording_warn(self->recording,
                       "No request can be seen in this process, so there are no events. "
                       "The report has its SQL and its outgoing HTTP calls.");
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct requests *self = state;
    const struct redaction_words *words = recording->target->redaction;
    const char *path = fields_text(values, "path");
    *self = (struct requests){.recording = recording,
                              .values = values,
                              .path_glob = path && *path ? path : NULL,
                              .frames = frame_table_create(recording),
                              .thread_delays.value_bytes = sizeof(int64_t),
                              .events_left = (uint64_t)fields_number(values, "max_events")};
    if (!self->frames || !secret_names_load(&self->rules, words->redact, words->unredact))
        return error_out_of_memory(err);
    if (!check_no_secret(self, "when", err) || !check_no_secret(self, "path", err) ||
        !request_condition_parse(&self->condition, fields_text(values, "when"), err) ||
        (is_pending(self) && !library_probes_make_room(&self->probes, err)) ||
        !write_request(self, request, err))
        return false;
    if (!is_pending(self))
        warn_if_no_server(self);
    return tally_open(&recording->tally, row_of_events(self) + 2, err);
}

static void release(void *state)
{
    struct requests *self = state;
    joining_end_steps(self, 0);
    while (self->open.by_tag)
        open_requests_remove(&self->open, self->open.by_tag);
    request_condition_free(&self->condition);
    secret_names_free(&self->rules);
    library_probes_free(&self->probes);
    frame_table_destroy(self->frames);
    handlers_free(&self->handlers);
    known_routes_free(&self->routes);
    log_templates_free(&self->log_templates);
    request_totals_free(&self->totals);
    numbering_free(&self->thread_delays);
    numbering_free(&self->closed_connections);
    vector_free(&self->admitted);
    writer_free(&self->scratch);
}

static bool armed(void *state, struct reader reply, struct error *err)
{
    struct requests *self = state;
    for (uint32_t i = 0; i < self->probes.probes.count; i++) {
        struct method_status status;
        if (!method_status_read(&reply, &status))
            return error_set(err, ERR_INTERNAL, "the profiler's reply is malformed");
        if (i < self->probes.first_new)
            continue;
        enum role role = self->probes.probes.at[i].row->role;
        if (status.state == METHOD_REFUSED && (role == ROLE_BEGIN || role == ROLE_END))
            return error_set(err, ERR_UNSUPPORTED, "requests cannot be seen, since of %s, %s",
                             self->probes.probes.at[i].row->methods[0], status.reason);
        library_probes_note_status(&self->probes, self->recording, i, status);
    }
    self->recording->recompiled += reader_u32(&reply);
    const char *obstacle = reader_string(&reply);
    if (*obstacle)
        recording_warn(self->recording, "Exceptions are not among the steps: %s.", obstacle);
    self->next_look_ns = clock_deadline_ns(LOOK_INTERVAL_MS);
    return true;
}

static void note_late(void *state)
{
    const struct requests *self = state;
    for (size_t i = self->probes.first_new; i < self->probes.probes.count; i++)
        recording_warn(self->recording,
                       "The app went on between the loading of %s and its arming, so the first "
                       "things that it did may be missing.",
                       self->probes.probes.at[i].row->assembly);
}

static bool admit(struct requests *self, int64_t now_ns)
{
    if (now_ns - self->second_start_ns >= NS_PER_S) {
        self->second_start_ns = now_ns;
        self->admitted_in_second = 0;
    }
    if (self->events_left == 0 ||
        self->admitted_in_second == (uint64_t)fields_number(self->values, "max_per_second"))
        return false;
    self->events_left--;
    self->admitted_in_second++;
    return true;
}

/* Completes the request's secrets, and hides them in its own texts. */
static void hide_echoes(struct requests *self, struct open_request *request)
{
    struct echoes *echoes = &request->echoes;
    echoes_add_segments(echoes, open_requests_text(request, TEXT_SECRET_PATH),
                        open_requests_text(request, TEXT_PATH));
    steps_find_secrets(echoes, request->steps.at, request->steps.count, self->recording,
                       &self->rules, &self->log_templates);
    static const enum request_text texts[] = {TEXT_PATH, TEXT_QUERY};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        writer_rewind(&self->scratch, 0);
        if (echoes_hide(echoes, &self->scratch, open_requests_text(request, texts[i])))
            open_requests_replace_text(&self->open, request, texts[i],
                                       writer_contents(&self->scratch));
    }
    writer_rewind(&self->scratch, 0);
    echoes_hide_in_causes(echoes, &self->scratch, open_requests_event(request).causes);
    open_requests_replace_text(&self->open, request, TEXT_CAUSES, writer_contents(&self->scratch));
}

void requests_conclude(struct requests *self, struct open_request *request)
{
    joining_hide_stray_path(self, request);
    if (self->condition.reads_values) /* so that it finds no match inside a secret */
        hide_echoes(self, request);
    const struct request_event event = open_requests_event(request);
    enum request_verdict verdict = REQUEST_FAILS;
    if (request->fits_path) {
        self->count++;
        self->recording->out_of_memory |= !request_totals_add(&self->totals, &event);
        verdict = request_condition_judge(&self->condition, &event);
    }
    self->undecided += verdict == REQUEST_UNDECIDED;
    self->matched += verdict == REQUEST_MEETS;
    if (verdict == REQUEST_MEETS && admit(self, request->end_ns)) {
        vector_add(&self->admitted, request->tag);
        self->recording->out_of_memory |= self->admitted.failed;
        return;
    }
    self->skipped += verdict == REQUEST_MEETS;
    open_requests_remove(&self->open, request);
}

static bool take_status(struct requests *self, uint8_t type, struct reader payload)
{
    uint32_t index = reader_u32(&payload);
    struct method_status status = {METHOD_REFUSED, ""};
    if (type == RECORD_METHOD_REFUSED)
        status.reason = reader_string(&payload);
    else if (!method_status_read(&payload, &status))
        return false;
    if (payload.failed || index >= self->probes.probes.count)
        return false;
    library_probes_note_status(&self->probes, self->recording, index, status);
    return true;
}

static bool take_over_budget(struct requests *self, struct reader payload)
{
    const double percent = 100.0 / OVERHEAD_WHOLE;
    self->is_over_budget = true;
    recording_warn(
        self->recording,
        "The probes took %.0f%% of the app's CPU time, where max_overhead allows %.3g%%, "
        "so they were removed. To allow it, raise max_overhead.",
        reader_u32(&payload) * percent,
        (double)fields_number(self->values, "max_overhead") * percent);
    return true;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    struct requests *self = state;
    switch (type) {
    case RECORD_CALL_ENTRY:
        return joining_take_entry(self, payload);
    case RECORD_CALL_EXIT:
        return joining_take_exit(self, payload);
    case RECORD_CALL_LOST:
        return joining_take_loss(self, payload);
    case RECORD_REQUEST_THREW:
        return joining_take_throw(self, payload);
    case RECORD_REQUEST_EXCEPTION:
        return joining_take_exception(self, payload);
    case RECORD_FRAME:
        return frame_table_take_definition(self->frames, payload);
    case RECORD_METHOD_STATE:
    case RECORD_METHOD_REFUSED:
        return take_status(self, type, payload);
    case RECORD_OVER_BUDGET:
        return take_over_budget(self, payload);
    default:
        return false;
    }
}

/* As of the tally's last update. With no role, for all. */
static uint64_t count_drops(const struct requests *self, const enum role *role)
{
    const struct tally *tally = &self->recording->tally;
    uint64_t count = role ? 0 : tally->rows[row_of_events(self) + 1].dropped;
    for (uint32_t row = 0; row < self->probes.probes.count; row++)
        count +=
            !role || self->probes.probes.at[row].row->role == *role ? tally->rows[row].dropped : 0;
    return count;
}

static int64_t now_in_app_ns(const struct requests *self)
{
    return clock_wall_ns() - self->recording->stored.wall_offset_ns;
}

/* Nothing tells whose a dropped record was, so it may be that of any request that has begun. */
static void note_drops(struct requests *self)
{
    tally_update(&self->recording->tally);
    uint64_t drops = count_drops(self, NULL) + self->refused;
    if (drops == self->known_drops)
        return;
    self->known_drops = drops;
    self->lossy_until_ns = now_in_app_ns(self);
    recording_warn(self->recording,
                   "Some of the app's records were dropped, so the report's counts "
                   "are a minimum, and a request that may lack steps says so.");
}

static void store(struct requests *self, struct open_request *request)
{
    if (request->figures.start_ns <= self->lossy_until_ns || request->awaited_exceptions > 0)
        request->figures.flags |= REQUEST_LOST_STEPS;
    steps_arrange(request->steps.at, request->steps.count, &request->figures);
    FOR_EACH (step, &request->steps)
        if (step->figures.is_unfinished)
            step->figures.duration_ns =
                MAX_OF(request->figures.duration_ns - step->figures.start_ns, 0);
    hide_echoes(self, request);
    const struct request_event event = open_requests_event(request);
    writer_rewind(&self->scratch, 0);
    request_event_encode(&self->scratch, &event);
    steps_encode(&self->scratch, request->steps.at, request->steps.count, self->recording,
                 &self->rules, &self->log_templates, &request->echoes);
    recording_add_event(self->recording, row_of_events(self), writer_contents(&self->scratch));
    open_requests_remove(&self->open, request);
}

/* An exception is told once it has been caught, which may be after its request has ended. */
static void store_admitted(struct requests *self, int64_t ended_by_ns)
{
    size_t kept = 0;
    FOR_EACH (tag, &self->admitted) {
        struct open_request *request = open_requests_find(&self->open, *tag);
        if (request->awaited_exceptions > 0 && request->end_ns > ended_by_ns)
            self->admitted.at[kept++] = *tag;
        else
            store(self, request);
    }
    vector_cut(&self->admitted, kept);
}

static enum end_reason progress(void *state, struct error *err)
{
    (void)err;
    struct requests *self = state;
    note_drops(self);
    store_admitted(self, now_in_app_ns(self) - EXCEPTION_WAIT_MS * NS_PER_MS);
    if (clock_monotonic_ns() >= self->next_look_ns) {
        if (!is_pending(self))
            library_probes_note_latecomers(&self->probes, self->recording);
        self->has_searched_routes = false;
        self->next_look_ns = clock_deadline_ns(LOOK_INTERVAL_MS);
    }
    if (self->is_over_budget)
        return END_OVERHEAD;
    bool has_enough = self->events_left == 0 && self->admitted.count == 0;
    return has_enough && !fields_number(self->values, "keep_counting") ? END_MAX_EVENTS : END_NONE;
}

/* A request that is still open cannot be told from one whose end was dropped. */
static void finish(void *state, int64_t end_ns)
{
    struct requests *self = state;
    note_drops(self);
    store_admitted(self, INT64_MAX);
    if (is_pending(self))
        warn_if_no_server(self);
    if (end_ns > 0)
        library_probes_note_latecomers(&self->probes, self->recording);
    else
        end_ns = now_in_app_ns(self);
    bool has_lost_ends = count_drops(self, &(enum role){ROLE_END}) > 0;
    for (struct open_request *request = self->open.by_tag, *next; request; request = next) {
        next = open_requests_next(request);
        if (has_lost_ends && request->figures.start_ns <= self->lossy_until_ns)
            continue;
        request->end_ns = end_ns;
        request->figures.flags |= REQUEST_UNFINISHED;
        request->figures.duration_ns =
            MAX_OF(end_ns - request->figures.start_ns - request->delays_ns, request->reached_ns);
        requests_conclude(self, request);
    }
    store_admitted(self, INT64_MAX);
    joining_end_steps(self, end_ns);
    if (self->count == 0 && library_probes_have(&self->probes, ROLE_BEGIN))
        recording_warn(self->recording, REQUEST_TEXT_UNSEEN);
}

/* A request whose beginning or end was dropped could not be judged. */
static json_t *stats(void *state)
{
    const struct requests *self = state;
    const struct tally *tally = &self->recording->tally;
    const struct stats *events = &tally->rows[row_of_events(self)];
    uint64_t lost = self->refused + MAX_OF(count_drops(self, &(enum role){ROLE_BEGIN}),
                                           count_drops(self, &(enum role){ROLE_END}));
    uint64_t undecided = self->undecided + lost;
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "requests", (json_int_t)self->count,
                     "matched", (json_int_t)self->matched, "recorded", (json_int_t)events->recorded,
                     "skipped", (json_int_t)self->skipped, "dropped", (json_int_t)events->dropped,
                     "undecided", (json_int_t)undecided, "overhead_ns",
                     (json_int_t)(*tally->counters.overhead_ns & INT64_MAX));
}

static json_t *report(void *state)
{
    return request_totals_json(&((struct requests *)state)->totals);
}

static bool write_event(struct writer *out, const struct stored_event *stored,
                        enum output_format format)
{
    struct request_event event;
    if (!request_event_decode(stored->body, &event))
        return false;
    (format == FORMAT_TEXT ? request_text_write_event : request_event_write_json)(out, stored,
                                                                                  &event);
    return true;
}

static const struct pending_form pending_form = {
    .empty_stats =
        "{\"requests\": 0, \"matched\": 0, \"recorded\": 0, \"skipped\": 0, \"dropped\": 0, "
        "\"undecided\": 0, \"overhead_ns\": 0}",
    .empty_details = "{}",
    .empty_report = "{\"routes\": [], \"sql\": [], \"http\": []}",
    .note_late = note_late,
    .extension_kind = CAPTURE_MORE_REQUESTS,
    .extend = write_request,
    .extended = armed,
};

const struct kind requests_kind = {
    .name = "requests",
    .about = "Records each HTTP request, with its SQL, outgoing calls, logs and exceptions.",
    .example = "{\"kind\": \"requests\", \"path\": \"/orders/*\", \"when\": \"$duration > 500ms || "
               "status >= 500\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_REQUESTS,
    .default_duration_s = 60,
    .leads_with_events = true,
    .fields = {fields},
    .check = check,
    .pending = &pending_form,
    .state_bytes = sizeof(struct requests),
    .prepare = prepare,
    .release = release,
    .armed = armed,
    .record = record,
    .progress = progress,
    .finish = finish,
    .stats = stats,
    .report = report,
    .write_event = write_event,
    .write_report = request_text_write_report,
};
