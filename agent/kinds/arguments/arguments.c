#include "agent/kinds/arguments/arguments.h"

#include "agent/kinds/arguments/exit_watches.h"
#include "agent/kinds/arguments/method_report.h"
#include "agent/support/document.h"

enum {
    MAX_PARTIAL_WARNINGS = 40 /* a capture has room for 50, and others must fit */
};

static const struct field locals_fields[] = {
    {"locals", FIELD_FLAG,
     .about = "Also record the locals and the line, as they were at the return or the throw.",
     .label = "Record the locals at the end"},
    {0},
};

static bool check(const json_t *values, struct error *err)
{
    return call_request_check(values, err) &&
           (!fields_number(values, "locals") || fields_number(values, "engine") == ENGINE_REJIT ||
            error_set(err, ERR_INVALID,
                      "\"locals\" needs the engine `rejit`, since hooks see none"));
}

void arguments_begin(struct arguments *self, const json_t *values, struct recording *recording)
{
    self->values = values;
    self->recording = recording;
    self->calls_to_settle = fields_number(values, "keep_counting")
                                ? UINT64_MAX
                                : (uint64_t)fields_number(values, "max_events");
}

bool arguments_write_request(struct arguments *self, struct catalog *catalog,
                             const struct call_targets *targets, struct writer *request,
                             struct error *err)
{
    return probed_methods_fill(&self->methods, catalog, targets->all, targets->chosen_count, err) &&
           call_request_write(self->values, self->recording, catalog, targets, request, err);
}

bool arguments_prepare(void *state, const json_t *values, struct recording *recording,
                       struct writer *request, struct error *err)
{
    struct arguments *self = state;
    struct selected_methods chosen = {0};
    arguments_begin(self, values, recording);
    struct catalog *catalog = target_borrow_catalog(recording->target);
    bool prepared =
        call_request_find_methods(catalog, values, recording->part.search, &chosen, err);
    recording_warn_all(recording, writer_contents(&chosen.warnings));
    struct reader all = reader_of(chosen.at, chosen.count * sizeof *chosen.at);
    prepared =
        prepared && (!self->add_methods || self->add_methods(self, catalog, &chosen, &all, err));
    const struct call_targets targets = {(const void *)all.next, all.left / sizeof *chosen.at,
                                         .chosen_count = chosen.count};
    prepared = prepared && arguments_write_request(self, catalog, &targets, request, err);
    target_return_catalog(recording->target);
    selected_methods_free(&chosen);
    return prepared && arguments_open_callers(self, err);
}

bool arguments_open_callers(struct arguments *self, struct error *err)
{
    return !fields_number(self->values, "stack") ||
           callers_open(&self->callers, self->recording,
                        fields_number(self->values, "engine") == ENGINE_ELT, err);
}

void arguments_end_request(const struct arguments *self, struct writer *request)
{
    writer_u32(request, (uint32_t)fields_number(self->values, "max_overhead"));
    if (self->watches.list.count > 0)
        writer_u32(request, (uint32_t)self->watches.list.count);
    for (size_t i = 0; i < self->watches.list.count; i++)
        writer_block(request, self->watches.list.at[i].watch->bytes);
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct arguments *self = state;
    if (fields_number(values, "locals")) {
        self->add_methods = exit_watches_add;
        self->set_added_status = exit_watches_set_status;
    }
    bool prepared = arguments_prepare(state, values, recording, request, err);
    arguments_end_request(state, request);
    return prepared;
}

static void release(void *state)
{
    struct arguments *self = state;
    probed_methods_free(&self->methods);
    joiner_free(&self->joiner);
    callers_free(&self->callers);
    writer_free(&self->early_changes);
    writer_free(&self->event);
    writer_free(&self->type_ids);
    writer_free(&self->entry_parts);
    writer_free(&self->exit_parts);
    watches_free(&self->watches);
    vector_free(&self->watch_rows);
}

static bool has_lines(const struct arguments *self)
{
    return self->watches.list.count > 0 && self->watches.list.at[0].watch->purpose == WATCH_LINE;
}

/* The member of the capture that lists its targets. */
static const char *list_name(const struct arguments *self)
{
    return has_lines(self) ? "places" : "methods";
}

/* The tally has a row for each method, added ones included. */
static uint32_t count_all_methods(const struct arguments *self)
{
    return self->recording->tally.counters.rows;
}

