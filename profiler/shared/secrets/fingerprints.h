/* Hashes of redacted values, by which the agent finds a value where another text repeats it. They
 * ignore the case of ASCII letters and the escapes of a URL. Nothing here allocates, so a probe may
 * use it. */
#pragma once

#include "profiler/shared/base/writer.h"

enum {
    FINGERPRINT_LEAST_BYTES = 3, /* or `token_version = 1` would hide every 1 */
    FINGERPRINT_MOST_UNITS = 200,
    FINGERPRINTS_MAX = 256, /* of one record, and of one request */
};

/* It crosses the ring. Lengths count the bytes that fingerprint_next gives. */
struct fingerprint {
    uint32_t hash;
    uint16_t start_hash; /* of the first FINGERPRINT_LEAST_BYTES, for a text that is cut */
    uint8_t length;
    uint8_t goes_on; /* the value is longer, by an unknown amount */
};

/* Appends that of some UTF-16 or UTF-8, unless it is too short. `is_cut` says that there is more.
 */
void fingerprints_add(struct writer *fingerprints, struct reader text, bool is_utf16, bool is_cut);

/* Consumes one byte of UTF-8, or its escape. */
uint8_t fingerprint_next(struct reader *text);
/* Of a text from here on. False if it is too short. */
bool fingerprint_start_hash(struct reader text, uint16_t *out);

enum fingerprint_match {
    FINGERPRINT_DIFFERS,
    FINGERPRINT_MATCHES,
    FINGERPRINT_OUTLASTS_TEXT,
};

/* Consumes what may be the value, from a text that has its start_hash. */
enum fingerprint_match fingerprint_match(const struct fingerprint *fingerprint,
                                         struct reader *text);
