/* Puts the records of calls and exceptions together into requests and their steps. */
#define HASH_NONFATAL_OOM 1

#include "agent/kinds/exceptions/exception_event.h"
#include "agent/kinds/requests/plain_values.h"
#include "agent/kinds/requests/requests.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/own_lines.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/glob.h"
#include "profiler/shared/wire/duration_bounds.h"
#include "profiler/shared/wire/records.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_OPEN_STEPS = 20000,
    MAX_THREADS = 20000,
    MAX_CLOSED_CONNECTIONS = 20000,
    FIRST_STATUS = 200, /* until something sets another */
};

/* Times are bounded, so that no sum of them overflows. */
#define MAX_TIME_NS (INT64_C(1) << 61)

/* A call's id has this bit clear. */
#define KEYED_STEP (UINT64_C(1) << 63)

struct open_step {
    uint64_t id, tag;
    const struct library_probe *probe;
    struct total *total; /* NULL while it does not count */
    uint32_t index;      /* among its request's steps, or NO_STEP */
    int64_t start_ns;
    int64_t delays_ns; /* its request's, as it began */
    UT_hash_handle hh;
};

/* One entry record. */
struct sighting {
    struct call_entry entry;
    const struct library_probe *probe;
    struct reader parts;
    struct call_data data;
    struct open_request *request; /* NULL outside any that is running */
};

static const char *text_of(struct requests *self, struct reader value)
{
    writer_rewind(&self->scratch, 0);
    plain_values_write(&self->scratch, value, self->recording->types);
    return writer_as_text(&self->scratch);
}

static void set_text(struct requests *self, struct open_request *request, enum request_text which,
                     struct reader value)
{
    text_of(self, value);
    open_requests_set_text(&self->open, request, which, writer_contents(&self->scratch));
}

static void set_error(struct requests *self, struct open_request *request, struct reader value)
{
    writer_rewind(&self->scratch, 0);
    plain_values_write_causes(&self->scratch, value, self->recording->types);
    open_requests_set_text(&self->open, request, TEXT_CAUSES, writer_contents(&self->scratch));
}

static bool fits_glob(const struct requests *self, const char *text)
{
    return !self->path_glob || glob_matches(reader_of(self->path_glob, strlen(self->path_glob)),
                                            reader_of(text, strlen(text)), true);
}

/* A delay since the thread's last record lay on the way to this one. It cannot be more than all
 * delays since the request began, which also bounds it at a thread's first record. The thread may
 * have met it in other work, so it must never set the request's clock back. */
static void charge_delays(struct requests *self, const struct sighting *seen)
{
    const struct request_part *part = &seen->data.request;
    uint32_t number = numbering_add_within(
        &self->thread_delays, reader_of(&seen->entry.thread_id, sizeof seen->entry.thread_id),
        MAX_THREADS);
    int64_t unknown = 0, *told_ns = number == NUMBERING_NONE
                                        ? &unknown
                                        : numbering_value(&self->thread_delays, number);
    struct open_request *request = seen->request;
    if (request) {
        int64_t most_ns =
            MIN_OF(part->longest_delays_ns - request->longest_delays_at_start_ns,
                   seen->entry.start_ns - request->figures.start_ns - request->reached_ns);
        int64_t charged_ns = request->delays_ns + MAX_OF(part->thread_delays_ns - *told_ns, 0);
        request->delays_ns = MAX_OF(MIN_OF(charged_ns, most_ns), request->delays_ns);
    }
    *told_ns = part->thread_delays_ns;
}

static int64_t time_in(const struct open_request *request, int64_t now_ns)
{
    return MAX_OF(now_ns - request->figures.start_ns - request->delays_ns, 0);
}

/* Kestrel names the usual verbs by an enum, whose constants are in mixed case. NULL if there is no
 * room. */
