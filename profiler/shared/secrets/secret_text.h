/* Puts <redacted> in place of the secrets in a copy of UTF-16 or UTF-8 text. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/secrets/secret_scan.h"

#define SECRET_TEXT_MARKER "<redacted>"

/* Lengths count units. */
struct secret_text {
    uint8_t *units; /* need not be aligned */
    bool is_utf16;
    bool is_cut;       /* the original goes on past `length` */
    uint32_t wanted;   /* how much of it is to be kept */
    uint32_t length;   /* that, and up to SECRET_LOOKAHEAD_UNITS more */
    uint32_t capacity; /* at least `length`; the marker is longer than some secrets */
    /* Asked after every SECRET_TEXT_SLICE_UNITS, unless it is NULL. */
    bool (*has_time)(void *context);
    void *context;
    struct writer *fingerprints; /* gets that of each secret, unless it is NULL */
};

enum {
    SECRET_TEXT_SLICE_UNITS = 4096,
    SECRET_TEXT_LEAST_UNITS = 4, /* a shorter text has no room for a name, a sign and a value */
};

struct redacted_text {
    uint32_t length;
    uint32_t covered; /* how much of the original it stands for; less if room or time ran out */
};

/* In place. It allocates nothing, so a probe may call it. */
struct redacted_text secret_text_redact(const struct secret_names *rules,
                                        const struct secret_text *text);

/* The length to give for the whole, which says that it is cut if it is more than what is shown. */
static inline uint32_t secret_text_true_length(struct redacted_text shown, uint32_t original_length)
{
    return shown.covered == original_length ? shown.length
                                            : MAX_OF(original_length, shown.length + 1);
}

/* Does the same to all that a growing writer holds from `start` on. */
void secret_text_redact_written(const struct secret_names *rules, struct writer *text, size_t start,
                                bool is_utf16, bool is_cut, struct writer *fingerprints);
