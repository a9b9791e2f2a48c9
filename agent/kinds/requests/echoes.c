#include "agent/kinds/requests/echoes.h"

#include "agent/kinds/requests/plain_values.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/secrets/secret_text.h"

#include <stdio.h>
#include <strings.h>

enum {
    MAX_SECRETS = 64,
    LEAST_BYTES = 3,        /* or `token_version = 1` would hide every 1 */
    LEAST_BYTES_IN_WORD = 8 /* a shorter one is in many words by chance */
};

void echoes_add(struct echoes *self, struct reader secret)
{
    if (secret.left >= LEAST_BYTES)
        self->has_too_many |=
            numbering_add_within(&self->secrets, secret, MAX_SECRETS) == NUMBERING_NONE;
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
    numbering_free(&self->secrets);
}

/* How many bytes of the text spell this byte, as itself or as a URL escapes it. */
static size_t spelling_size(const char *text, uint8_t byte)
{
    char escaped[sizeof "%00"];
    if (*text == '%') {
        snprintf(escaped, sizeof escaped, "%%%02X", byte);
        if (strncasecmp(text, escaped, strlen(escaped)) == 0)
            return strlen(escaped);
    }
    return *text && (uint8_t)*text == byte;
}

/* The end of an echo that starts at `at`, or `at`. A text may have been cut inside one. */
static const char *skip_echo(const char *text, const char *at, struct reader secret)
{
    const char *end = at;
    for (size_t i = 0, size; i < secret.left; i++, end += size)
        if ((size = spelling_size(end, secret.next[i])) == 0)
            return i >= LEAST_BYTES && strcmp(end, PLAIN_CUT_MARK) == 0 ? end : at;
    bool is_in_word = (at > text && ascii_is_alphanumeric((uint8_t)at[-1])) ||
                      ascii_is_alphanumeric((uint8_t)*end);
    return is_in_word && secret.left < LEAST_BYTES_IN_WORD ? at : end;
}

bool echoes_hide(const struct echoes *self, struct writer *out, const char *text)
{
    if (self->has_too_many && *text) {
        writer_text(out, SECRET_TEXT_MARKER);
        return true;
    }
    const char *hidden_until = NULL;
    for (const char *at = text; *at; at++) {
        const char *end = at;
        for (uint32_t i = 0; i < self->secrets.count; i++) {
            const char *own_end = skip_echo(text, at, numbering_key(&self->secrets, i));
            end = MAX_OF(end, own_end);
        }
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