static struct open_request *open_request(struct requests *self, const struct sighting *seen,
                                         uint64_t tag, int64_t start_ns)
{
    struct open_request *request = open_requests_add(&self->open, tag);
    if (!request) {
        self->refused++;
        return NULL;
    }
    open_requests_add_secrets(&self->open, request, seen->data.fingerprints);
    request->figures.start_ns = start_ns;
    request->longest_delays_at_start_ns = seen->data.request.longest_delays_ns;
    struct reader verb = seen->data.values[DATUM_VERB];
    text_of(self, verb);
    for (size_t i = 0; i < self->scratch.size && verb.next[0] == VALUE_ENUM; i++)
        self->scratch.data[i] = (uint8_t)toupper(self->scratch.data[i]);
    open_requests_set_text(&self->open, request, TEXT_VERB, writer_contents(&self->scratch));
    set_text(self, request, TEXT_PATH, seen->data.values[DATUM_PATH]);
    set_text(self, request, TEXT_QUERY, seen->data.values[DATUM_QUERY]);
    request->fits_path = fits_glob(self, open_requests_event(request).path);
    if (verb.left == 0)
        recording_warn(self->recording,
                       "The app's web server is not a Kestrel that clrprobe knows, "
                       "so requests have no verb or path.");
    return request;
}

/* One that begins while the capture is being armed may have no tag. */
static void begin_request(struct requests *self, const struct sighting *seen)
{
    uint64_t tag = seen->data.request.tag;
    if (tag != 0 && !open_requests_find(&self->open, tag))
        open_request(self, seen, tag, seen->entry.start_ns);
}

static void set_handler(struct requests *self, struct open_request *request,
                        const struct call_data *data)
{
    struct reader type = data->values[DATUM_HANDLER_TYPE], name = data->values[DATUM_HANDLER_NAME];
    bool has_only_row = name.left == 0;
    name = has_only_row ? data->values[DATUM_HANDLER_ROW] : name;
    if (request->handler || type.left == 0 || name.left == 0 || type.next[0] == VALUE_CUT ||
        name.next[0] == VALUE_CUT)
        return;
    text_of(self, type);
    writer_u8(&self->scratch, 0);
    size_t start = self->scratch.size;
    writer_text(&self->scratch, has_only_row ? "#" : "");
    plain_values_write(&self->scratch, name, self->recording->types);
    const char *both = writer_as_text(&self->scratch);
    if (!self->scratch.failed)
        request->handler =
            handlers_name(&self->handlers, self->recording->target, both, both + start);
}

static struct total *total_of(struct requests *self, struct open_request *request,
                              const struct library_probe *probe, const struct call_data *data)
{
    struct total *total;
    if (probe->row->role == ROLE_HTTP) {
        char verb[32];
        snprintf(verb, sizeof verb, "%s", text_of(self, data->values[DATUM_VERB]));
        total = request_totals_of_host(&self->totals, verb, text_of(self, data->values[DATUM_URL]));
    } else {
        writer_rewind(&self->scratch, 0);
        step_write_normal_sql(&self->scratch, probe, data, self->recording->types);
        total = request_totals_of_query(&self->totals, writer_as_text(&self->scratch));
        if (total && request)
            open_requests_count_query(&self->open, request, total);
    }
    self->recording->out_of_memory |= !total;
    if (total)
        total->count++;
    return total;
}

static bool has_failed(const struct requests *self, const struct call_data *data)
{
    return data->values[DATUM_ERROR].left > 0 ||
           plain_values_number(data->values[DATUM_STATUS], self->recording->types) >=
               FIRST_FAILING_STATUS;
}

/* Middleware may run before routing, which can be what makes a request fit. */
static void count_earlier_steps(struct requests *self, struct open_request *request)
{
    for (uint32_t i = 0; i < request->steps.count; i++) {
        const struct step *step = &request->steps.at[i];
        if (step->figures.type > STEP_HTTP)
            continue;
        struct call_data data = {0};
        library_probes_read(step->probe, writer_contents(&step->parts), &data);
        struct total *total = total_of(self, request, step->probe, &data);
        if (total && !step->figures.is_unfinished) {
            total->total_ns += (uint64_t)step->figures.duration_ns;
            total->failures += has_failed(self, &data);
        }
        for (struct open_step *open = step->figures.is_unfinished ? self->open_steps : NULL; open;
             open = open->hh.next)
            open->total = open->tag == request->tag && open->index == i ? total : open->total;
    }
}

