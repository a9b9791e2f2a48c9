#include "agent/cli/reports.h"

#include "agent/captures/capture_text.h"
#include "agent/cli/terminal.h"
#include "agent/cli/wording.h"
#include "agent/kinds/kinds.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/profile.h"
#include "agent/support/document.h"

/* Reports are taken one at a time, since each may fill tens of megabytes as a jansson tree. */
struct printing {
    const struct question *question;
    enum output_format format;
    const struct kind *kind;
    json_t *captures; /* of the reports so far, each with its `agent` */
    json_t *sum;      /* NULL where they are printed one by one */
    struct profile *profile;
    struct writer out;
};

static void write_heading(struct printing *self, const struct answer *answer, const json_t *capture)
{
    struct writer text = {0};
    writer_text(&text, self->out.size > 0 && !self->sum ? "\n" : "");
    agents_write_mark(&text, self->question, answer);
    capture_text_heading(&text, capture);
    capture_text_outcome(&text, capture);
    capture_text_warnings(&text, capture, 0);
    wording_rewrite(&self->out, &self->question->invocation->command, writer_as_text(&text));
    self->out.failed |= text.failed;
    writer_free(&text);
}

static void write_json_line(struct writer *out, json_t *document)
{
    out->failed |= !document;
    if (document)
        document_write(out, document, JSON_COMPACT | JSON_ENSURE_ASCII);
    writer_u8(out, '\n');
    json_decref(document);
}

/* Two addresses may lead to one agent, whose process must not count twice. */
static bool is_repeat(const struct printing *self, const json_t *capture)
{
    const json_t *id = json_object_get(json_object_get(capture, "process"), "id");
    for (size_t i = 0; i < json_array_size(self->captures); i++) {
        const json_t *process = json_object_get(json_array_get(self->captures, i), "process");
        if (json_equal(id, json_object_get(process, "id")))
            return true;
    }
    return false;
}

static void begin(struct printing *self, const json_t *capture)
{
    self->kind = kinds_find(member_text(capture, "kind"));
    if (self->format == FORMAT_PPROF || self->format == FORMAT_FOLDED)
        self->out.failed |=
            !(self->profile = profile_begin(self->format, self->kind->weights, capture));
    else if (self->kind->sum_rules && self->question->count > 1)
        self->out.failed |= !(self->sum = json_object());
}

static void add(struct printing *self, const struct answer *answer, json_t *report)
{
    const char *agent = answer->endpoint->name;
    json_t *capture = json_object_get(report, "capture");
    json_object_set_new(capture, "agent", json_string(agent));
    self->out.failed |= json_array_append(self->captures, capture) != 0;
    if (self->format == FORMAT_TEXT)
        write_heading(self, answer, capture);
    if (self->profile) {
        self->out.failed |= !self->kind->list_stacks(self->profile, report);
    } else if (self->sum) {
        json_object_del(report, "capture");
        self->out.failed |= !report_sum_add(self->sum, report, agent, self->kind->sum_rules);
    } else if (self->format == FORMAT_TEXT) {
        self->kind->write_report(&self->out, capture, report);
    } else {
        write_json_line(&self->out, json_incref(report));
    }
}

static bool take(struct printing *self, struct answer *answer, struct error *err)
{
    json_t *report = json_loads(writer_as_text(&answer->body), 0, NULL);
    const json_t *capture = json_object_get(report, "capture");
    const char *kind = member_text(answer->document, "kind");
    if (capture && !self->kind && kinds_find(kind))
        begin(self, answer->document);
    bool fits = capture && self->kind && strcmp(kind, self->kind->name) == 0;
    if (fits && !is_repeat(self, capture))
        add(self, answer, report);
    json_decref(report);
    return fits ||
           error_set(err, ERR_UNSUPPORTED, "the report from %s is damaged or of another kind",
                     answer->endpoint->name);
}

static void write_sum(struct printing *self)
{
    json_t *failures = agents_failures(self->question);
    if (self->format == FORMAT_JSON) {
        write_json_line(&self->out, document_merge(json_pack("{s:O, s:o}", "captures",
                                                             self->captures, "failures", failures),
                                                   json_incref(self->sum)));
        return;
    }
    size_t count = json_array_size(self->captures);
    writer_format(&self->out, "\nThe sum of %zu process%s\n", count, count == 1 ? "" : "es");
    for (size_t i = 0; i < self->question->count; i++) {
        const struct answer *answer = &self->question->answers[i];
        if (answer->body.size == 0) {
            text_write_label(&self->out, "left out");
            writer_format(&self->out, "%s, which gave no report\n", answer->endpoint->name);
        }
    }
    self->kind->write_report(&self->out, json_array_get(self->captures, 0), self->sum);
    json_decref(failures);
}

bool reports_print(const struct question *question, enum output_format format, struct error *err)
{
    if (question->count == 1 && format == FORMAT_JSON) {
        terminal_print(TO_DATA, writer_contents(&question->answers->body));
        return true;
    }
    struct printing self = {question, format, .captures = json_array()};
    bool is_whole = true;
    for (size_t i = 0; is_whole && i < question->count; i++)
        is_whole = question->answers[i].body.size == 0 || take(&self, &question->answers[i], err);
    profile_finish(self.profile, &self.out);
    if (self.sum)
        write_sum(&self);
    is_whole = is_whole && (!self.out.failed || error_out_of_memory(err));
    if (is_whole)
        terminal_print(format == FORMAT_TEXT ? TO_RESULTS : TO_DATA, writer_contents(&self.out));
    json_decref(self.captures);
    json_decref(self.sum);
    writer_free(&self.out);
    return is_whole;
}
