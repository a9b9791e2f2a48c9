/* Reads the name that stands before a value in text, backwards from its end. */
#pragma once

#include "profiler/shared/secrets/scan_units.h"

enum {
    TEXT_NAME_MAX_UNITS = 64 /* a longer name is judged by its end */
};

enum name_form {
    NAME_BARE,      /* one word, or two that make a secret's name only together */
    NAME_WITH_PATH, /* the same, and colons join its parts, as in Db:Password */
    NAME_QUOTED,    /* any words, with colons too */
};

struct text_name {
    bool is_secret;
    bool ends_in_secret; /* X-Auth-Token does, and TokenService does not */
    bool follows_word;
    /* What stands before it and that word, blanks aside. The start of the text is '\n'. A line
     * break that is escaped is '"', since the name is then inside a string. */
    uint16_t delimiter;
};

static inline bool is_in_name(uint16_t unit)
{
    return ascii_is_alphanumeric(unit) || unit == '_' || unit == '-' || unit == '.' ||
           unit == '[' || unit == ']' || unit >= 0x80;
}

/* Whether it is a secret's. If not, which is mostly quick to tell, `out` may be left as it was. */
bool text_names_judge(const struct secret_scan *scan, uint32_t end, enum name_form form,
                      struct text_name *out);
/* Fills `out` for any name. */
void text_names_read(const struct secret_scan *scan, uint32_t end, enum name_form form,
                     struct text_name *out);