/* The scratch has the new path. `path` is judged again, so that it finds no match inside the
 * secret. */
static void hide_path(struct requests *self, struct open_request *request)
{
    open_requests_keep_text(request, TEXT_PATH, TEXT_SECRET_PATH);
    open_requests_replace_text(&self->open, request, TEXT_PATH, writer_contents(&self->scratch));
    const struct request_event hidden = open_requests_event(request);
    request->fits_path &= fits_glob(self, hidden.path) || fits_glob(self, hidden.route);
}

static void hide_route_secrets(struct requests *self, struct open_request *request)
{
    const struct request_event event = open_requests_event(request);
    route_set_add(&self->routes.set, event.route, &self->rules);
    writer_rewind(&self->scratch, 0);
    if (route_secrets_redact(&self->scratch, event.path, event.route, &self->rules))
        hide_path(self, request);
}

void joining_hide_stray_path(struct requests *self, struct open_request *request)
{
    const struct request_event event = open_requests_event(request);
    if (!request->fits_path || route_secrets_are_settled(event.path, event.route))
        return;
    if (!self->has_searched_routes) {
        struct target *target = self->recording->target;
        known_routes_search(&self->routes, target_borrow_catalog(target), &self->rules);
        target_return_catalog(target);
        self->has_searched_routes = true;
    }
    writer_rewind(&self->scratch, 0);
    if (route_secrets_redact_stray(&self->scratch, event.path, *event.route, &self->routes.set))
        hide_path(self, request);
}

/* The pattern of a controller or a page has no leading slash. An endpoint for a 405 has none at
 * all, which gives "". It lives in the scratch. */
static const char *route_of(struct requests *self, const struct call_data *data)
{
    struct reader pattern = data->values[DATUM_ROUTE];
    if (pattern.left == 0 || pattern.next[0] == VALUE_CUT)
        return "";
    writer_rewind(&self->scratch, 0);
    writer_u8(&self->scratch, '/');
    plain_values_write(&self->scratch, pattern, self->recording->types);
    const char *route = writer_as_text(&self->scratch);
    return route + starts_with(route, "//");
}

static void set_route(struct requests *self, struct open_request *request,
                      const struct call_data *data)
{
    const char *route = route_of(self, data);
    if (!*route)
        return;
    open_requests_set_text(&self->open, request, TEXT_ROUTE, reader_of(route, strlen(route)));
    request->is_routed = true;
    request->handler = NULL; /* that of a path that was rewritten since */
    set_handler(self, request, data);
    hide_route_secrets(self, request);
    if (!request->fits_path && fits_glob(self, open_requests_event(request).route)) {
        request->fits_path = true;
        count_earlier_steps(self, request);
    }
}

static uint64_t status_of(const struct requests *self, const struct call_data *data)
{
    return plain_values_number(data->values[DATUM_STATUS], self->recording->types);
}

static void route_request(struct requests *self, const struct sighting *seen)
{
    set_text(self, seen->request, TEXT_TRACE_ID, seen->data.trace_id);
    if (status_of(self, &seen->data) == FIRST_STATUS &&
        open_requests_event(seen->request).causes.left == 0)
        set_route(self, seen->request, &seen->data);
}

/* The end of that connection's request follows soon, so the older ones are of no use. */
static void note_closed(struct requests *self, const struct call_data *data)
{
    if (self->closed_connections.count == MAX_CLOSED_CONNECTIONS)
        numbering_free(&self->closed_connections);
    numbering_add(&self->closed_connections, data->values[DATUM_KEY]);
}

