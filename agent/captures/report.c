#include "agent/captures/report.h"

#include "agent/captures/capture_text.h"
#include "agent/captures/summary.h"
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

static bool write_by_kind(struct writer *out, const struct kind *kind, enum output_format format,
                          const json_t *capture, struct reader text, struct error *err)
{
    json_t *report = json_loadb((const char *)text.next, text.left, 0, NULL);
    if (!report)
        return fail_as_damaged(err);
    if (format == FORMAT_TEXT)
        write_text(out, kind, capture, report);
    else
        write_profile(out, kind, format, capture, report);
    json_decref(report);
    return true;
}

bool report_write(struct stored_capture *stored, const json_t *capture, enum output_format format,
                  struct writer *out, struct error *err)
{
    struct writer text = {0};
    bool written = store_reader_document(stored->reader, DOCUMENT_REPORT, &text, err) &&
                   (format == FORMAT_JSON ? write_as_json(out, capture, writer_contents(&text), err)
                                          : write_by_kind(out, stored->kind, format, capture,
                                                          writer_contents(&text), err));
    writer_free(&text);
    return written && (!out->failed || error_out_of_memory(err));
}
