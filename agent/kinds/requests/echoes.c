#include "agent/kinds/requests/echoes.h"

#include "agent/kinds/requests/plain_values.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/secrets/secret_text.h"

enum {
    LEAST_BYTES_IN_WORD = 8 /* a shorter secret is in many words by chance */
};

static bool has(const struct echoes *self, const struct fingerprint *wanted)
{
    for (size_t i = 0; i < self->secrets.count; i++)
        if (memcmp(&self->secrets.at[i], wanted, sizeof *wanted) == 0)
            return true;
    return false;
}

void echoes_add_fingerprints(struct echoes *self, struct reader fingerprints)
{
    struct fingerprint next;
    self->has_too_many |= fingerprints.failed || fingerprints.left > FINGERPRINTS_MAX * sizeof next;
    while (!self->has_too_many && fingerprints.left >= sizeof next) {
        reader_copy(&fingerprints, &next, sizeof next);
        if (!has(self, &next))
            vector_add(&self->secrets, next);
        self->has_too_many = self->secrets.failed || self->secrets.count > FINGERPRINTS_MAX;
    }
}

void echoes_add(struct echoes *self, struct reader secret)
{
    struct fingerprint storage;
    struct writer fingerprint = writer_fixed(&storage, sizeof storage);
    fingerprints_add(&fingerprint, secret, false, false);
    echoes_add_fingerprints(self, writer_contents(&fingerprint));
}

void echoes_add_segments(struct echoes *self, const char *path, const char *shown)
{
    while (*path) {
        size_t size = strcspn(path, "/"), shown_size = strcspn(shown, "/");
        if (size != shown_size || memcmp(path, shown, size) != 0)
            echoes_add(self, reader_of(path, size));
        path += size + (path[size] == '/');
        shown += shown_size + (shown[shown_size] == '/');
    }
}

void echoes_free(struct echoes *self)
{
    vector_free(&self->secrets);
}

struct searched_text {
    const char *start, *end; /* the end is before the mark of a cut */
    bool is_cut;
};

/* The "20" of an escaped blank is no part of a word. */
static bool is_in_word(struct searched_text text, const char *start, const char *end)
{
    bool follows_escape = start - text.start >= 3 && start[-3] == '%';
    return (start > text.start && !follows_escape && ascii_is_alphanumeric((uint8_t)start[-1])) ||
           ascii_is_alphanumeric((uint8_t)*end);
}

/* The end of the longest echo that starts at `at`, or `at`. A text may have been cut inside one. */
static const char *skip_echo(const struct echoes *self, struct searched_text text, const char *at)
{
    const char *longest = at;
    uint16_t start_hash;
    if (at >= text.end ||
        !fingerprint_start_hash(reader_of(at, (size_t)(text.end - at)), &start_hash))
        return at;
    for (size_t i = 0; i < self->secrets.count; i++) {
        const struct fingerprint *secret = &self->secrets.at[i];
        if (secret->start_hash != start_hash)
            continue;
        struct reader rest = reader_of(at, (size_t)(text.end - at));
        enum fingerprint_match match = fingerprint_match(secret, &rest);
        const char *end = text.end - rest.left;
        if (match == FINGERPRINT_MATCHES
                ? secret->length >= LEAST_BYTES_IN_WORD || !is_in_word(text, at, end)
                : match == FINGERPRINT_OUTLASTS_TEXT && text.is_cut)
            longest = MAX_OF(longest, end);
    }
    return longest;
}

bool echoes_hide(const struct echoes *self, struct writer *out, const char *text)
{
    if (self->has_too_many && *text) {
        writer_text(out, SECRET_TEXT_MARKER);
        return true;
    }
    size_t size = strlen(text), mark_size = strlen(PLAIN_CUT_MARK);
    bool is_cut = size >= mark_size && strcmp(text + size - mark_size, PLAIN_CUT_MARK) == 0;
    const struct searched_text searched = {text, text + size - (is_cut ? mark_size : 0), is_cut};
    const char *hidden_until = NULL;
    for (const char *at = text; *at; at++) {
        const char *end = self->secrets.count > 0 ? skip_echo(self, searched, at) : at;
        bool is_hidden = hidden_until && at < hidden_until;
        if (!is_hidden && end > at)
            writer_text(out, SECRET_TEXT_MARKER);
        else if (!is_hidden)
            writer_u8(out, (uint8_t)*at);
        if (end > at && (!is_hidden || end > hidden_until))
            hidden_until = end;
    }
    return hidden_until != NULL;
}

void echoes_hide_in_causes(const struct echoes *self, struct writer *out, struct reader causes)
{
    while (causes.left > 0 && !causes.failed) {
        writer_string(out, reader_string(&causes));
        echoes_hide(self, out, reader_string(&causes));
        writer_u8(out, 0);
    }
}