/* A client that has its whole response may close the connection before the request has ended. */
static bool was_given_up(struct requests *self, const struct call_data *data)
{
    const struct type_table *types = self->recording->types;
    return plain_values_number(data->values[DATUM_ABORTED], types) &&
           !plain_values_number(data->values[DATUM_WRITTEN], types) &&
           strcmp(text_of(self, data->values[DATUM_PROGRESS]), "ResponseCompleted") != 0 &&
           numbering_find(&self->closed_connections, data->values[DATUM_KEY]) == NUMBERING_NONE;
}

static void end_request(struct requests *self, const struct sighting *seen)
{
    struct open_request *request = seen->request;
    struct request_figures *figures = &request->figures;
    int64_t whole_ns = seen->entry.start_ns - figures->start_ns;
    int64_t all_delays_ns =
        seen->data.request.longest_delays_ns - request->longest_delays_at_start_ns;
    request->end_ns = seen->entry.start_ns;
    figures->duration_ns =
        MAX_OF(time_in(request, request->end_ns), MAX_OF(request->reached_ns, 1));
    int64_t least_ns =
        duration_bound_that_matters(MAX_OF(whole_ns - all_delays_ns, 1), figures->duration_ns);
    int64_t most_ns = duration_bound_that_matters(whole_ns, figures->duration_ns);
    if (least_ns != most_ns) {
        figures->least_ns = least_ns;
        figures->most_ns = most_ns;
    }
    figures->status = (uint32_t)status_of(self, &seen->data);
    figures->flags |= was_given_up(self, &seen->data) ? REQUEST_ABORTED : 0;
    set_error(self, request, seen->data.values[DATUM_ERROR]);
    set_text(self, request, TEXT_TRACE_ID, seen->data.trace_id);
    requests_conclude(self, request);
}

/* All that is known of it comes from its end, by when an error page may have taken the place of its
 * endpoint. Its key is a count, which no tag is. */
static void end_early_request(struct requests *self, struct sighting *seen)
{
    seen->request = open_request(self, seen, ++self->early_count,
                                 MIN_OF(seen->data.request.armed_ns, seen->entry.start_ns));
    if (!seen->request)
        return;
    seen->request->figures.flags |= REQUEST_BEGAN_EARLIER;
    const char *route = route_of(self, &seen->data);
    if (status_of(self, &seen->data) < FIRST_REFUSING_STATUS ||
        (!starts_with(route, "/{") &&
         route_secrets_are_settled(open_requests_event(seen->request).path, route)))
        set_route(self, seen->request, &seen->data);
    end_request(self, seen);
}

static bool wants_steps(const struct requests *self, const struct open_request *request)
{
    return request->fits_path ? self->events_left > 0 : !request->is_routed;
}

static uint32_t add_step(struct requests *self, const struct sighting *seen, enum step_type type)
{
    struct open_request *request = seen->request;
    if (!request || !wants_steps(self, request))
        return NO_STEP;
    struct step step = {{.start_ns = time_in(request, seen->entry.start_ns),
                         .type = (uint8_t)type,
                         .is_unfinished = type != STEP_LOG},
                        seen->entry.thread_id,
                        seen->entry.start_ns,
                        .probe = seen->probe};
    request->reached_ns = MAX_OF(request->reached_ns, step.figures.start_ns);
    uint32_t index = open_requests_add_step(&self->open, request, step, seen->parts);
    if (index == NO_STEP) {
        step.parts = (struct writer){(uint8_t *)seen->parts.next, seen->parts.left, .fixed = true};
        steps_find_secrets(&request->echoes, &step, 1, self->recording, &self->rules,
                           &self->log_templates);
    }
    return index;
}

static uint64_t id_of(const struct requests *self, const struct sighting *seen)
{
    struct reader key = seen->data.values[DATUM_KEY];
    return key.left > 0 ? plain_values_number(key, self->recording->types) | KEYED_STEP
                        : seen->entry.call_id & ~KEYED_STEP;
}

static struct open_step *find_open_step(const struct requests *self, uint64_t id)
{
    struct open_step *open;
    HASH_FIND(hh, self->open_steps, &id, sizeof id, open);
    return open;
}

