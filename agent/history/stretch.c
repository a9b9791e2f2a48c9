#include "agent/history/stretch.h"

#include "agent/captures/capture_text.h"
#include "agent/captures/merging.h"
#include "agent/captures/report.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/times.h"
#include "agent/support/document.h"
#include "profiler/shared/base/clock.h"

enum {
    MAX_WARNINGS = 50,
    NOTABLE_GAP_MS = 1000,
    FEW_SAMPLES = 20,
};

struct part {
    struct capture_id id;
    struct period period;
};

struct stretch {
    struct registry *registry;
    const struct stretch_request *request;
    struct VECTOR(struct part) parts;        /* in order; none overlaps another */
    const struct kept_process *first, *last; /* of the processes that have a part */
    size_t process_count;
    int64_t covered_ns;
    json_t *warnings;
};

static void warn(struct stretch *self, const char *sentence)
{
    size_t count = json_array_size(self->warnings);
    for (size_t i = 0; i < count; i++)
        if (strcmp(json_string_value(json_array_get(self->warnings, i)), sentence) == 0)
            return;
    if (*sentence && count < MAX_WARNINGS)
        json_array_append_new(self->warnings, json_string(sentence));
}

static bool may_overlap(const struct owned_capture *capture, struct period period)
{
    return capture_id_wall_ms(&capture->id) * NS_PER_MS < period.to_ns &&
           (capture->ended_ms == 0 || (capture->ended_ms + 1) * NS_PER_MS > period.from_ns);
}

/* A capture runs on until the next is armed, and from then on the next one counts. */
static void add_part(struct stretch *self, const struct capture_id *id, const json_t *capture)
{
    const struct period own = merging_period_of(capture), wanted = self->request->period;
    struct part part = {*id,
                        {MAX_OF(own.from_ns, wanted.from_ns), MIN_OF(own.to_ns, wanted.to_ns)}};
    if (part.period.from_ns >= part.period.to_ns)
        return;
    while (self->parts.count > 0) {
        struct period *previous = &self->parts.at[self->parts.count - 1].period;
        previous->to_ns = MIN_OF(previous->to_ns, part.period.from_ns);
        if (previous->from_ns < previous->to_ns)
            break;
        self->parts.count--;
    }
    vector_add(&self->parts, part);
    if (member_count(json_object_get(capture, "stats"), "dropped") > 0)
        warn(self, "Events came faster than they could be taken in or near this stretch, so the "
                   "counts are a minimum.");
    const json_t *warnings = json_object_get(capture, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *sentence = json_string_value(json_array_get(warnings, i));
        warn(self, sentence && strcmp(sentence, REGISTRY_SHUTDOWN_WARNING) != 0 ? sentence : "");
    }
}

/* A capture that can't be read, or has just been removed, leaves a gap. */
static void find_parts(struct stretch *self, const struct kept *kept,
                       const struct kept_process *process)
{
    FOR_EACH (owned, &kept->captures) {
        if (owned->owner.request != self->request->rule_index ||
            strcmp(owned->owner.process, process->id) != 0 ||
            !may_overlap(owned, self->request->period))
            continue;
        struct stored_capture stored;
        struct error ignored;
        json_t *capture = stored_capture_open(&stored, self->registry, owned->id.text, &ignored) &&
                                  stored.kind == self->request->kind
                              ? stored_capture_describe(&stored, NULL, &ignored)
                              : NULL;
        stored_capture_close(&stored);
        size_t count = self->parts.count;
        if (capture)
            add_part(self, &owned->id, capture);
        json_decref(capture);
        if (self->parts.count > count && self->last != process) {
            self->first = self->first ? self->first : process;
            self->last = process;
            self->process_count++;
        }
    }
}

static bool merge_part(struct stretch *self, struct merging *merging, const struct part *part,
                       struct error *err)
{
    struct stored_capture stored;
    bool is_open = stored_capture_open(&stored, self->registry, part->id.text, err);
    if (is_open)
        stored_capture_catch_up(&stored, DEMAND_SUMMARY);
    bool is_merged = is_open && merging_add(merging, &stored, part->period, err);
    stored_capture_close(&stored);
    self->covered_ns += is_merged ? part->period.to_ns - part->period.from_ns : 0;
    return is_merged || !is_open || error_wrap(err, "capture %s", part->id.text);
}

