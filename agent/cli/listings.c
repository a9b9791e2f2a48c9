#include "agent/cli/listings.h"

#include "agent/cli/terminal.h"
#include "agent/cli/wording.h"
#include "agent/render/members.h"
#include "agent/support/document.h"

static const char *const formats[] = {[FORMAT_JSON] = "json", [FORMAT_TEXT] = "text", NULL};

const struct field listings_format_fields[] = {
    {"format", FIELD_CHOICE, .fallback = FORMAT_TEXT, .choices = formats}, {0}};
const struct field listings_method_fields[] = {
    {"text", FIELD_TEXT, .most = 4096,
     .about = "Part of a name, or a pattern. Without it, the app's own methods are listed."},
    {"process", FIELD_NAME, .most = 256, .about = REQUEST_PROCESS_ABOUT},
    {"limit", FIELD_NUMBER, .fallback = 100, .least = 1, .most = 10000,
     .about = "How many to list."},
    {0},
};
const struct field listings_capture_fields[] = {
    {"limit", FIELD_NUMBER, .fallback = 20, .least = 1, .most = 1000,
     .about = "How many of the newest to list."},
    {"rule", FIELD_TEXT, .most = OWNER_RULE_BYTES - 1,
     .about = "Only those that this rule started."},
    {0},
};

static bool fetch(const struct question *question, struct answer *answer, struct error *err)
{
    const struct listing *listing = question->context;
    if (listing->change && !listing->change(question, answer->endpoint, err))
        return false;
    answer->document =
        transfer_fetch_json(answer->endpoint, (const char *)listing->path.data, NULL, err);
    return answer->document != NULL;
}

/* What a table cannot show goes to standard error. */
static void remark_on(const struct question *question, const struct answer *answer)
{
    const struct listing *listing = question->context;
    const json_t *reply = answer->document;
    struct error remark = {0};
    if (json_is_true(json_object_get(reply, "truncated")) || *member_text(reply, "next"))
        error_append(&remark, "there are more; raise --limit to see them");
    else if (json_array_size(json_object_get(reply, listing->member)) == 0)
        error_append(&remark, "%s",
                     *member_text(reply, "hint") ? member_text(reply, "hint") : listing->if_empty);
    const char *agent = question->count > 1 ? answer->endpoint->name : NULL;
    if (*remark.detail)
        wording_print_error(question->invocation, agent, &remark);
    for (size_t i = 0; i < COUNT_OF(listing->remarks) && listing->remarks[i]; i++) {
        error_set(&remark, ERR_INTERNAL, "%s", member_text(reply, listing->remarks[i]));
        if (*remark.detail)
            wording_print_error(question->invocation, agent, &remark);
    }
}

static void write_table(struct writer *out, const struct question *question, const json_t *items)
{
    const struct listing *listing = question->context;
    struct text_table table = {.left_aligned = UINT32_MAX};
    if (json_array_size(items) == 0)
        return;
    if (question->count > 1)
        text_table_text(&table, "agent");
    text_table_headings(&table, listing->headings);
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (question->count > 1)
            text_table_text(&table, member_text(json_array_get(items, i), "agent"));
        listing->add_cells(&table, json_array_get(items, i));
    }
    text_table_finish(&table, out);
}

static bool present(const struct question *question, struct error *err)
{
    const struct listing *listing = question->context;
    const struct sum_rule rules[] = {{listing->member, .way = SUM_JOIN}, {0}};
    json_t *all = question->count > 1 ? json_pack("{s:o}", "failures", agents_failures(question))
                                      : json_incref(question->answers->document);
    struct writer out = {.failed = !all};
    for (size_t i = 0; all && question->count > 1 && i < question->count; i++) {
        const struct answer *answer = &question->answers[i];
        json_t *list = json_pack("{s:O*}", listing->member,
                                 json_object_get(answer->document, listing->member));
        out.failed |= !list || !report_sum_add(all, list, answer->endpoint->name, rules);
        json_decref(list);
    }
    if (fields_number(question->invocation->values, "format") == FORMAT_TEXT) {
        write_table(&out, question, json_object_get(all, listing->member));
    } else if (all) {
        document_write(&out, all, JSON_INDENT(2) | JSON_ENSURE_ASCII);
        writer_u8(&out, '\n');
    }
    bool is_whole = !out.failed || error_out_of_memory(err);
    if (is_whole)
        terminal_print(TO_DATA, writer_contents(&out));
    for (size_t i = 0; i < question->count; i++)
        if (question->answers[i].document)
            remark_on(question, &question->answers[i]);
    json_decref(all);
    writer_free(&out);
    return is_whole;
}