static void forget_step(struct requests *self, struct open_step *open)
{
    HASH_DEL(self->open_steps, open);
    free(open);
}

static void await_end(struct requests *self, struct open_step step)
{
    struct open_step *open = find_open_step(self, step.id);
    if (open)
        forget_step(self, open);
    open =
        step.id != 0 && HASH_COUNT(self->open_steps) < MAX_OPEN_STEPS ? malloc(sizeof *open) : NULL;
    if (open) {
        *open = step;
        HASH_ADD(hh, self->open_steps, id, sizeof step.id, open);
    }
    if (open && open->hh.tbl)
        return;
    free(open);
    tally_count_lost(&self->recording->tally, (uint32_t)(step.probe - self->probes.probes.at));
}

static void begin_step(struct requests *self, const struct sighting *seen, enum step_type type)
{
    bool counts = seen->request ? seen->request->fits_path : !self->path_glob;
    await_end(self, (struct open_step){
                        id_of(self, seen), seen->data.request.tag, seen->probe,
                        counts ? total_of(self, seen->request, seen->probe, &seen->data) : NULL,
                        add_step(self, seen, type), seen->entry.start_ns,
                        .delays_ns = seen->request ? seen->request->delays_ns : 0});
}

/* The parts are read by the step's own probe, so another method's exception is passed as a call's
 * own would be. */
static void add_error(struct requests *self, struct open_request *request, uint32_t index,
                      struct reader error)
{
    writer_rewind(&self->scratch, 0);
    size_t part = part_begin(&self->scratch, PART_EXCEPTION, 0);
    writer_bytes(&self->scratch, error.next, error.left);
    writer_block_end(&self->scratch, part);
    open_requests_extend_step(&self->open, request, index, writer_contents(&self->scratch));
}

static void end_step(struct requests *self, struct open_step *open, int64_t duration_ns,
                     struct reader parts, const struct call_data *data)
{
    struct open_request *request =
        open->index == NO_STEP ? NULL : open_requests_find(&self->open, open->tag);
    duration_ns = MAX_OF(duration_ns, 0);
    if (open->total) {
        open->total->total_ns += (uint64_t)duration_ns;
        open->total->failures += has_failed(self, data);
    }
    if (request && request->end_ns == 0) {
        struct step_figures *figures = &request->steps.at[open->index].figures;
        figures->duration_ns = duration_ns;
        figures->is_unfinished = false;
        request->reached_ns = MAX_OF(request->reached_ns, figures->start_ns + duration_ns);
        open_requests_extend_step(&self->open, request, open->index, parts);
        if (parts.left == 0)
            add_error(self, request, open->index, data->values[DATUM_ERROR]);
    }
    forget_step(self, open);
}

static void end_keyed_step(struct requests *self, const struct sighting *seen)
{
    struct open_step *open = find_open_step(self, id_of(self, seen));
    if (!open)
        return;
    bool is_same_request = seen->request && seen->request->tag == open->tag;
    int64_t delays_ns = is_same_request ? seen->request->delays_ns - open->delays_ns : 0;
    end_step(self, open, seen->entry.start_ns - open->start_ns - delays_ns, (struct reader){0},
             &seen->data);
}

static bool are_same(struct reader a, struct reader b)
{
    return a.left == b.left && (a.left == 0 || memcmp(a.next, b.next, a.left) == 0);
}

/* A command that is still running will end with this exception by itself. */
static void fail_last_command(struct requests *self, struct open_request *request, uint32_t index,
                              const struct call_data *failure)
{
    struct step *step = &request->steps.at[index];
    struct call_data data = {0};
    library_probes_read(step->probe, writer_contents(&step->parts), &data);
    if (step->figures.is_unfinished || data.values[DATUM_ERROR].left > 0)
        return;
    writer_rewind(&self->scratch, 0);
    step_write_normal_sql(&self->scratch, step->probe, &data, self->recording->types);
    struct total *total =
        request->fits_path ? request_totals_of_query(&self->totals, writer_as_text(&self->scratch))
                           : NULL;
    if (total)
        total->failures++;
    add_error(self, request, index, failure->values[DATUM_ERROR]);
}