static void set_status(struct arguments *self, uint32_t index, struct method_status status)
{
    if (index < self->methods.count)
        probed_methods_set_status(&self->methods, index, &status);
    else
        self->set_added_status(self, index - self->methods.count, status);
}

static void warn_of_partial(struct arguments *self, uint32_t index)
{
    if (self->methods.at[index].state != METHOD_PARTIAL)
        return;
    if (probed_methods_count_in(&self->methods, METHOD_PARTIAL) > MAX_PARTIAL_WARNINGS) {
        recording_warn(self->recording, "More %s are partial; `%s` says which and why.",
                       list_name(self), list_name(self));
        return;
    }
    struct reader names = probed_methods_names(&self->methods, index);
    const char *reason = self->methods.at[index].reason;
    recording_warn(self->recording,
                   "Some calls of %s may be missed, so its counts are a minimum: %s.",
                   reader_string(&names), reason ? reason : "it is partial");
}

/* False if the index is out of range. */
static bool change_status(struct arguments *self, uint32_t index, struct method_status status)
{
    if (index >= count_all_methods(self))
        return false;
    set_status(self, index, status);
    self->recording->details_changed = true;
    if (index >= self->methods.count)
        return true;
    warn_of_partial(self, index);
    if (status.state != METHOD_REFUSED)
        return true;
    self->all_refused =
        probed_methods_count_in(&self->methods, METHOD_REFUSED) == self->methods.count;
    recording_warn(self->recording,
                   "The runtime rejected a probe after it was armed; `%s` says which and why.",
                   list_name(self));
    return true;
}

static bool take_change(struct arguments *self, struct reader payload)
{
    struct reader fields = payload;
    uint32_t index = reader_u32(&fields);
    struct method_status status;
    if (!method_status_read(&fields, &status) || index >= count_all_methods(self))
        return false;
    if (self->has_reply)
        return change_status(self, index, status);
    writer_block(&self->early_changes, payload);
    return true;
}

bool arguments_armed(void *state, struct reader reply, struct error *err)
{
    struct arguments *self = state;
    for (uint32_t i = 0; i < count_all_methods(self); i++) {
        struct method_status status;
        if (!method_status_read(&reply, &status))
            return error_set(err, ERR_INTERNAL, "the profiler's reply is malformed");
        set_status(self, i, status);
    }
    self->recording->recompiled += reader_u32(&reply);
    self->has_reply = true;
    if (self->early_changes.failed)
        return error_out_of_memory(err);
    for (struct reader early = writer_contents(&self->early_changes); early.left > 0;)
        take_change(self, reader_block(&early));
    uint32_t refused = probed_methods_count_in(&self->methods, METHOD_REFUSED);
    if (refused == self->methods.count)
        return probed_methods_explain_refusals(&self->methods, err);
    if (refused > 0)
        recording_warn(self->recording, "%u of the %u %s cannot be probed; `%s` says why.", refused,
                       self->methods.count, list_name(self), list_name(self));
    if (!(self->recording->target->capabilities & CAPABILITY_OVERHEAD))
        recording_warn(
            self->recording,
            "The profiler in this process is from an older clrprobe, which misses calls "
            "from generated code and keeps to no max_overhead; restart the app to replace it.");
    recording_warn_of_old_redaction(self->recording);
    FOR_EACH (watch, &self->watches.list)
        if (watch->left_out > 0)
            recording_warn(self->recording, "Only the first %d variables of a method are shown.",
                           WATCH_MAX_VARIABLES);
    if (self->methods.lacks_parameter_names && !has_lines(self))
        recording_warn(self->recording,
                       "Some parameters have no name, as in a trimmed app. They are shown as arg0, "
                       "arg1 and so on, and text or bytes in them are redacted unless the agent "
                       "has `--unredact unnamed`.");
    if (fields_number(self->values, "engine") == ENGINE_ELT)
        recording_warn(
            self->recording,
            "On the engine `elt`, events have no `out`, `trace_id` or thread name, async "
            "methods are entry_only, `stack` may miss callers, and a type that is met for "
            "the first time may be unreadable that once. `rejit` has none of these limits.");
    call_request_define_selection(self->values, self->recording);
    return true;
}