bool listings_print(const struct invocation *invocation, struct listing *listing, struct error *err)
{
    struct question question = {invocation, fetch, present, .context = listing};
    bool is_printed =
        (*writer_as_text(&listing->path) || error_out_of_memory(err)) && agents_ask(&question, err);
    writer_free(&listing->path);
    return is_printed;
}

void listings_add_cell(struct text_table *table, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_table_text(table, text);
}

static void add_process(struct text_table *table, const json_t *process)
{
    const char *reason = member_text(process, "reason");
    const char *failure = member_text(json_object_get(process, "chained"), "failure");
    listings_add_cell(table, "%llu", (unsigned long long)member_count(process, "pid"));
    text_table_text(table, member_text(process, "name"));
    text_table_text(table, member_text(process, "runtime"));
    text_table_text(table, member_text(process, "mode"));
    text_table_text(table, member_text(process, "id"));
    listings_add_cell(table, "%.400s%s%s%s%s", member_text(process, "command"),
                      *reason ? "  cannot attach: " : "", reason,
                      *failure ? "  the chained profiler is not running: " : "", failure);
}

bool listings_print_processes(const struct invocation *invocation, struct error *err)
{
    struct listing listing = {"processes",
                              {"pid", "name", "runtime", "mode", "id", "command"},
                              add_process,
                              .if_empty = "no .NET process was found"};
    writer_text(&listing.path, "/v1/processes");
    return listings_print(invocation, &listing, err);
}

static void add_method(struct text_table *table, const json_t *method)
{
    const char *file = member_text(method, "file"), *name = file;
    for (const char *c = file; *c; c++)
        name = *c == '/' || *c == '\\' ? c + 1 : name;
    if (*name)
        listings_add_cell(table, "%s:%llu", name, (unsigned long long)member_count(method, "line"));
    else
        text_table_text(table, "-");
    text_table_text(table, member_text(method, "pattern"));
}

bool listings_print_methods(const struct invocation *invocation, struct error *err)
{
    const char *process = fields_text(invocation->values, "process");
    const char *text = fields_text(invocation->values, "text");
    struct listing listing = {"methods",
                              {"line", "method"},
                              add_method,
                              .if_empty = "no method of a loaded assembly matches"};
    writer_text(&listing.path, "/v1/processes/");
    transfer_escape(&listing.path, process ? process : "default");
    writer_format(&listing.path,
                  "/methods?limit=%lld&q=", (long long)fields_number(invocation->values, "limit"));
    transfer_escape(&listing.path, text ? text : "");
    return listings_print(invocation, &listing, err);
}

static void add_capture(struct text_table *table, const json_t *capture)
{
    const json_t *request = json_object_get(capture, "request");
    const json_t *methods = json_object_get(request, "methods");
    const char *first =
        json_string_value(json_is_array(methods) ? json_array_get(methods, 0) : methods);
    const char *label = member_text(request, "label"), *reason = member_text(capture, "end_reason");
    text_table_text(table, member_text(capture, "id"));
    text_table_text(table, member_text(capture, "kind"));
    text_table_text(table, member_text(json_object_get(capture, "process"), "name"));
    listings_add_cell(table, "%s%s%s", member_text(capture, "state"), *reason ? ", " : "", reason);
    const char *rule = member_text(capture, "rule");
    listings_add_cell(table, "%s%s%s%s%s",
                      *label  ? label
                      : first ? first
                              : "-",
                      !*label && json_array_size(methods) > 1 ? " and more" : "",
                      *rule ? " (rule " : "", rule, *rule ? ")" : "");
}

bool listings_print_captures(const struct invocation *invocation, struct error *err)
{
    struct listing listing = {"captures",
                              {"id", "kind", "process", "state", "of"},
                              add_capture,
                              .if_empty = "no capture is stored"};
    writer_format(&listing.path, "/v1/captures?limit=%lld",
                  (long long)fields_number(invocation->values, "limit"));
    const char *rule = fields_text(invocation->values, "rule");
    if (rule) {
        writer_text(&listing.path, "&rule=");
        transfer_escape(&listing.path, rule);
        listing.if_empty = "no capture of that rule is stored";
    }
    return listings_print(invocation, &listing, err);
}