static json_t *merge(struct stretch *self, struct period whole, struct error *err)
{
    struct merging merging;
    bool is_merged = merging_begin(&merging, self->request->kind,
                                   &(struct merge_request){whole, self->request->points}, err);
    FOR_EACH (part, &self->parts)
        is_merged = is_merged && merge_part(self, &merging, part, err);
    json_t *report = is_merged ? merging_report(&merging, err) : NULL;
    merging_free(&merging);
    return report;
}

/* A gap may lie at either end, where other kinds were recorded and this one was not. */
static void warn_of_gaps(struct stretch *self)
{
    const struct period wanted = self->request->period;
    struct writer text = {0};
    int64_t missing_ns = MIN_OF(wanted.to_ns, self->last->period.to_ns) -
                         MAX_OF(wanted.from_ns, self->first->period.from_ns) - self->covered_ns;
    if (missing_ns >= NOTABLE_GAP_MS * NS_PER_MS) {
        writer_text(&text, "Nothing was recorded for ");
        text_write_duration(&text, missing_ns);
        writer_text(&text,
                    " of this stretch, as the agent or the app was not running, or a capture "
                    "could not go on.");
        warn(self, writer_as_text(&text));
    }
    writer_rewind(&text, 0);
    if (self->process_count > 1)
        writer_format(&text,
                      "The app was restarted, and this sums up %zu of its runs. For one of them, "
                      "give its id, which GET /v1/history lists.",
                      self->process_count);
    warn(self, writer_as_text(&text));
    writer_free(&text);
}

static void warn_of_few_samples(struct stretch *self, const json_t *report)
{
    if (member_count(report, "total_ns") > 0 && member_count(report, "samples") < FEW_SAMPLES)
        warn(self, "Few samples fell in this stretch. Its total is right, but the shares of "
                   "methods and threads are rough; a longer stretch has more samples.");
}

/* In the form of a capture, so that all that shows a report can show this one. */
static json_t *describe(struct stretch *self, struct period whole)
{
    const char *kind = self->request->kind->name;
    bool has_exited =
        kept_has_exited(self->last) && self->request->period.to_ns >= self->last->period.to_ns;
    warn_of_gaps(self);
    return json_pack(
        "{s:s, s:s, s:O, s:{s:s}, s:s, s:o, s:o, s:I, s:s, s:n, s:{}, s:O}", "id",
        CAPTURE_ID_OF_HISTORY, "kind", kind, "process", kept_identity(self->last), "request",
        "kind", kind, "state", "done", "started", times_to_json(whole.from_ns), "ended",
        times_to_json(whole.to_ns), "recorded_ns", (json_int_t)self->covered_ns, "end_reason",
        has_exited ? "process_exited" : "duration", "error", "stats", "warnings", self->warnings);
}

static bool write_report(struct stretch *self, struct writer *out, struct error *err)
{
    if (self->parts.failed)
        return error_out_of_memory(err);
    if (self->parts.count == 0)
        return error_set(err, ERR_NOT_FOUND,
                         "history has no `%s` of that time; if it could not be recorded, the "
                         "agent's log says why",
                         self->request->kind->name);
    const struct period whole = {self->parts.at[0].period.from_ns,
                                 self->parts.at[self->parts.count - 1].period.to_ns};
    json_t *report = merge(self, whole, err);
    warn_of_few_samples(self, report);
    json_t *capture = report ? document_checked(describe(self, whole), err) : NULL;
    if (!capture) {
        json_decref(report);
        return false;
    }
    bool is_written =
        report_write_made(self->request->kind, capture, report, self->request->format, out, err);
    json_decref(capture);
    return is_written;
}

bool stretch_write_report(struct registry *registry, const struct kept *kept,
                          const struct stretch_request *request, struct writer *out,
                          struct error *err)
{
    struct stretch self = {registry, request, .warnings = json_array()};
    FOR_EACH (process, &kept->processes)
        find_parts(&self, kept, process);
    bool is_written = write_report(&self, out, err);
    vector_free(&self.parts);
    json_decref(self.warnings);
    return is_written;
}
