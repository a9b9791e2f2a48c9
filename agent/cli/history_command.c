#include "agent/cli/history_command.h"

#include "agent/cli/listings.h"
#include "agent/cli/reports.h"
#include "agent/history/history.h"
#include "agent/render/members.h"

#include <unistd.h>

static const char *const formats[] = {[FORMAT_JSON] = "json",
                                      [FORMAT_TEXT] = "text",
                                      [FORMAT_PPROF] = "pprof",
                                      [FORMAT_FOLDED] = "folded",
                                      NULL};

const struct field history_command_fields[] = {
    {"kind", FIELD_TEXT, .most = 64,
     .about = "cpu, exceptions, gc or counters. Without it, what is kept is listed."},
    {"from", FIELD_TEXT, .most = 64,
     .about = "A time before now, such as -5m, or one such as 2024-05-01T03:00:00Z. Without it, "
              "the start of what is kept."},
    {"to", FIELD_TEXT, .most = 64, .about = "The same for the end. Without it, now."},
    {"process", FIELD_NAME, .most = 256, .about = REQUEST_PROCESS_ABOUT},
    {"points", FIELD_NUMBER, .fallback = HISTORY_DEFAULT_POINTS, .most = HISTORY_MAX_POINTS,
     .about = "The most steps in the timeline of counters."},
    {"format", FIELD_CHOICE, .fallback = FORMAT_TEXT, .choices = formats,
     .about = "pprof and folded are for cpu."},
    {0},
};

static enum output_format format_of(const struct invocation *invocation)
{
    return (enum output_format)fields_number(invocation->values, "format");
}

static void add_process(struct text_table *table, const json_t *process)
{
    listings_add_cell(table, "%llu", (unsigned long long)member_count(process, "pid"));
    text_table_text(table, member_text(process, "name"));
    text_table_text(table, member_text(process, "state"));
    listings_add_cell(table, "%.19sZ", member_text(process, "from"));
    listings_add_cell(table, "%.19sZ", member_text(process, "to"));
    text_table_text(table, member_text(process, "id"));
}

static bool print_listing(const struct invocation *invocation, struct error *err)
{
    if (json_object_size(invocation->given) >
            (json_object_get(invocation->given, "format") ? 1 : 0) ||
        format_of(invocation) > FORMAT_TEXT)
        return error_set(err, ERR_INVALID,
                         "name a kind, as in `clrprobe history cpu --from -5m`; the others are "
                         "exceptions, gc and counters");
    struct listing listing = {
        "processes", {"pid", "name", "state", "from", "to", "id"}, add_process, .if_empty = ""};
    writer_text(&listing.path, "/v1/history");
    return listings_print(invocation, &listing, err);
}

static bool fetch(const struct question *question, struct answer *answer, struct error *err)
{
    if (!transfer_fetch(answer->endpoint, question->context, NULL, &answer->body, err)) {
        writer_free(&answer->body);
        return false;
    }
    json_t *report = json_loads(writer_as_text(&answer->body), 0, NULL);
    answer->document = json_incref(json_object_get(report, "capture"));
    json_decref(report);
    return answer->document || error_set(err, ERR_UNSUPPORTED, "the agent's report is damaged");
}

static bool present(const struct question *question, struct error *err)
{
    return reports_print(question, format_of(question->invocation), err);
}

static void write_parameter(struct writer *path, const char *name, const char *value)
{
    if (!value)
        return;
    writer_format(path, "&%s=", name);
    transfer_escape(path, value);
}

bool history_command_run(const struct invocation *invocation, struct error *err)
{
    const json_t *values = invocation->values;
    const struct history_query query = {fields_text(values, "process"),
                                        fields_text(values, "kind"),
                                        fields_text(values, "from"),
                                        fields_text(values, "to"),
                                        (uint32_t)fields_number(values, "points"),
                                        format_of(invocation)};
    if (!query.kind)
        return print_listing(invocation, err);
    if (!history_check_query(&query, err))
        return false;
    if (query.format == FORMAT_PPROF && isatty(STDOUT_FILENO))
        return error_set(err, ERR_INVALID, "pprof is not text; add `> profile.pb.gz`");
    struct writer path = {0};
    writer_text(&path, "/v1/processes/");
    transfer_escape(&path, query.process ? query.process : "default");
    writer_format(&path, "/history/%s?points=%u", query.kind, query.points);
    write_parameter(&path, "from", query.from);
    write_parameter(&path, "to", query.to);
    struct question question = {invocation, fetch, present, (void *)writer_as_text(&path),
                                .may_be_absent = query.process != NULL};
    bool is_printed = (!path.failed || error_out_of_memory(err)) && agents_ask(&question, err);
    writer_free(&path);
    return is_printed;
}
