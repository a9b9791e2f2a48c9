/* `locals`: an `arguments` capture of the watches of lines, each pass of which is a call. */
#include "agent/kinds/arguments/arguments.h"
#include "agent/kinds/arguments/method_report.h"
#include "agent/locals/places.h"
#include "agent/render/members.h"
#include "agent/support/document.h"
#include "profiler/shared/wire/records.h"

#include <stdlib.h>

enum {
    MAX_PLACES = 10000
};

static const struct field fields[] = {
    {"at", FIELD_TEXTS, .required = true, .most = MAX_PLACES, .example = "\"Checkout.cs:42\"",
     .about =
         "A file and a line, or a list of them. A line with no code means the next that has some.",
     .label = "Lines", .placeholder = "Checkout.cs:42", .hint = "A file and a line. One to a line.",
     .is_main = true},
    {"when", FIELD_TEXT, .most = CALL_MAX_CONDITION_CHARS, .example = "\"total < 0\"",
     .about =
         "A C#-like condition on locals and arguments, judged inside the app before any limit.",
     .label = "Only when", .input = "code", .placeholder = "always",
     .hint = "As in C#: total < 0, order.Tenant == \"acme\"", .is_main = true},
    {0},
};

struct locals {
    struct arguments lines; /* first, so that the functions of `arguments` take this state */
    struct places places;
};

static const char *place_at(const json_t *values, size_t index)
{
    return json_string_value(json_array_get(json_object_get(values, "at"), index));
}

static bool check(const json_t *values, struct error *err)
{
    for (size_t i = 0; place_at(values, i); i++)
        if (!places_check_syntax(place_at(values, i), err))
            return false;
    return call_request_check(values, err);
}

static bool write_request(struct locals *self, struct catalog *catalog, struct writer *request,
                          struct error *err)
{
    size_t count = self->lines.watches.list.count;
    struct method_ref *methods = calloc(count, sizeof *methods);
    const struct watch **lines = calloc(count, sizeof(void *));
    for (size_t i = 0; methods && lines && i < count; i++) {
        methods[i] = self->lines.watches.list.at[i].method;
        lines[i] = self->lines.watches.list.at[i].watch;
    }
    bool is_written = methods && lines
                          ? arguments_write_request(
                                &self->lines, catalog,
                                &(struct call_targets){methods, count, count, lines}, request, err)
                          : error_out_of_memory(err);
    free(methods);
    free(lines);
    return is_written;
}

static bool prepare(void *state, const json_t *values, struct recording *recording,
                    struct writer *request, struct error *err)
{
    struct locals *self = state;
    struct secret_names rules;
    arguments_begin(&self->lines, values, recording);
    if (!recording_check_locals(recording, &rules, err))
        return false;
    const char **texts = calloc(MAX_PLACES, sizeof *texts);
    struct catalog *catalog = target_borrow_catalog(recording->target);
    bool prepared =
        (texts || error_out_of_memory(err)) &&
        places_find(catalog, texts, fields_texts(values, "at", texts, MAX_PLACES),
                    recording->part.search, (size_t)fields_number(values, "max_methods"), &rules,
                    &self->lines.watches, &self->places, err) &&
        write_request(self, catalog, request, err);
    target_return_catalog(recording->target);
    arguments_end_request(&self->lines, request);
    secret_names_free(&rules);
    free(texts);
    return prepared && arguments_open_callers(&self->lines, err);
}

static void release(void *state)
{
    arguments_kind.release(state);
    places_free(&((struct locals *)state)->places);
}

static bool record(void *state, uint8_t type, struct reader payload)
{
    return arguments_kind.record(state, type, payload);
}

static json_t *describe_place(const struct locals *self, uint32_t row)
{
    const struct site_notes *site = self->lines.watches.list.at[row].sites;
    return json_pack("{s:s, s:o, s:I}", "at",
                     place_at(self->lines.values, self->places.typed.at[row]), "file",
                     member_of_text(site->file), "line", (json_int_t)site->line);
}

/* A condition cannot name them. NULL for none. */
static json_t *list_constants(const struct site_notes *site)
{
    json_t *names = site->constants.left > 0 ? json_array() : NULL;
    struct part part;
    for (struct reader parts = site->constants; names && part_next(&parts, &part);)
        names = document_append(names, member_of_text(reader_string(&part.value)));
    return names;
}

static json_t *details(void *state)
{
    const struct locals *self = state;
    json_t *states = probed_methods_to_json(&self->lines.methods),
           *places = states ? json_array() : NULL;
    for (uint32_t row = 0; row < json_array_size(states); row++) {
        json_t *place =
            document_merge(describe_place(self, row), json_incref(json_array_get(states, row)));
        json_t *constants = list_constants(self->lines.watches.list.at[row].sites);
        places = document_append(places,
                                 constants ? document_set(place, "constants", constants) : place);
    }
    json_decref(states);
    return json_pack("{s:o}", "places", places);
}

static json_t *report(void *state)
{
    const struct locals *self = state;
    json_t *places = json_array();
    for (uint32_t row = 0; row < self->lines.methods.count; row++) {
        json_t *place = document_merge(describe_place(self, row),
                                       probed_methods_identity(&self->lines.methods, row));
        places = document_append(
            places,
            document_set(place, "stats", stats_to_json(&self->lines.recording->tally.rows[row])));
    }
    return json_pack("{s:o}", "places", places);
}

static const struct pending_form pending_form = {"at", ARGUMENTS_EMPTY_STATS, "{\"places\": []}",
                                                 "{\"places\": []}",
                                                 .note_late = arguments_note_late};

const struct kind locals_kind = {
    .name = "locals",
    .about = "Records the locals and arguments each time that a line is about to run.",
    .example = "{\"kind\": \"locals\", \"at\": \"Checkout.cs:42\", \"when\": \"total < 0\"}",
    .source = &profiler_source,
    .wire_kind = CAPTURE_LOCALS,
    .default_duration_s = 60,
    .leads_with_events = true,
    .fields = {fields, line_event_fields, call_request_fields},
    .check = check,
    .pending = &pending_form,
    .state_bytes = sizeof(struct locals),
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
