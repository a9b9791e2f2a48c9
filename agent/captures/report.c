#include "agent/captures/report.h"

#include "agent/captures/capture_text.h"
#include "agent/captures/merging.h"
#include "agent/captures/summary.h"
#include "agent/render/members.h"
#include "agent/stacks/profile.h"
#include "agent/support/document.h"

static bool has_format(const struct kind *kind, enum output_format format)
{
    return format == FORMAT_JSON || format == FORMAT_TEXT || kind->list_stacks;
}

bool report_check_format(const struct kind *kind, enum output_format format, struct error *err)
{
    if (has_format(kind, format))
        return true;
    error_set(err, ERR_INVALID, "a report of kind `%s` has no format %s; it has json", kind->name,
              output_format_name(format));
    for (enum output_format other = FORMAT_TEXT; other < FORMAT_COUNT; other++) {
        if (has_format(kind, other))
            error_append(err, ", %s", output_format_name(other));
    }
    return false;
}

static bool fail_as_damaged(struct error *err)
{
    return error_set(err, ERR_DAMAGED, "the stored report is damaged");
}

/* The stored text is passed on as it is: as a jansson tree it would be ten times as large. */
static bool write_as_json(struct writer *out, const json_t *capture, struct reader text,
                          struct error *err)
{
    if (reader_u8(&text) != '{' || text.left == 0 || text.next[text.left - 1] != '}')
        return fail_as_damaged(err);
    writer_text(out, "{\"capture\":");
    document_write(out, capture, JSON_COMPACT);
    writer_text(out, text.left > 1 ? "," : "");
    writer_bytes(out, text.next, text.left);
    return true;
}

static void write_text(struct writer *out, const struct kind *kind, const json_t *capture,
                       const json_t *report)
{
    capture_text_heading(out, capture);
    capture_text_outcome(out, capture);
    capture_text_warnings(out, capture, 0);
    kind->write_report(out, capture, report);
}

static void write_profile(struct writer *out, const struct kind *kind, enum output_format format,
                          const json_t *capture, const json_t *report)
{
    struct profile *profile = profile_begin(format, kind->weights, capture);
    out->failed |= !profile || !kind->list_stacks(profile, report);
    profile_finish(profile, out);
}

bool report_write_made(const struct kind *kind, const json_t *capture, json_t *report,
                       enum output_format format, struct writer *out, struct error *err)
{
    if (!report)
        return false;
    if (format == FORMAT_JSON) {
        report = document_merge(json_pack("{s:O}", "capture", capture), report);
        document_write(out, report, JSON_COMPACT);
    } else if (format == FORMAT_TEXT) {
        write_text(out, kind, capture, report);
    } else {
        write_profile(out, kind, format, capture, report);
    }
    json_decref(report);
    return !out->failed || error_out_of_memory(err);
}

static json_t *parse(struct reader text, struct error *err)
{
    json_t *report = json_loadb((const char *)text.next, text.left, 0, NULL);
    if (!report)
        fail_as_damaged(err);
    return report;
}

/* A capture for history stores no report. */
static json_t *merge_whole(struct stored_capture *stored, const json_t *capture, struct error *err)
{
    const struct merge_request request = {.period = merging_period_of(capture)};
    struct merging merging;
    json_t *report = merging_begin(&merging, stored->kind, &request, err) &&
                             merging_add(&merging, stored, request.period, err)
                         ? merging_report(&merging, err)
                         : NULL;
    merging_free(&merging);
    return report;
}

bool report_write(struct stored_capture *stored, const json_t *capture, enum output_format format,
                  struct writer *out, struct error *err)
{
    const struct kind *kind = stored->kind;
    struct writer text = {0};
    bool written = store_reader_document(stored->reader, DOCUMENT_REPORT, &text, err);
    if (written && text.size == 0 && kind->merger && *member_text(capture, "rule") == '@')
        written =
            report_write_made(kind, capture, merge_whole(stored, capture, err), format, out, err);
    else if (written && format == FORMAT_JSON)
        written = write_as_json(out, capture, writer_contents(&text), err);
    else if (written)
        written =
            report_write_made(kind, capture, parse(writer_contents(&text), err), format, out, err);
    writer_free(&text);
    return written && (!out->failed || error_out_of_memory(err));
}
