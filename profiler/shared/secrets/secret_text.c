#include "profiler/shared/secrets/secret_text.h"

#include "profiler/shared/secrets/fingerprints.h"

/* The shortest pair, "a=b&", grows by less than this. */
static size_t most_growth(size_t length)
{
    return 3 * length + sizeof SECRET_TEXT_MARKER + 2;
}

/* At the first secret the text moves up by `gap`, and the result is written below what is still to
 * be read. */
struct rewrite {
    const struct secret_text *text;
    struct secret_scan scan;
    uint32_t gap;
    struct redacted_text done;
};

static uint8_t *place_of(const struct secret_text *text, uint32_t index)
{
    return text->units + ((size_t)index << text->is_utf16);
}

static void keep_until(struct rewrite *rewrite, uint32_t end)
{
    struct redacted_text *done = &rewrite->done;
    if (end <= done->covered)
        return;
    if (done->length != rewrite->gap + done->covered)
        memmove(place_of(rewrite->text, done->length),
                place_of(rewrite->text, rewrite->gap + done->covered),
                (size_t)(end - done->covered) << rewrite->text->is_utf16);
    done->length += end - done->covered;
    done->covered = end;
}

static void open_gap(struct rewrite *rewrite)
{
    const struct secret_text *text = rewrite->text;
    rewrite->gap = (uint32_t)MIN_OF(text->capacity - text->length, most_growth(text->length));
    rewrite->scan.units =
        memmove(place_of(text, rewrite->gap), text->units, (size_t)text->length << text->is_utf16);
}

/* False if the marker does not fit. */
NEVER_INLINE static bool replace(struct rewrite *rewrite, struct secret_span secret)
{
    const char *marker = secret.needs_quotes ? "\"" SECRET_TEXT_MARKER "\"" : SECRET_TEXT_MARKER;
    if (rewrite->done.covered == 0)
        open_gap(rewrite);
    const struct secret_text *text = rewrite->text;
    if (text->fingerprints)
        fingerprints_add(text->fingerprints,
                         reader_of(place_of(text, rewrite->gap + secret.start),
                                   (size_t)(secret.end - secret.start) << text->is_utf16),
                         text->is_utf16, text->is_cut && secret.end == text->length);
    keep_until(rewrite, secret.start);
    if (rewrite->done.length + strlen(marker) > rewrite->gap + secret.end)
        return false;
    for (; *marker; marker++) {
        uint8_t *unit = place_of(rewrite->text, rewrite->done.length++);
        unit[0] = (uint8_t)*marker;
        if (rewrite->text->is_utf16)
            unit[1] = 0;
    }
    rewrite->done.covered = secret.end;
    return true;
}

struct redacted_text secret_text_redact(const struct secret_names *rules,
                                        const struct secret_text *text)
{
    struct rewrite rewrite = {
        text, .scan = {rules, text->units, text->length, text->is_utf16, .is_cut = text->is_cut}};
    uint32_t until = 0;
    do {
        until = MIN_OF(MAX_OF(until, rewrite.done.covered) + SECRET_TEXT_SLICE_UNITS, text->wanted);
        for (struct secret_span secret;
             secret_scan_next(&rewrite.scan, until, &secret) && secret.start < text->wanted;)
            if (!replace(&rewrite, secret))
                return rewrite.done;
    } while (until < text->wanted && (!text->has_time || text->has_time(text->context)));
    keep_until(&rewrite, until);
    return rewrite.done;
}

void secret_text_redact_written(const struct secret_names *rules, struct writer *text, size_t start,
                                bool is_utf16, bool is_cut, struct writer *fingerprints)
{
    size_t length = text->failed ? 0 : (text->size - start) >> is_utf16;
    if (length == 0 || !writer_extend(text, most_growth(length) << is_utf16))
        return;
    struct secret_text copy = {text->data + start,
                               is_utf16,
                               is_cut,
                               (uint32_t)length,
                               (uint32_t)length,
                               .capacity = (uint32_t)(length + most_growth(length)),
                               .fingerprints = fingerprints};
    writer_rewind(text, start + ((size_t)secret_text_redact(rules, &copy).length << is_utf16));
}
