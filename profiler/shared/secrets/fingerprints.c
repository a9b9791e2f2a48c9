#include "profiler/shared/secrets/fingerprints.h"

#include "profiler/shared/base/hash.h"
#include "profiler/shared/base/unicode.h"

enum {
    /* Few enough that they never reach an escape which FINGERPRINT_MOST_UNITS has cut in two. */
    HASHED_BYTES = 64,
    MOST_BYTES_PER_UNIT = 3,
};

static int hex_value(uint8_t digit)
{
    uint8_t letter = (uint8_t)(ascii_folded(digit, true) - 'a');
    return ascii_is_digit(digit) ? digit - '0' : letter < 6 ? letter + 10 : -1;
}

/* An escaped escape is undone too, so a value that holds "%41" is the same as itself in a URL. */
uint8_t fingerprint_next(struct reader *text)
{
    uint8_t byte = reader_u8(text);
    while (byte == '%' && text->left >= 2 && hex_value(text->next[0]) >= 0 &&
           hex_value(text->next[1]) >= 0) {
        byte = (uint8_t)(hex_value(text->next[0]) * 16 + hex_value(text->next[1]));
        reader_u16(text);
    }
    return byte == '+' ? ' ' : (uint8_t)ascii_folded(byte, true);
}

/* Returns how many bytes it took. */
static uint32_t take(struct reader *text, uint32_t most, uint32_t *hash)
{
    uint32_t length = 0;
    for (*hash = HASH_START; length < most && text->left > 0; length++) {
        uint8_t byte = fingerprint_next(text);
        *hash = length < HASHED_BYTES ? hash_byte(*hash, byte) : *hash;
    }
    return length;
}

bool fingerprint_start_hash(struct reader text, uint16_t *out)
{
    uint32_t hash, length = take(&text, FINGERPRINT_LEAST_BYTES, &hash);
    *out = (uint16_t)(hash ^ hash >> 16);
    return length == FINGERPRINT_LEAST_BYTES;
}

void fingerprints_add(struct writer *fingerprints, struct reader text, bool is_utf16, bool is_cut)
{
    uint8_t storage[FINGERPRINT_MOST_UNITS * MOST_BYTES_PER_UNIT];
    if (is_utf16) {
        struct writer bytes = writer_fixed(storage, sizeof storage);
        size_t count = text.left / sizeof(uint16_t);
        utf8_from_utf16(&bytes, text.next, MIN_OF(count, FINGERPRINT_MOST_UNITS));
        is_cut |= count > FINGERPRINT_MOST_UNITS;
        text = writer_contents(&bytes);
    }
    struct fingerprint fingerprint;
    if (!fingerprint_start_hash(text, &fingerprint.start_hash))
        return;
    fingerprint.length = (uint8_t)take(&text, UINT8_MAX, &fingerprint.hash);
    fingerprint.goes_on = is_cut || text.left > 0;
    writer_bytes(fingerprints, &fingerprint, sizeof fingerprint);
}

enum fingerprint_match fingerprint_match(const struct fingerprint *fingerprint, struct reader *text)
{
    uint32_t hash, length = take(text, fingerprint->length, &hash);
    if (length < MIN_OF(fingerprint->length, HASHED_BYTES))
        return FINGERPRINT_OUTLASTS_TEXT;
    if (hash != fingerprint->hash)
        return FINGERPRINT_DIFFERS;
    if (fingerprint->goes_on)
        reader_part(text, text->left);
    return FINGERPRINT_MATCHES;
}
