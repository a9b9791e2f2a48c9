#include "agent/support/log.h"

#include "profiler/shared/base/unicode.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_TEXT_BYTES = 2048,
    MAX_ESCAPE_BYTES = 4 /* for each byte of text */
};

void log_escape(struct writer *out, const char *text)
{
    struct reader rest = reader_of(text, strlen(text));
    while (rest.left > 0) {
        uint32_t code_point = utf8_next(&rest);
        if (code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0))
            writer_format(out, "\\x%02x", code_point);
        else
            utf8_put(out, code_point);
    }
}

void log_line(const char *format, ...)
{
    char text[MAX_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    /* On the stack, so that running out of memory can still be logged. */
    char storage[MAX_TEXT_BYTES * MAX_ESCAPE_BYTES + 32];
    struct writer line = writer_fixed(storage, sizeof storage);
    writer_text(&line, "clrprobe: ");
    log_escape(&line, text);
    writer_u8(&line, '\n');
    fwrite(line.data, 1, line.size, stderr);
}