void arguments_note_late(void *state)
{
    struct arguments *self = state;
    static const struct method_status late = {
        METHOD_PARTIAL, "the app went on between the loading of its assembly and its arming"};
    for (uint32_t i = 0; i < self->methods.count; i++)
        if (self->methods.at[i].state != METHOD_REFUSED &&
            self->methods.at[i].state != METHOD_PARTIAL)
            change_status(self, i, late);
}

static bool store_call(struct arguments *self, const struct open_call *call,
                       const struct call_outcome *outcome)
{
    struct recording *recording = self->recording;
    uint32_t row = call->entry.method_index;
    writer_rewind(&self->type_ids, 0);
    if (!call_check_parts(call->parts, recording->types, &self->type_ids) ||
        !call_check_parts(outcome->parts, recording->types, &self->type_ids) ||
        (self->accept_outcome && !self->accept_outcome(self, outcome))) {
        tally_count_lost(&recording->tally, row);
        return false;
    }
    recording_define_types(recording, writer_contents(&self->type_ids));
    recording_define(recording, DEFINITION_METHOD, row, probed_methods_names(&self->methods, row));
    writer_rewind(&self->event, 0);
    call_event_encode(&self->event, call, outcome);
    call_event_shift_rows(&self->event, recording->part.first_row);
    if (!callers_add_event(&self->callers, row, call->parts, &self->event))
        recording_add_event(recording, row, writer_contents(&self->event));
    return true;
}

static bool take_entry(struct arguments *self, struct reader payload)
{
    struct open_call call;
    reader_copy(&payload, &call.entry, sizeof call.entry);
    call.parts = payload;
    if (payload.failed || call.entry.method_index >= self->methods.count)
        return false;
    if (has_lines(self)) {
        writer_rewind(&self->entry_parts, 0);
        if (!watches_store_parts(&self->entry_parts,
                                 &self->watches.list.at[call.entry.method_index], 0, payload,
                                 json_array_size(json_object_get(self->values, "select")) == 0))
            return false;
        call.parts = writer_contents(&self->entry_parts);
    }
    if (call.entry.call_id == 0)
        return store_call(self, &call, &(struct call_outcome){.ending = CALL_UNTIMED});
    if (!joiner_hold(&self->joiner, &call)) {
        tally_count_lost(&self->recording->tally, call.entry.method_index);
        recording_warn(self->recording,
                       "Calls were dropped because those still running held %d MiB of values; "
                       "lower max_events, depth, items or chars.",
                       JOINER_MAX_BYTES >> 20);
    }
    return true;
}

/* Here and below, a call that is not held was counted as lost when its entry came. */
bool arguments_end_call(struct arguments *self, uint64_t call_id,
                        const struct call_outcome *outcome)
{
    struct open_call *call = joiner_find(&self->joiner, call_id);
    if (!call)
        return true;
    bool stored = store_call(self, call, outcome);
    joiner_forget(&self->joiner, call);
    return stored;
}

static bool take_exit(struct arguments *self, struct reader payload)
{
    struct call_exit exit;
    reader_copy(&payload, &exit, sizeof exit);
    return !payload.failed && (self->watch_rows.count == 0 || exit_watches_store(self, &payload)) &&
           arguments_end_call(self, exit.call_id,
                              &(struct call_outcome){CALL_FINISHED, exit.duration_ns, payload});
}

static bool take_loss(struct arguments *self, struct reader payload)
{
    struct open_call *call = joiner_find(&self->joiner, reader_u64(&payload));
    if (call)
        joiner_forget(&self->joiner, call);
    return !payload.failed;
}

static bool take_refusal(struct arguments *self, struct reader payload)
{
    uint32_t index = reader_u32(&payload);
    struct method_status status = {METHOD_REFUSED, reader_string(&payload)};
    return !payload.failed && change_status(self, index, status);
}