static uint32_t last_command_like(const struct sighting *seen)
{
    for (size_t i = seen->request->steps.count; i-- > 0;) {
        const struct step *step = &seen->request->steps.at[i];
        struct call_data data = {0};
        if (step->figures.type != STEP_SQL)
            continue;
        library_probes_read(step->probe, writer_contents(&step->parts), &data);
        if (are_same(data.values[DATUM_TEXT], seen->data.values[DATUM_TEXT]))
            return (uint32_t)i;
    }
    return NO_STEP;
}

static void take_in_request(struct requests *self, const struct sighting *seen)
{
    struct open_step later = {id_of(self, seen), seen->request->tag, seen->probe, .index = NO_STEP};
    switch (seen->probe->row->role) {
    case ROLE_ROUTE:
        route_request(self, seen);
        break;
    case ROLE_ERROR:
        set_error(self, seen->request, seen->data.values[DATUM_ERROR]);
        break;
    case ROLE_END:
        end_request(self, seen);
        break;
    case ROLE_LOG:
        add_step(self, seen, STEP_LOG);
        break;
    case ROLE_SQL_FAILED:
        later.index = last_command_like(seen);
        await_end(self, later);
        break;
    case ROLE_HANDLER:
        if (open_requests_event(seen->request).causes.left == 0) /* or it is the error page's */
            await_end(self, later);
        break;
    default:
        break;
    }
}

static struct open_request *running_request(const struct requests *self, uint64_t tag)
{
    struct open_request *request = open_requests_find(&self->open, tag);
    return request && request->end_ns == 0 ? request : NULL;
}

static bool is_time(int64_t ns)
{
    return ns >= 0 && ns < MAX_TIME_NS;
}

bool joining_take_entry(struct requests *self, struct reader payload)
{
    struct sighting seen = {0};
    reader_copy(&payload, &seen.entry, sizeof seen.entry);
    if (payload.failed || seen.entry.method_index >= self->probes.probes.count)
        return false;
    seen.probe = &self->probes.probes.at[seen.entry.method_index];
    seen.parts = payload;
    library_probes_read(seen.probe, payload, &seen.data);
    const struct request_part *part = &seen.data.request;
    if (!is_time(seen.entry.start_ns) || !is_time(part->thread_delays_ns) ||
        !is_time(part->longest_delays_ns) || !is_time(part->armed_ns))
        return false;
    seen.request = running_request(self, part->tag);
    if (seen.request)
        open_requests_add_secrets(&self->open, seen.request, seen.data.fingerprints);
    enum role role = seen.probe->row->role;
    if (role != ROLE_SQL_FAILED) /* whose entry is sent long after it was made */
        charge_delays(self, &seen);
    if (role == ROLE_BEGIN)
        begin_request(self, &seen);
    else if (role == ROLE_SQL || role == ROLE_SQL_BEGIN || role == ROLE_HTTP)
        begin_step(self, &seen, role == ROLE_HTTP ? STEP_HTTP : STEP_SQL);
    else if (role == ROLE_SQL_END)
        end_keyed_step(self, &seen);
    else if (role == ROLE_CLOSED)
        note_closed(self, &seen.data);
    else if (seen.request)
        take_in_request(self, &seen);
    else if (role == ROLE_END && part->armed_ns != 0)
        end_early_request(self, &seen);
    return true;
}

