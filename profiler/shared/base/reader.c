#include "profiler/shared/base/reader.h"

const char *reader_string(struct reader *r)
{
    const uint8_t *end = r->failed || r->left == 0 ? NULL : memchr(r->next, 0, r->left);
    if (!end) {
        r->failed = true;
        return "";
    }
    return (const char *)reader_bytes(r, (size_t)(end - r->next) + 1);
}

/* The top bits select the width; the bytes are big-endian. */
uint32_t reader_compressed(struct reader *r)
{
    uint32_t value = reader_u8(r);
    if (value < 0x80)
        return value;
    if (value >= 0xe0)
        r->failed = true;
    int more = value < 0xc0 ? 1 : 3;
    for (value &= 0x3f; more > 0; more--)
        value = value << 8 | reader_u8(r);
    return r->failed ? 0 : value;
}

/* The sign is rotated into the lowest bit of a field of 7, 14 or 29 bits. */
int32_t reader_compressed_signed(struct reader *r)
{
    size_t before = r->left;
    uint32_t value = reader_compressed(r);
    size_t width = before - r->left;
    int32_t sign_weight = width == 1 ? 1 << 6 : width == 2 ? 1 << 13 : 1 << 28;
    return (int32_t)(value >> 1) - (value & 1 ? sign_weight : 0);
}
