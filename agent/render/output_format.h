#pragma once

enum output_format {
    FORMAT_JSON, /* for events, one to a line */
    FORMAT_TEXT,
    FORMAT_PPROF, /* these two only for reports that are made of stacks */
    FORMAT_FOLDED,
    FORMAT_COUNT
};

/* As in `?format=`. */
static inline const char *output_format_name(enum output_format format)
{
    static const char *const names[FORMAT_COUNT] = {"json", "text", "pprof", "folded"};
    return names[format];
}
