/* Text as editors and shells leave it. */
#pragma once

#include "profiler/shared/base/reader.h"

/* Skips the byte order mark that Windows programs put before UTF-8. */
static inline struct reader typed_text_skip_bom(struct reader text)
{
    static const uint8_t bom[] = {0xef, 0xbb, 0xbf};
    if (text.left >= sizeof bom && memcmp(text.next, bom, sizeof bom) == 0)
        reader_bytes(&text, sizeof bom);
    return text;
}
