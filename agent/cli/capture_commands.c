#include "agent/cli/capture_commands.h"

#include "agent/captures/report.h"
#include "agent/cli/reports.h"
#include "agent/cli/terminal.h"
#include "agent/cli/watch.h"
#include "agent/kinds/kinds.h"
#include "agent/render/members.h"
#include "agent/support/document.h"

#include <unistd.h>

enum {
    FORMAT_EXPORT = FORMAT_COUNT
};

static const char *const formats[] = {
    [FORMAT_JSON] = "json",     [FORMAT_TEXT] = "text",     [FORMAT_PPROF] = "pprof",
    [FORMAT_FOLDED] = "folded", [FORMAT_EXPORT] = "export", NULL};

const struct field capture_commands_output_fields[] = {
    {"format", FIELD_CHOICE, .fallback = FORMAT_TEXT, .choices = formats,
     .about = "pprof and folded are for reports of stacks. An export is a file for the web page."},
    {"events", FIELD_FLAG, .about = "Print each event."},
    {"report", FIELD_FLAG, .about = "Print the report, which sums the capture up."},
    {0},
};

enum view {
    VIEW_EVENTS,
    VIEW_REPORT,
    VIEW_EXPORT,
};

static enum output_format format_of(const struct invocation *invocation)
{
    int64_t format = fields_number(invocation->values, "format");
    return format == FORMAT_EXPORT ? FORMAT_JSON : (enum output_format)format;
}

static bool check_output(const struct invocation *invocation, struct error *err)
{
    int64_t format = fields_number(invocation->values, "format");
    bool events = fields_number(invocation->values, "events");
    if (events && fields_number(invocation->values, "report"))
        return error_set(err, ERR_INVALID, "choose either --events or --report");
    if (events && format != FORMAT_TEXT && format != FORMAT_JSON)
        return error_set(err, ERR_INVALID, "--events takes --format text or json");
    if (format == FORMAT_PPROF && isatty(STDOUT_FILENO))
        return error_set(err, ERR_INVALID, "pprof is not text; add `> profile.pb.gz`");
    return true;
}

static bool choose_view(const struct invocation *invocation, const struct kind *kind,
                        enum view *view, struct error *err)
{
    int64_t format = fields_number(invocation->values, "format");
    bool leads = kind->leads_with_events ||
                 (kind->flag_of_events && fields_number(invocation->values, kind->flag_of_events));
    bool events = fields_number(invocation->values, "events") ||
                  (leads && !fields_number(invocation->values, "report") &&
                   (format == FORMAT_TEXT || format == FORMAT_JSON));
    *view = format == FORMAT_EXPORT ? VIEW_EXPORT : events ? VIEW_EVENTS : VIEW_REPORT;
    if (events && !kind->write_event)
        return error_set(err, ERR_INVALID, "a %s capture has a report, and no events", kind->name);
    return report_check_format(kind, format_of(invocation), err);
}

/* After the capture's events, if those are wanted. */
static bool conclude(struct watch *watch, enum view view, struct error *err)
{
    struct answer *answer = watch->answer;
    if (view != VIEW_REPORT || format_of(watch->question->invocation) != FORMAT_TEXT)
        watch_tell_outcome(watch);
    if ((view == VIEW_EXPORT && !watch_print_export(watch, err)) ||
        (view == VIEW_REPORT && !watch_fetch_report(watch, err)))
        return false;
    return strcmp(member_text(answer->document, "state"), "failed") != 0 ||
           error_set(err, ERR_UNSUPPORTED, "the capture failed: %s",
                     member_text(answer->document, "error"));
}

static bool present(const struct question *question, struct error *err)
{
    return reports_print(question, format_of(question->invocation), err);
}

struct start {
    enum view view;
    struct writer request;
    struct progress progress;
};

static bool run_capture(const struct question *question, struct answer *answer, struct error *err)
{
    struct start *start = question->context;
    struct watch watch = {question, answer, format_of(question->invocation),
                          .prints_events = start->view == VIEW_EVENTS,
                          .is_quiet = start->view == VIEW_REPORT &&
                                      format_of(question->invocation) == FORMAT_TEXT};
    return watch_run(&watch, (const char *)start->request.data, &start->progress, err) &&
           conclude(&watch, start->view, err);
}

/* It is checked here, so that a mistake starts no agent and is told once. */
static bool write_request(const struct invocation *invocation, struct start *start,
                          struct error *err)
{
    json_t *request = document_merge(json_pack("{s:s}", "kind", invocation->command.kind->name),
                                     json_incref(invocation->given));
    for (const struct field *field = capture_commands_output_fields; field->name; field++)
        json_object_del(request, field->name);
    /* Whoever asks for three events does not want to wait for a report that is not printed. */
    if (start->view == VIEW_EVENTS && json_object_get(request, "max_events") &&
        !json_object_get(request, "keep_counting") &&
        fields_number(invocation->values, "keep_counting"))
        json_object_set_new(request, "keep_counting", json_false());
    struct capture_request parsed = {0};
    bool is_valid = document_checked(request, err) && capture_request_parse(&parsed, request, err);
    start->progress.duration_ms = parsed.duration_ms;
    if (is_valid)
        document_write(&start->request, request, JSON_COMPACT);
    capture_request_free(&parsed);
    json_decref(request);
    return is_valid && (*writer_as_text(&start->request) || error_out_of_memory(err));
}

bool capture_commands_start(const struct invocation *invocation, struct error *err)
{
    struct start start = {.progress.lock = PTHREAD_MUTEX_INITIALIZER};
    bool done = check_output(invocation, err) &&
                choose_view(invocation, invocation->command.kind, &start.view, err) &&
                write_request(invocation, &start, err);
    struct question question = {invocation, run_capture, present, &start,
                                .needs_one_agent = start.view == VIEW_EXPORT};
    done = done && agents_ask(&question, err);
    writer_free(&start.request);
    return done;
}

static bool show_capture(const struct question *question, struct answer *answer, struct error *err)
{
    const struct invocation *invocation = question->invocation;
    struct watch watch = {question, answer, format_of(invocation), .is_quiet = true};
    if (!watch_open(&watch, fields_text(invocation->values, "id"), false, err))
        return false;
    enum view view;
    const struct kind *kind = kinds_find(member_text(answer->document, "kind"));
    if (!kind)
        return error_set(err, ERR_VERSION, "only a newer clrprobe can show a capture of this kind");
    if (!choose_view(invocation, kind, &view, err))
        return false;
    watch.is_quiet = false;
    watch.prints_events = view == VIEW_EVENTS;
    return (view != VIEW_EVENTS || watch_print_stored_events(&watch, err)) &&
           conclude(&watch, view, err);
}

bool capture_commands_show(const struct invocation *invocation, struct error *err)
{
    struct question question = {invocation, show_capture, present, .may_be_absent = true,
                                .needs_one_agent =
                                    fields_number(invocation->values, "format") == FORMAT_EXPORT};
    return check_output(invocation, err) && agents_ask(&question, err);
}

static bool stop_capture(const struct question *question, struct answer *answer, struct error *err)
{
    struct watch watch = {question, answer, .format = FORMAT_TEXT};
    if (!watch_open(&watch, fields_text(question->invocation->values, "id"), true, err))
        return false;
    watch_tell_outcome(&watch);
    return true;
}

bool capture_commands_stop(const struct invocation *invocation, struct error *err)
{
    struct question question = {invocation, stop_capture, .may_be_absent = true};
    return agents_ask(&question, err);
}