bool joining_take_exit(struct requests *self, struct reader payload)
{
    struct call_exit exit;
    reader_copy(&payload, &exit, sizeof exit);
    struct open_step *open =
        payload.failed ? NULL : find_open_step(self, exit.call_id & ~KEYED_STEP);
    if (!open)
        return !payload.failed;
    struct call_data data = {0};
    library_probes_read(open->probe, payload, &data);
    enum role role = open->probe->row->role;
    if (exit.duration_ns >= MAX_TIME_NS)
        return false;
    struct open_request *request = running_request(self, open->tag);
    if (request)
        open_requests_add_secrets(&self->open, request, data.fingerprints);
    if (role != ROLE_HANDLER && role != ROLE_SQL_FAILED) {
        end_step(self, open, exit.duration_ns, payload, &data);
        return true;
    }
    if (request && role == ROLE_HANDLER)
        set_handler(self, request, &data);
    else if (request && open->index != NO_STEP)
        fail_last_command(self, request, open->index, &data);
    forget_step(self, open);
    return true;
}

bool joining_take_loss(struct requests *self, struct reader payload)
{
    struct open_step *open = find_open_step(self, reader_u64(&payload) & ~KEYED_STEP);
    if (open)
        forget_step(self, open);
    return !payload.failed;
}

void joining_end_steps(struct requests *self, int64_t end_ns)
{
    struct open_step *open = self->open_steps;
    HASH_CLEAR(hh, self->open_steps);
    for (struct open_step *next; open; open = next) {
        next = open->hh.next;
        if (open->total) {
            open->total->unfinished++;
            open->total->total_ns += (uint64_t)MAX_OF(end_ns - open->start_ns, 0);
        }
        free(open);
    }
}

/* Exceptions */

bool joining_take_throw(struct requests *self, struct reader payload)
{
    struct open_request *request = running_request(self, reader_u64(&payload));
    if (request && wants_steps(self, request))
        request->awaited_exceptions++;
    return !payload.failed;
}

static void write_frame(struct requests *self, struct writer *out, struct stack stack, size_t index)
{
    size_t block = writer_block_begin(out);
    if (index < stack.count) {
        struct frame frame = frame_table_get(self->frames, stack.frames[index]);
        frame_encode(out, &frame);
    }
    writer_block_end(out, block);
}

static void write_causes(struct writer *out, struct reader causes)
{
    size_t block = writer_block_begin(out);
    for (struct exception_cause cause; exception_cause_next(&causes, &cause);) {
        const uint8_t *zero =
            cause.message.left > 0 ? memchr(cause.message.next, 0, cause.message.left) : NULL;
        writer_string(out, cause.type);
        writer_bytes(out, cause.message.next,
                     zero ? (size_t)(zero - cause.message.next) : cause.message.left);
        writer_string(out, zero || cause.head.true_length > 0 ? PLAIN_CUT_MARK : "");
    }
    writer_block_end(out, block);
}

bool joining_take_exception(struct requests *self, struct reader payload)
{
    struct open_request *request = open_requests_find(&self->open, reader_u64(&payload));
    struct reader fingerprints = reader_block(&payload);
    if (!request || request->awaited_exceptions == 0)
        return !payload.failed;
    open_requests_add_secrets(&self->open, request, fingerprints);
    struct reader rest = payload;
    struct exception_details details;
    struct stack stack;
    reader_block(&rest);
    reader_block(&rest);
    if (rest.failed || !exception_details_read(rest, &details) || !is_time(details.head.time_ns))
        return false;
    if (request->end_ns != 0 && details.head.time_ns > request->end_ns)
        return true;
    request->awaited_exceptions--;

    struct writer *parts = &self->scratch;
    writer_rewind(parts, 0);
    write_causes(parts, details.causes);
    size_t block = writer_block_begin(parts);
    if (!frame_table_read_stack(self->frames, &payload, &stack))
        return false;
    size_t nearest = own_lines_nearest(self->frames, stack);
    write_frame(self, parts, stack, 0);
    write_frame(self, parts, stack, nearest > 0 ? nearest : stack.count);
    if (!frame_table_read_stack(self->frames, &payload, &stack))
        return false;
    write_frame(self, parts, stack, 0);
    writer_block_end(parts, block);
    const struct step step = {.figures.type = STEP_EXCEPTION, .time_ns = details.head.time_ns};
    open_requests_add_step(&self->open, request, step, writer_contents(parts));
    return true;
}