static bool take_over_budget(struct arguments *self, struct reader payload)
{
    const double percent = 100.0 / OVERHEAD_WHOLE;
    uint32_t share = reader_u32(&payload);
    if (payload.failed || self->is_over_budget)
        return !payload.failed;
    self->is_over_budget = true;
    recording_warn(
        self->recording,
        "The probes took %.0f%% of the app's CPU time, where max_overhead allows %.3g%%, "
        "so they were removed. To lower that, probe fewer or less busy methods, begin "
        "`when` with a plain test of an argument, or record less with `select`, `depth` "
        "and `items`. To allow it, raise max_overhead.",
        share * percent, (double)fields_number(self->values, "max_overhead") * percent);
    return true;
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    switch (type) {
    case RECORD_CALL_ENTRY:
        return take_entry(state, payload);
    case RECORD_CALL_EXIT:
        return take_exit(state, payload);
    case RECORD_CALL_LOST:
        return take_loss(state, payload);
    case RECORD_METHOD_REFUSED:
        return take_refusal(state, payload);
    case RECORD_OVER_BUDGET:
        return take_over_budget(state, payload);
    case RECORD_METHOD_STATE:
        return take_change(state, payload);
    default:
        return callers_take_record(&((struct arguments *)state)->callers, type, payload);
    }
}

enum end_reason arguments_progress(void *state, struct error *err)
{
    struct arguments *self = state;
    callers_flush(&self->callers, false);
    if (self->all_refused) {
        probed_methods_explain_refusals(&self->methods, err);
        return END_ERROR;
    }
    if (self->is_over_budget)
        return END_OVERHEAD;
    uint64_t settled = *self->recording->tally.counters.settled;
    return settled >= self->calls_to_settle ? END_MAX_EVENTS : END_NONE;
}

static void warn_if_never_called(const struct arguments *self)
{
    struct recording *recording = self->recording;
    if (tally_total(&recording->tally).calls > 0 || recording->part.whole ||
        probed_methods_count_in(&self->methods, METHOD_PARTIAL) > 0)
        return;
    if (has_lines(self))
        recording_warn(recording, "No call that began while the capture ran reached %s.",
                       self->methods.count == 1 ? "that line" : "those places");
    else if (recording->target->capabilities & CAPABILITY_COVERAGE)
        recording_warn(recording, "No call was seen: the app called no probed method while the "
                                  "capture ran.");
    else
        recording_warn(recording, "No call was seen.");
}

void arguments_finish(void *state, int64_t end_ns)
{
    struct arguments *self = state;
    for (struct open_call *call; (call = joiner_oldest(&self->joiner));) {
        int64_t start_ns = call->entry.start_ns;
        bool timed = end_ns > 0 && start_ns >= 0 && start_ns <= end_ns;
        store_call(self, call,
                   &(struct call_outcome){.ending = CALL_UNFINISHED,
                                          .duration_ns = timed ? end_ns - start_ns : -1});
        joiner_forget(&self->joiner, call);
    }
    callers_flush(&self->callers, true);
    warn_if_never_called(self);
}

json_t *arguments_stats(void *state)
{
    const struct recording *recording = ((const struct arguments *)state)->recording;
    const struct stats total = tally_total(&recording->tally);
    uint64_t overhead_ns = MIN_OF(*recording->tally.counters.overhead_ns, (uint64_t)INT64_MAX);
    return recording->target->capabilities & CAPABILITY_OVERHEAD
               ? document_set(stats_to_json(&total), "overhead_ns",
                              json_integer((json_int_t)overhead_ns))
               : stats_to_json(&total);
}

static json_t *details(void *state)
{
    const struct arguments *self = state;
    return json_pack("{s:o}", "methods", probed_methods_to_json(&self->methods));
}

static json_t *report(void *state)
{
    const struct arguments *self = state;
    return method_report_make(&self->methods, &self->recording->tally);
}

static const struct pending_form pending_form = {"methods", ARGUMENTS_EMPTY_STATS,
                                                 "{\"methods\": []}", "{\"methods\": []}",
                                                 .note_late = arguments_note_late};

const struct kind arguments_kind = {
    .name = "arguments",
    .about = "Records each call's arguments and outcome.",
    .example = "{\"kind\": \"arguments\", \"methods\": \"Checkout.Total\", \"max_events\": 10, "
               "\"duration\": \"5m\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_ARGUMENTS,
    .default_duration_s = 60,
    .leads_with_events = true,
    .fields = {call_method_fields, call_event_fields, call_request_fields, locals_fields},
    .check = check,
    .pending = &pending_form,
    .state_bytes = sizeof(struct arguments),
    .prepare = prepare,
    .release = release,
    .armed = arguments_armed,
    .record = record,
    .progress = arguments_progress,
    .finish = arguments_finish,
    .stats = arguments_stats,
    .details = details,
    .report = report,
    .write_event = call_event_write,
    .write_report = method_report_write_text,
    .write_details = method_report_write_states,
};
